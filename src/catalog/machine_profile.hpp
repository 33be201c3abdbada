// A machine profile: the simulator's parameters, each with where it comes from.
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "machine/simulated/parameters.hpp"

namespace contend {

struct MachineProfile {
  struct Source {
    std::string origin;  // measured, published, fitted or guessed
    std::string note;
    // The parameter's value in each of the other fits that explain the data about as well.
    std::vector<double> alternatives{};
  };

  std::string name;
  std::string description;
  MachineParameters parameters{};
  std::map<std::string, Source> sources;  // by parameter

  // A sentence for each parameter of its file that was dropped, because the model no longer has it.
  std::vector<std::string> notes;

  // Whether the simulator was fitted to measurements of this machine, as it is described here.
  bool is_fitted = false;

  // Throws InputError for an unknown parameter or a value out of its range.
  void set(std::string_view parameter, double value, Source source);

  // Throws InputError unless the topology is one that can be simulated.
  void check() const;
};

// --set changes a parameter under its name with this before it.
inline constexpr std::string_view kMachinePrefix = "machine.";

// Throws InputError if there is no profile, or as MachineProfile::set does.
void apply_machine_setting(std::optional<MachineProfile>& profile, const std::string& name,
                           const std::string& text);

// Sets a parameter to its value in `base`, multiplied by the ratio of the parameter `like` in `profile`
// to that in `base`.
void scale_like(MachineProfile& profile, const MachineProfile& base, std::string_view parameter,
                std::string_view like);

std::vector<std::string> built_in_profiles();

// A built-in profile's name, or a JSON file. Throws InputError.
MachineProfile load_profile(const std::string& name_or_path);
MachineProfile profile_from_json(const nlohmann::ordered_json& document, const std::string& source);

// With every parameter, and no base.
nlohmann::ordered_json to_json(const MachineProfile& profile);

}  // namespace contend
