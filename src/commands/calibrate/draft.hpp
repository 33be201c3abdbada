// A profile in the making: it starts as its base, and each figure that is measured replaces the base's.
#pragma once

#include <optional>
#include <set>

#include "catalog/machine_profile.hpp"

namespace contend::calibrate {

const FigureSpec& spec_of(const std::string& figure);

struct Draft {
  explicit Draft(const MachineProfile& base_profile);

  // Keeps three digits, within the figure's range. Without a sane value the base's stays, with a warning.
  void measure(const std::string& figure, std::optional<double> value, const std::string& how);

  // The base's figure, grown as the measured figure `like` has.
  void scale_with(const std::string& figure, const std::string& like);

  // Derives what follows from the measured latencies, and checks the whole.
  void finish();

  MachineProfile base;
  MachineProfile profile;
  std::set<std::string> measured;
  std::vector<std::string> warnings;
};

}  // namespace contend::calibrate
