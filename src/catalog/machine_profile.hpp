// A machine profile: the simulator's parameters, each with where it comes from.
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "machine/simulated/parameters.hpp"

namespace contend {

struct MachineProfile {
  struct Source {
    std::string origin;  // measured, published, fitted or guessed
    std::string note;
  };

  std::string name;
  std::string description;
  MachineParameters parameters{};
  std::map<std::string, Source> sources;  // by parameter

  // Throws InputError for an unknown parameter or a value out of its range.
  void set(std::string_view parameter, double value, Source source);

  // Throws InputError unless the topology is one that can be simulated.
  void check() const;
};

std::vector<std::string> built_in_profiles();

// A built-in profile's name, or a JSON file. Throws InputError.
MachineProfile load_profile(const std::string& name_or_path);
MachineProfile profile_from_json(const nlohmann::ordered_json& document, const std::string& source);

// With every parameter, and no base.
nlohmann::ordered_json to_json(const MachineProfile& profile);

}  // namespace contend
