// The SQL that prepares a simulated server for its workload, and that audits it afterwards.
#pragma once

#include <string>

#include "postgres/server_config.hpp"

namespace contend::postgres {

// Brings the buffer pool close to its steady state, far sooner than the workload would. Prints the size of
// the workload's relations in pages.
std::string pool_filling_sql(const ServerConfig& config, const Workload& workload, double pool_pages);

// Whether that SQL also gives the buffers the usage counts that the workload would.
bool fills_pool_like_workload(const Workload& workload);

// Prints a line for each total that is wrong after this many transactions. It is empty if nothing can be
// audited.
std::string audit_sql(const Workload& workload, std::uint64_t transactions);

}  // namespace contend::postgres
