#include "commands/import/import.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "commands/command.hpp"
#include "commands/result_output.hpp"
#include "support/names.hpp"
#include "support/text.hpp"
#include "support/units.hpp"
#include "support/user_file.hpp"

namespace contend::cli {
namespace {

class ImportCommand final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> all{
        {"FILE", "",
         "pgbench output, tables or results; NAME=FILE names the column; - or none reads standard input",
         &files_},
        {"--split", "", "A column for each group of pgbench runs: by title, by setting, or else by order",
         &options_.split},
        {"--clients", "N", "The client count of pgbench runs that do not state it", &clients_},
        {"--stat", "S", "The figure of repeats: median (default), mean, best or second-best", &options_.stat},
        {"--decimal", "MARK", "point or comma: how to read a table's 1.436 or 1,436", &decimal_},
        {"--client-column", "HEADING", "The table's column that holds the client count",
         &options_.client_heading},
        {"--column", "HEADING", "A table's column that holds throughput. May be repeated",
         &options_.figure_headings}};
    output_.add_options(all);
    return all;
  }

  std::string notes() const override {
    return "Runs at one client count become repeats, and so do files given one NAME.\n\n"
           "Example:\n"
           "  contend import master=before.log patched=after.log --out result.json";
  }

  ExitStatus run() override {
    if (files_.empty() && isatty(STDIN_FILENO) != 0)
      throw InputError("give files to import, or - to paste the text");
    if (files_.empty()) files_ = {"-"};
    if (clients_)
      options_.clients = static_cast<int>(parse_integer("--clients", *clients_, 1, kMaxResultClients));
    if (decimal_)
      options_.decimal = static_cast<DecimalMark>(choose_name("decimal mark", *decimal_, {"point", "comma"}));
    output_.check();
    std::vector<ImportSource> sources;
    for (const std::string& argument : files_) sources.push_back(read_source(argument));
    Import imported = import_sources(sources, options_);
    imported.result.provenance.command = command_that_repeats(command_line);
    print_warnings(imported.warnings);
    output_.deliver(imported.result);
    return ExitStatus::done;
  }

 private:
  // Both a name and a path may hold '=', so the split is the first that leaves a file.
  static ImportSource read_source(const std::string& argument) {
    const auto exists = [](const std::string& path) {
      return path == "-" || access(path.c_str(), F_OK) == 0;
    };
    std::size_t equals = exists(argument) ? std::string::npos : argument.find('=');
    for (std::size_t at = equals; at != std::string::npos; at = argument.find('=', at + 1)) {
      equals = at;
      if (exists(argument.substr(at + 1))) break;
    }
    if (equals == std::string::npos) return {argument, read_user_text(argument)};
    const std::string name(trim(std::string_view(argument).substr(0, equals)));
    const std::string path = argument.substr(equals + 1);
    if (name.empty() || path.empty())
      throw InputError(fmt::format("'{}' is not NAME=FILE", abbreviate(argument)));
    return {path, read_user_text(path), name};
  }

  std::vector<std::string> files_;
  std::optional<std::string> clients_, decimal_;
  ImportOptions options_;
  ResultOutput output_;
};

const RegisterCommand<ImportCommand> kImportCommand("import",
                                                    "Make a result of pgbench output or pasted tables");

}  // namespace
}  // namespace contend::cli
