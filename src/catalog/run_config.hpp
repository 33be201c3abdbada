// What one column runs: its variants, its settings and its machine, each parsed once into a typed value.
#pragma once

#include <optional>

#include "catalog/machine_profile.hpp"
#include "engine/common/run_settings.hpp"
#include "runs/plan.hpp"

namespace contend {

// The key under which a column's variants name a user's subject, in place of the engine's axes.
inline constexpr const char* kSubjectKey = "subject";

class RunConfig {
 public:
  // A setting named machine.PARAMETER changes the profile. Throws InputError for an invalid name or value.
  RunConfig(const Choices& variant_texts, const Choices& setting_texts,
            std::optional<MachineProfile> machine);

  // Throws InputError if the settings are at odds with each other, or with this many clients.
  EngineConfig engine(int clients) const;

  // The settings as a result states them: those that were given, and the defaults that depend on the machine.
  Choices stated_settings() const;

  std::map<std::string, VariantChoice, std::less<>> variants;
  std::string subject;  // empty for the engine
  Settings settings;
  std::map<std::string, std::shared_ptr<const WorkloadDescription>> workload_files;  // by path
  std::optional<MachineProfile> profile;  // none: the native machine

 private:
  Handoff handoff() const;

  Choices machine_settings_;
};

}  // namespace contend
