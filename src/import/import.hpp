// Makes one result from pgbench output, tables and other results.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "import/numbers.hpp"
#include "result/result.hpp"

namespace contend {

struct ImportSource {
  std::string path;  // "-" for standard input
  std::string text;
  std::string name;  // for its column, if the user gave one. Sources with one name are repeats.
};

// `contend import --help` describes these.
struct ImportOptions {
  std::string stat = "median";
  bool split = false;
  std::optional<int> clients;
  std::optional<importer::DecimalMark> decimal;
  std::optional<std::string> unit;
  bool runs_in_cells = false;
  std::string client_column;
  std::vector<std::string> throughput_columns, series_columns, repeat_columns, ignored_columns;
};

struct Import {
  Result result;
  std::vector<std::string> readings;  // how each table and each log was understood
  std::vector<std::string> warnings;
};

// Throws InputError for what is ambiguous or unreadable, and if no run is usable.
Import import_sources(const std::vector<ImportSource>& sources, const ImportOptions& options);

void print_readings(const Import& imported);

// Reads a JSON result, or else imports the file with the default options.
Result read_or_import(const std::string& path);
Result parse_or_import(const std::string& path, std::string text);

}  // namespace contend
