#include <fmt/format.h>
#include <unistd.h>

#include "cli/option_types.hpp"
#include "cli/result_output.hpp"
#include "import/import.hpp"
#include "support/user_file.hpp"

namespace contend::importer {
namespace {

// Reads FILE or NAME=FILE. Both parts may contain '=', so the argument is split at the first '=' that is
// followed by the name of an existing file.
ImportSource read_argument(const std::string& argument) {
  std::size_t start = 0;
  while (argument.substr(start) != "-" && access(argument.c_str() + start, F_OK) != 0 &&
         argument.find('=', start) != argument.npos)
    start = argument.find('=', start) + 1;
  const std::string name(trim(argument.substr(0, start > 0 ? start - 1 : 0))), path = argument.substr(start);
  if (start > 0 && (name.empty() || path.empty()))
    throw InputError(fmt::format("'{}' is not NAME=FILE", abbreviate(argument)));
  return {path, read_user_text(path), name};
}

class ImportCommand final : public cli::Command {
 public:
  std::vector<cli::Option> options() override {
    std::vector<cli::Option> all{
        {"FILE", "", "pgbench output, tables or results; - or no file reads standard input", &files_},
        {"--split", "", "Make a column of each group of pgbench runs, by title, setting or order",
         &options_.split},
        {"--clients", "N", "The client count of pgbench runs that do not state it",
         cli::integer_in(&options_.clients, 1, kMaxResultClients)},
        {"--stat", "STAT", "How repeats are summarized: median (default), mean, best or second-best",
         cli::one_of(&options_.stat, "statistic", {"median", "mean", "best", "second-best"})},
        {"--client-column", "HEADING", "The column that holds the client count", &options_.client_column},
        {"--column", "HEADING", "A column of throughput; NAME=HEADING renames it",
         &options_.throughput_columns},
        {"--series-column", "HEADING", "A column that says which series a row is in",
         &options_.series_columns},
        {"--repeat-column", "HEADING", "A column that only numbers or names the runs",
         &options_.repeat_columns},
        {"--ignore-column", "HEADING", "A column to leave out", &options_.ignored_columns},
        {"--unit", "UNIT", "The unit of a table's throughput: tps, ktps, mtps, tpm or ktpm",
         cli::one_of(&options_.unit, "unit", {"tps", "ktps", "mtps", "tpm", "ktpm"})},
        {"--decimal", "MARK", "How to read a table's 1.436 or 1,436: point or comma",
         cli::one_of<DecimalMark>(&options_.decimal, "decimal mark", {"point", "comma"})},
        {"--runs-in-cells", "", "Read a cell such as 521 529 as two runs", &options_.runs_in_cells}};
    output_.add_options(all);
    return all;
  }

  std::string notes() const override {
    return "NAME=FILE names a file's column. Runs at one client count become repeats, and so do files or "
           "columns\n"
           "with one NAME. How each table was read is printed on standard error.\n\n"
           "Example:\n  contend import master=before.log patched=after.log --out result.json";
  }

  ExitStatus run() override {
    if (files_.empty() && isatty(STDIN_FILENO) != 0)
      throw InputError("give files to import, or - to paste text");
    if (files_.empty()) files_ = {"-"};
    output_.check();
    std::vector<ImportSource> sources;
    for (const std::string& argument : files_) sources.push_back(read_argument(argument));
    Import imported = import_sources(sources, options_);
    imported.result.provenance.command = cli::command_that_repeats(command_line);
    print_readings(imported);
    print_warnings(imported.warnings);
    output_.deliver(imported.result);
    return ExitStatus::done;
  }

 private:
  std::vector<std::string> files_;
  ImportOptions options_;
  cli::ResultOutput output_;
};

const cli::RegisterCommand<ImportCommand> kImportCommand("import",
                                                         "Make a result from pgbench output or tables");

}  // namespace
}  // namespace contend::importer
