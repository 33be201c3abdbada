// Turns what was seen of one statement into the steps of a workload file.
#pragma once

#include "capture/relations.hpp"

namespace contend::postgres {

// The samples of one statement of a script.
using Executions = std::vector<const SampledStatement*>;

// What the statements have shown about the tables, beyond what the catalog says.
struct Observations {
  std::set<std::size_t> unpruned_tables;  // their updates logged too little to have pruned a page
  std::set<std::string> assumptions;
};

// The tables that the statement updates, or whose rows it locks.
std::set<std::size_t> updated_tables(const Executions& executions, const Tables& tables);

// On average, the steps take the same locks, access as many buffers and write as much WAL as the statement.
// For the tables in `same_keys`, they use the key of the transaction's last step on that table.
Json describe_steps(const Executions& executions, const Tables& tables,
                    const std::set<std::size_t>& same_keys, Observations& observations);

}  // namespace contend::postgres
