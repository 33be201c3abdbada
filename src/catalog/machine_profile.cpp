#include "catalog/machine_profile.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "catalog/data_file.hpp"
#include "support/embedded_file.hpp"
#include "support/errors.hpp"
#include "support/json.hpp"
#include "support/names.hpp"
#include "support/text.hpp"
#include "support/user_file.hpp"

namespace contend {

std::span<const EmbeddedFile> built_in_profile_files();

namespace {

constexpr const char* kProfileFormat = "contend-machine";
constexpr int kProfileVersion = 1;
constexpr int kMaxThreads = 1024;

MachineProfile built_in_profile(const std::string& name) {
  const EmbeddedFile& file = find_named("machine", name, built_in_profile_files());
  return profile_from_json(parse_user_json(file.text, name), name);
}

void read_parameter(MachineProfile& profile, const DataObject& parameters, const std::string& name) {
  if (!parameters.has_object(name)) return profile.set(name, parameters.number(name, name), {"guessed", ""});
  const DataObject fields = parameters.object(name, {"value", "origin", "note"});
  if (!fields.has("value")) throw InputError(fmt::format("{} has no \"value\"; give it one", name));
  const std::string origin = to_lower(fields.text("origin", "guessed"));
  choose_name("origin of " + name, origin, {"measured", "published", "fitted", "guessed"});
  profile.set(name, fields.number("value", name), {origin, fields.text("note")});
}

MachineProfile read_profile(const Json& typed, const std::string& source) {
  const DataObject document =
      DataObject::document(typed, "machine", {"name", "description", "base", "figures"});
  const std::string base = to_lower(document.text("base"));
  MachineProfile profile = base.empty() ? MachineProfile() : built_in_profile(base);
  profile.name = document.text("name", std::filesystem::path(source).stem());
  profile.description = document.text("description");
  const DataObject parameters = document.object("figures", names_of(parameter_specs()));
  for (const ParameterSpec& spec : parameter_specs()) {
    if (parameters.lists(spec.name)) read_parameter(profile, parameters, spec.name);
    if (spec.neutral && !profile.sources.contains(spec.name))
      profile.set(spec.name, *spec.neutral, {"guessed", ""});
  }

  std::vector<std::string> missing = names_of(parameter_specs());
  std::erase_if(missing, [&](const std::string& name) { return profile.sources.contains(name); });
  if (!missing.empty()) {
    throw InputError(fmt::format(
        "\"figures\" lacks {}; add them, or name a built-in profile as \"base\" to take them from",
        abbreviate(fmt::format("{}", fmt::join(missing, ", ")))));
  }
  profile.check();
  return profile;
}

}  // namespace

void MachineProfile::set(std::string_view parameter, double value, Source source) {
  const ParameterSpec& spec = find_named("machine parameter", parameter, parameter_specs());
  const bool whole = spec.matters == ParameterSpec::Matters::topology;
  if (!(value >= spec.min && value <= spec.max) || (whole && value != std::floor(value))) {
    throw InputError(fmt::format("the machine parameter {} is {}; give a {}number from {} to {}", spec.name,
                                 value, whole ? "whole " : "", spec.min, spec.max));
  }
  parameters.*spec.member = value;
  sources[spec.name] = std::move(source);
}

void MachineProfile::check() const {
  if (parameters.total_threads() > kMaxThreads) {
    throw InputError(
        fmt::format("the machine has {} hardware threads, and at most {} can be simulated; lower sockets, "
                    "cores or threads",
                    parameters.total_threads(), kMaxThreads));
  }
  if (parameters.dies > parameters.cores) {
    throw InputError(fmt::format("the machine has {} dies in a socket but only {} cores; lower dies",
                                 parameters.dies, parameters.cores));
  }
}

std::vector<std::string> built_in_profiles() { return names_of(built_in_profile_files()); }

MachineProfile load_profile(const std::string& name_or_path) {
  const std::vector<std::string> names = built_in_profiles();
  if (std::find(names.begin(), names.end(), name_or_path) != names.end())
    return built_in_profile(name_or_path);
  if (name_or_path == "native")
    throw InputError("the native machine has no profile; `contend calibrate --out host.json` makes one");
  std::error_code unused;
  if (name_or_path.find_first_of("/.") == std::string::npos &&
      !std::filesystem::exists(name_or_path, unused)) {
    std::vector<std::string> valid = names;
    valid.insert(valid.begin(), "native");
    reject_name("machine", name_or_path, valid);
  }
  return profile_from_json(parse_user_json(read_user_text(name_or_path), name_or_path), name_or_path);
}

MachineProfile profile_from_json(const Json& document, const std::string& source) {
  try {
    return read_profile(document, source);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", source, error.what()));
  }
}

Json to_json(const MachineProfile& profile) {
  Json parameters = Json::object();
  for (const ParameterSpec& spec : parameter_specs()) {
    const MachineProfile::Source& source = profile.sources.at(spec.name);
    const double value = profile.parameters.*spec.member;
    Json& parameter = parameters[spec.name];
    parameter["value"] = value == std::floor(value) ? Json(static_cast<std::int64_t>(value)) : Json(value);
    parameter["origin"] = source.origin;
    if (!source.note.empty()) parameter["note"] = source.note;
  }
  return {{"format", kProfileFormat},
          {"version", kProfileVersion},
          {"name", profile.name},
          {"description", profile.description},
          {"figures", parameters}};
}

}  // namespace contend
