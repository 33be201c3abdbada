// A profile in the making: it starts as its base, and each parameter that is measured replaces the base's.
#pragma once

#include <optional>
#include <set>

#include "catalog/machine_profile.hpp"

namespace contend::calibrate {

const ParameterSpec& spec_of(const std::string& parameter);

struct Draft {
  explicit Draft(const MachineProfile& base_profile);

  // Keeps three digits, within the parameter's range. Without a sane value the base's stays, with a warning.
  void measure(const std::string& parameter, std::optional<double> value, const std::string& how);

  // The base's parameter, grown as the measured parameter `like` has.
  void scale_with(const std::string& parameter, const std::string& like);

  // Derives what follows from the measured latencies, and checks the whole.
  void finish();

  MachineProfile base;
  MachineProfile profile;
  std::set<std::string> measured;
  std::vector<std::string> warnings;
};

}  // namespace contend::calibrate
