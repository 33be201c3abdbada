// A published table: figures from a mailing list, with the machine and the settings that they were measured
// on.
#pragma once

#include <string>
#include <vector>

#include "commands/reproduce/conditions.hpp"
#include "support/json.hpp"

namespace contend {

struct PublishedTable {
  // Cells that something other than the algorithms decided.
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
  std::vector<Exclusion> exclusions;
  std::vector<Condition> conditions;
  std::vector<std::string> unchecked_claims;  // in words only

  // Nothing where the table has no figure, or excludes it.
  std::optional<double> figure(const std::string& column, int client_count) const;
  bool excludes(const std::string& column, int client_count) const;
};

std::vector<std::string> built_in_tables();

// A built-in table's id, or a JSON file. Throws InputError.
PublishedTable load_published(const std::string& id_or_path);

// `source` names the document in errors, and gives the id if the document has none. Throws InputError.
PublishedTable published_from_json(Json document, const std::string& source);

}  // namespace contend
