// The settings of --set: their names, defaults and limits, and the engine and machine that they describe.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/common/config.hpp"
#include "catalog/machine_profile.hpp"
#include "runs/plan.hpp"

namespace contend {

// All that a run needs to know, apart from its seed and its length.
struct Setup {
  EngineConfig engine;
  std::optional<MachineProfile> profile;  // none: the native machine
  Duration stall_timeout{};
};

struct SettingSpec {
  std::string name;
  std::string fallback;  // unless the experiment has a default; empty if it follows from other settings
  std::string meaning;
  std::function<void(Setup&, const std::string& name, const std::string& value)> apply;
};

// In the order in which they are applied. `machine.FIGURE` is not among them.
const std::vector<SettingSpec>& setting_specs();

// Adds the defaults that a result should state, because they depend on the machine or on other settings.
void complete_settings(Choices& settings, bool simulated);

// Throws InputError for a setting that is unknown, out of range or at odds with the others.
Setup make_setup(const Column& column, int clients, const std::optional<MachineProfile>& profile);

}  // namespace contend
