// A machine profile under construction. It starts as a copy of a base profile, and each measured parameter
// replaces the base's value.
#pragma once

#include <optional>
#include <set>

#include "catalog/machine_profile.hpp"

namespace contend::calibrate {

const ParameterSpec& spec_of(const std::string& parameter);

struct Draft {
  explicit Draft(const MachineProfile& base_profile);

  // Records a value, rounded to three significant digits and clamped to the parameter's range. If the value
  // is missing or implausible, the base's value is kept and a warning is added.
  void measure(const std::string& parameter, std::optional<double> value, const std::string& how);

  // If `like` was measured and `parameter` was not, scales `parameter` by the same factor as `like` changed.
  void scale_with(const std::string& parameter, const std::string& like);

  // Derives the unmeasured occupancies from the measured latencies, and validates the profile.
  void finish();

  MachineProfile base;
  MachineProfile profile;
  std::set<std::string> measured;
  std::vector<std::string> warnings;
};

}  // namespace contend::calibrate
