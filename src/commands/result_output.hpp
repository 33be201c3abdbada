// How every command that has a result prints it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/command.hpp"
#include "result/result.hpp"
#include "view/text_table.hpp"

namespace contend::cli {

Option format_option(std::string* format);

// To standard output. CSV has no place for footnotes, so they go to standard error.
void print_result(const Result& result, Format format, bool details = false);

// The command line without the options that change no figure, so that they change no byte of a file either.
std::string command_that_repeats(const std::vector<std::string>& words);

std::vector<NamedResult> read_named_results(const std::vector<std::string>& files);

// --format, --out and --force, for a command that makes its result in one step.
class ResultOutput {
 public:
  void add_options(std::vector<Option>& options);

  // Refuses bad options before any work is done.
  void check() const;

  void deliver(const Result& result) const;

 private:
  std::string format_ = "table";
  std::optional<std::string> out_;
  bool force_ = false;
};

void print_text(const std::string& text);
void print_warnings(const std::vector<std::string>& warnings);

}  // namespace contend::cli
