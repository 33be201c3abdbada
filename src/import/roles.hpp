// The second step in reading a table: each column of its grid gets exactly one role.
#pragma once

#include "import/grid.hpp"
#include "import/import.hpp"

namespace contend::importer {

enum class Role {
  clients,
  series,  // Rows that differ in it go to different columns of the result.
  repeat,  // It only numbers or names the runs.
  throughput,
  ignored,
};

struct Column {
  std::string heading;
  Role role = Role::ignored;
  std::vector<std::string> series;  // for Role::series: the name that it gives to each row

  // For Role::throughput.
  std::string label;      // its name in the result
  std::string baseline;   // the label that a ratio column divides it by
  bool is_run = false;    // Runs with one label are repeats of each other.
  double multiplier = 1;  // for numbers that have none of their own, as "12k" has
  double seconds = 1;     // 60 for transactions per minute
};

struct Table {
  Grid grid;                 // without its summary rows
  std::vector<int> clients;  // of each row
  std::vector<Column> columns;
  std::string title;
  std::string unit;            // what the throughput counts; empty for transactions
  std::string refusal;         // why it has no throughput column
  bool is_own = false;         // contend printed it, so every column but the ratios is throughput
  bool has_own_title = false;  // The title is "EXPERIMENT on MACHINE".
  bool is_simulated = false;
  bool is_certain = false;  // It names clients or transactions, and not only threads or jobs.

  std::vector<std::size_t> with_role(Role role) const;

  // Describes the roles in one line.
  std::string reading() const;
};

// Returns the client count of each row, and removes the rows that have none or that sum up others.
std::vector<int> read_client_counts(Grid& grid);

// The options decide first, then the words of headings and titles, then the values in the cells.
Table assign_roles(Grid grid, const ImportOptions& options);

}  // namespace contend::importer
