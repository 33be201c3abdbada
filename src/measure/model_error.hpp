// What scripts/fit_model.py found out about the simulator's errors.
#pragma once

#include "result/provenance.hpp"

namespace contend {

// The engine's errors are from tables of PostgreSQL, and those of subjects from tables of primitives.
ModelError model_error_for(bool subjects);

// Whether the published table of this id went into the fit.
bool is_fitted_table(const std::string& id);

}  // namespace contend
