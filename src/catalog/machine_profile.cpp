#include "catalog/machine_profile.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "catalog/data_file.hpp"
#include "catalog/experiments.hpp"
#include "support/embedded_file.hpp"
#include "support/errors.hpp"
#include "support/json.hpp"
#include "support/names.hpp"
#include "support/text.hpp"
#include "support/units.hpp"
#include "support/user_file.hpp"

namespace contend {

std::span<const EmbeddedFile> built_in_profile_files();

namespace {

constexpr const char* kProfileFormat = "contend-machine";
constexpr int kProfileVersion = 1;
constexpr int kMaxThreads = 1024;

// Reading a stored profile drops these parameters, which the model no longer has. Each is listed with what
// has replaced it.
const std::map<std::string, std::string, std::less<>> kRetired{
    {"steal_chance", "keep_share and retry_ns"},
    {"remote_slowdown", "the latency and occupancy of remote cache lines"}};

// A profile that changes only these describes the same processor as its base.
constexpr std::array kApartFromProcessor{"sockets", "wal_latency_us", "wal_mb_per_s"};

constexpr std::array<std::pair<const char*, const char*>, 4> kOccupancies{
    {{"near_occupancy_ns", "near_latency_ns"},
     {"read_occupancy_ns", "near_latency_ns"},
     {"far_occupancy_ns", "far_latency_ns"},
     {"remote_occupancy_ns", "remote_latency_ns"}}};

const ParameterSpec& spec_named(std::string_view name) {
  return find_named("machine parameter", name, parameter_specs());
}

MachineProfile built_in_profile(const std::string& name) {
  const EmbeddedFile& file = find_named("machine", name, built_in_profile_files());
  return profile_from_json(parse_user_json(file.text, name), name);
}

void read_parameter(MachineProfile& profile, const DataObject& parameters, const std::string& name) {
  if (!parameters.has_object(name)) return profile.set(name, parameters.number(name, name), {"guessed", ""});
  const DataObject fields = parameters.object(name, {"value", "origin", "note", "alternatives"});
  if (!fields.has("value")) throw InputError(fmt::format("{} has no \"value\"; give it one", name));
  const std::string origin = to_lower(fields.text("origin", "guessed"));
  choose_name("origin of " + name, origin, {"measured", "published", "fitted", "guessed"});
  std::vector<double> alternatives;
  for (const std::string& text : fields.texts("alternatives")) {
    alternatives.push_back(
        parse_number("an alternative of " + name, text, spec_named(name).min, spec_named(name).max));
  }
  profile.set(name, fields.number("value", name), {origin, fields.text("note"), alternatives});
}

void drop_retired(MachineProfile& profile, const DataObject& parameters) {
  for (const auto& [name, replacement] : kRetired) {
    if (!parameters.lists(name)) continue;
    profile.notes.push_back(
        fmt::format("The machine parameter {} no longer has an effect; the simulator uses {} instead.", name,
                    replacement));
  }
}

// What was measured on another processor, or fitted to it, is only a guess about this one.
void inherit(MachineProfile& profile, const MachineProfile& base, const DataObject& parameters) {
  const bool same_processor = std::ranges::all_of(parameter_specs(), [&](const ParameterSpec& spec) {
    return !parameters.lists(spec.name) ||
           std::ranges::count(kApartFromProcessor, std::string_view(spec.name)) > 0;
  });
  for (auto& [name, source] : profile.sources) {
    if (same_processor || parameters.lists(name)) continue;
    source.origin = "guessed";
    source.note = fmt::format("taken from {}{}{}", base.name, source.note.empty() ? "" : ": ", source.note);
  }
  for (const auto& [occupancy, latency] : kOccupancies) {
    if (!parameters.lists(occupancy) && parameters.lists(latency))
      scale_like(profile, base, occupancy, latency);
  }
}

MachineProfile read_profile(const Json& typed, const std::string& source) {
  const DataObject document =
      DataObject::document(typed, "machine", {"name", "description", "base", "fitted", "figures"});
  const std::string base_name = to_lower(document.text("base"));
  const MachineProfile base = base_name.empty() ? MachineProfile() : built_in_profile(base_name);
  MachineProfile profile = base;
  profile.name = document.text("name", std::filesystem::path(source).stem());
  profile.description = document.text("description");
  std::vector<std::string> names = names_of(parameter_specs());
  for (const auto& retired : kRetired) names.push_back(retired.first);
  const DataObject parameters = document.object("figures", names);
  for (const ParameterSpec& spec : parameter_specs()) {
    if (parameters.lists(spec.name)) read_parameter(profile, parameters, spec.name);
  }
  drop_retired(profile, parameters);
  if (!base_name.empty()) inherit(profile, base, parameters);
  for (const ParameterSpec& spec : parameter_specs()) {
    if (spec.by_default && !profile.sources.contains(spec.name))
      profile.set(spec.name, *spec.by_default, {"guessed", "the default"});
  }
  profile.is_fitted = document.text("fitted") == "on";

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
  is_fitted = false;
  const ParameterSpec& spec = spec_named(parameter);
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

void apply_machine_setting(std::optional<MachineProfile>& profile, const std::string& name,
                           const std::string& text) {
  if (!profile)
    throw InputError(fmt::format("{} is for a simulated machine; add --machine NAME", abbreviate(name)));
  profile->set(name.substr(kMachinePrefix.size()), parse_number(name, text, -1e15, 1e15),
               {"guessed", "from --set"});
}

void scale_like(MachineProfile& profile, const MachineProfile& base, std::string_view parameter,
                std::string_view like) {
  const ParameterSpec& spec = spec_named(parameter);
  const double factor =
      profile.parameters.*spec_named(like).member / base.parameters.*spec_named(like).member;
  const auto scaled = [&](double value) {
    return std::clamp(std::stod(fmt::format("{:.3g}", value * factor)), spec.min, spec.max);
  };
  std::vector<double> alternatives = base.sources.at(spec.name).alternatives;
  std::ranges::transform(alternatives, alternatives.begin(), scaled);
  profile.set(parameter, scaled(base.parameters.*spec.member),
              {"guessed", fmt::format("taken from {}, in proportion to {}", base.name, like), alternatives});
}

std::vector<std::string> built_in_profiles() { return names_of(built_in_profile_files()); }

MachineProfile load_profile(const std::string& name_or_path) {
  const std::vector<std::string> names = built_in_profiles();
  if (std::find(names.begin(), names.end(), name_or_path) != names.end())
    return built_in_profile(name_or_path);
  if (name_or_path == "native")
    throw InputError("the native machine has no profile; `contend calibrate --out host.json` makes one");
  if (name_or_path == kPublishedMachine) {
    throw InputError(
        "this command has no published machine. Only `sweep` and `profile` of an experiment from a "
        "discussion "
        "have one. Give a machine that `contend list machines` names");
  }
  std::error_code unused;
  if (name_or_path.find_first_of("/.") == std::string::npos &&
      !std::filesystem::exists(name_or_path, unused)) {
    std::vector<std::string> valid = names;
    valid.insert(valid.begin(), {"native", std::string(kPublishedMachine)});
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
    const double value = profile.parameters.*spec.member;
    const MachineProfile::Source& source = profile.sources.at(spec.name);
    Json& parameter = parameters[spec.name];
    parameter["value"] = value == std::floor(value) ? Json(static_cast<std::int64_t>(value)) : Json(value);
    parameter["origin"] = source.origin;
    if (!source.note.empty()) parameter["note"] = source.note;
    if (!source.alternatives.empty()) parameter["alternatives"] = source.alternatives;
  }
  return {{"format", kProfileFormat},
          {"version", kProfileVersion},
          {"name", profile.name},
          {"description", profile.description},
          {"figures", parameters}};
}

}  // namespace contend
