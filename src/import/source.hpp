// What the readers of results, pgbench output and tables return. import.cpp names and joins their series.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "import/grid.hpp"
#include "import/import.hpp"

namespace contend::importer {

// The runs that will become one column of the result.
struct Series {
  std::string label;               // tells it from the others of its table or file; may be empty
  std::string title;               // tells its table from the others in the text
  std::string baseline;            // the label of another series of its table
  int table = 0;                   // the line of its table's header
  bool needs_source_name = false;  // The label, such as "#2", means nothing alone.
  std::map<int, Point> points;

  void add(int clients, Run run, const Choices& settings = {});
};

struct Source {
  std::string name;  // what messages call it
  std::vector<Series> series;
  std::vector<std::string> readings;
  std::vector<std::string> warnings;
  std::vector<std::string> notes;       // These stay with the result.
  std::vector<std::string> rejections;  // one for each run that is left out
  std::string experiment, machine;
  bool simulated = false;
  std::string unit{};  // what the throughput counts; empty for transactions
};

Source read_source(const ImportSource& file, const ImportOptions& options);

void add_pgbench_runs(Source& source, const std::vector<PastedLine>& lines, const ImportOptions& options);

// Throws InputError for a table of throughput that has an unreadable or ambiguous cell. Any other table is
// left out with a warning.
void add_tables(Source& source, std::vector<Grid> grids, const ImportOptions& options);

// Throws InputError if a result may not have so many columns.
void check_column_count(std::size_t columns);

}  // namespace contend::importer
