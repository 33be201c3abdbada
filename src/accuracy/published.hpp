// A published table: throughputs from a mailing list, with the machine and settings that produced them.
#pragma once

#include <string>
#include <vector>

#include "accuracy/conditions.hpp"
#include "support/json.hpp"

namespace contend {

// How one column of a table runs.
struct ColumnRun {
  std::string experiment;  // "release", or a built-in file of subjects
  std::string variant;
  bool is_subject = false;
  Choices settings;
  std::string anchor;  // the column whose `work` it shares, if not its own
  bool is_pinned = false;
  int max_clients = 0;

  // In some tables a row is the value of a macro, and the number of clients is fixed.
  std::string row_macro;
  int clients = 0;
};

struct PublishedTable {
  // Cells that are not scored, because something other than the algorithms decided their throughput.
  struct Exclusion {
    std::string column;
    int clients_from;
    int clients_to;
    std::string reason;
  };

  std::string id;
  std::string credit;
  Json document;
  Result result;
  std::vector<int> clients;  // also those of rows without a figure
  bool machine_is_a_guess = false;
  std::map<std::string, ColumnRun> runs_as;  // by column; empty if the table names an experiment
  std::vector<Exclusion> exclusions;
  std::vector<Condition> conditions;
  std::vector<std::string> unchecked_claims;  // in words only

  // The published throughput. It is empty if the table has none for this cell, or excludes the cell.
  std::optional<double> figure(const std::string& column, int client_count) const;

  // The column that this one is divided by, or nothing.
  std::string baseline_of(const std::string& column) const;

  bool excludes(const std::string& column, int client_count) const;
};

std::vector<std::string> built_in_tables();

// A built-in table's id, or a JSON file. Throws InputError.
PublishedTable load_published(const std::string& id_or_path);

// `source` names the document in errors, and gives the id if the document has none. Throws InputError.
PublishedTable published_from_json(Json document, const std::string& source);

}  // namespace contend
