// What the readers of each kind of text hand to import.cpp, which names the columns and joins them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "commands/import/import.hpp"
#include "commands/import/pgbench_run.hpp"
#include "commands/import/table_finder.hpp"

namespace contend {

// One column to be.
struct Series {
  std::string label;               // what tells it from the others of its table or file; may be empty
  std::string group;               // what tells its table from the others in the text
  std::string baseline;            // a label, if the table says so
  bool needs_source_name = false;  // The label, such as "#2", means nothing alone.
  std::map<int, Point> points;

  void add(int clients, Run run, const Choices& settings = {});
};

struct SourceContents {
  std::vector<Series> series;
  std::vector<std::string> warnings;
  std::vector<std::string> notes;       // to stay with the result
  std::vector<std::string> rejections;  // one for each run that does not count
  std::string experiment, machine;
  bool simulated = false;
};

SourceContents read_source(const ImportSource& source, const ImportOptions& options);

// Throws InputError for more than a result may have.
void check_column_count(std::size_t columns);

void add_pgbench_runs(SourceContents& contents, const std::vector<PgbenchRun>& runs,
                      const std::string& source, bool split);

// Throws InputError for a cell that is ambiguous or no figure. A table without throughput gets a warning.
void add_table(SourceContents& contents, const PastedTable& table, const std::string& source,
               const ImportOptions& options);

}  // namespace contend
