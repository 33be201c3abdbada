// What scripts/fit_model.py and scripts/score_server.py found out about the simulator's errors.
#pragma once

#include "catalog/machine_profile.hpp"
#include "runs/plan.hpp"

namespace contend {

// Each has a range of its own. Those of the engine and of the real server are from tables of PostgreSQL, and
// that of subjects is from tables of primitives.
enum class SimulatedCode : std::uint8_t { engine, subjects, server };

// Records the model's range, and a note for each table of the same machine and workload that it gets wrong.
// `profiles` has the machine of each column.
void record_model_error(Plan& plan, const std::vector<MachineProfile>& profiles, SimulatedCode code);

// Whether the published table of this id went into the fit.
bool is_fitted_table(const std::string& id);

}  // namespace contend
