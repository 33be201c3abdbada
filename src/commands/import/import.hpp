// Makes one result of pgbench output, pasted tables and other results.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/import/pasted_number.hpp"
#include "result/result.hpp"

namespace contend {

struct ImportSource {
  std::string path;  // "-" for standard input
  std::string text;
  std::string name;  // for its column; empty unless the user gave one. Sources of one name are repeats.
};

struct ImportOptions {
  std::string stat = "median";
  bool split = false;          // a column for each group of pgbench runs
  std::optional<int> clients;  // for pgbench runs that do not state it
  std::optional<DecimalMark> decimal;
  std::string client_heading;
  std::vector<std::string> figure_headings;  // if not empty, the only columns of tables to take
};

struct Import {
  Result result;
  std::vector<std::string> warnings;
};

// Throws InputError for what is ambiguous or unreadable, and if no run is usable.
Import import_sources(const std::vector<ImportSource>& sources, const ImportOptions& options);

// Reads a JSON result, or else imports the file with the default options.
Result read_or_import(const std::string& path);

}  // namespace contend
