// How every command that has a result prints it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "result/result.hpp"
#include "support/printing.hpp"
#include "view/text_table.hpp"

namespace contend::cli {

// `details` adds latency, counts per transaction, statistics and the flags of PostgreSQL's builds.
std::string result_text(const Result& result, Format format, bool details = false);

// Prints to standard output. CSV has no place for footnotes, so they go to standard error.
void print_result(const Result& result, Format format, bool details = false);

// Prints to standard error what CSV has no place for.
void print_notes_aside(const Result& result);

// Returns the command line without the options that affect no measurement, so that the saved file is the same
// with or without them.
std::string command_that_repeats(const std::vector<std::string>& words);

// A file that is not JSON is read as `contend import` reads it.
std::vector<NamedResult> read_named_results(const std::vector<std::string>& files);

// --format, --out and --force, for a command that makes its result in one step.
class ResultOutput {
 public:
  void add_options(std::vector<Option>& options);

  // Refuses an --out that cannot be written, before any work is done.
  void check() const;

  void deliver(const Result& result) const;

 private:
  Format format_ = Format::table;
  std::optional<std::string> out_;
  bool force_ = false;
};

}  // namespace contend::cli
