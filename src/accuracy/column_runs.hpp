// Simulates a table whose key "runs_as" maps each column to a release of PostgreSQL or to a subject.
#pragma once

#include "accuracy/reproduction.hpp"

namespace contend {

// Throws InputError if a column cannot be simulated. It compiles no subject.
void check_column_runs(const PublishedTable& table, const ReproduceOptions& options);

// Solves `work` from the first row of each anchor column, and simulates the loaded rows.
void simulate_column_runs(Reproduction& reproduction, const ReproduceOptions& options);

}  // namespace contend
