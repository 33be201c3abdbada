// What scripts/fit_model.py found out about the simulator's errors.
#pragma once

#include "catalog/machine_profile.hpp"
#include "runs/plan.hpp"

namespace contend {

// Records the model's range, and a note for each table of the same machine and workload that it gets wrong. The
// engine's errors are from tables of PostgreSQL, and those of subjects from tables of primitives. `profiles` has
// the machine of each column.
void record_model_error(Plan& plan, const std::vector<MachineProfile>& profiles, bool of_subjects);

// Whether the published table of this id went into the fit.
bool is_fitted_table(const std::string& id);

}  // namespace contend
