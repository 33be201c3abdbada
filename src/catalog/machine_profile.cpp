#include "catalog/machine_profile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "support/embedded_file.hpp"
#include "support/errors.hpp"
#include "support/names.hpp"
#include "support/text.hpp"
#include "support/units.hpp"
#include "support/user_file.hpp"

namespace contend {

std::span<const EmbeddedFile> built_in_profile_files();

namespace {

constexpr const char* kProfileFormat = "contend-machine";
constexpr int kProfileVersion = 1;
constexpr int kMostThreads = 1024;

MachineProfile built_in_profile(const std::string& name) {
  const EmbeddedFile& file = find_named("machine", name, built_in_profile_files());
  return profile_from_json(Json::parse(file.text), name);
}

// The object with its keys in lower case. Keys that are not `known` are refused, since a misspelt one would
// otherwise be ignored in silence.
Json checked_object(const Json& object, const std::string& what, const std::vector<std::string>& known) {
  if (!object.is_object()) throw InputError(fmt::format("{} must be a JSON object, in braces", what));
  Json checked = Json::object();
  for (const auto& [typed, value] : object.items()) {
    const std::string key = to_lower(trim(typed));
    choose_name("key of " + what, key, known);
    if (checked.contains(key)) throw InputError(fmt::format("{} has '{}' twice; keep one", what, key));
    checked[key] = value;
  }
  return checked;
}

std::string text_at(const Json& object, const char* key, const std::string& otherwise) {
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) return otherwise;
  if (!found->is_string()) throw InputError(fmt::format("'{}' must be text, in quotes", key));
  return std::string(trim(found->get<std::string>()));
}

// A number may be in quotes, and then have a decimal comma unless that could be a separator of thousands.
double number_in(const Json& value, const std::string& what) {
  std::string text = value.is_string() ? value.get<std::string>() : value.dump();
  const std::size_t comma = text.find(',');
  if (comma != std::string::npos && (trim(text.substr(comma + 1)).size() != 3 || text.starts_with("0,")))
    text[comma] = '.';
  try {
    return parse_number(what, text, -1e15, 1e15);
  } catch (const InputError&) {
    throw InputError(
        fmt::format("{} is {}; give a number, such as 2 or 1.5", what, abbreviate(value.dump())));
  }
}

void read_figure(MachineProfile& profile, const std::string& name, const Json& figure) {
  if (!figure.is_object()) return profile.set(name, number_in(figure, name), {"guessed", ""});
  const Json fields = checked_object(figure, name, {"value", "origin", "note"});
  if (!fields.contains("value")) throw InputError(fmt::format("{} has no \"value\"; give it one", name));
  const std::string origin = to_lower(text_at(fields, "origin", "guessed"));
  choose_name("origin of " + name, origin, {"measured", "published", "fitted", "guessed"});
  profile.set(name, number_in(fields["value"], name), {origin, text_at(fields, "note", "")});
}

void check_format(const Json& document) {
  if (!document.is_object()) return;
  const std::string format = to_lower(text_at(document, "format", kProfileFormat));
  if (format != kProfileFormat) {
    throw InputError(fmt::format(
        "this is a '{}', not a machine profile; `contend list machines NAME` prints one to start from",
        abbreviate(format)));
  }
  if (document.contains("version") && number_in(document["version"], "version") > kProfileVersion) {
    throw InputError(
        fmt::format("the profile has version {}, and this contend reads up to {}; use a newer contend",
                    document["version"].dump(), kProfileVersion));
  }
}

MachineProfile read_profile(const Json& typed, const std::string& source) {
  check_format(typed);
  const Json document = checked_object(
      typed, "the profile", {"$schema", "format", "version", "name", "description", "base", "figures"});
  check_format(document);
  const std::string base = to_lower(text_at(document, "base", ""));
  MachineProfile profile = base.empty() ? MachineProfile() : built_in_profile(base);
  profile.name = text_at(document, "name", std::filesystem::path(source).stem());
  profile.description = text_at(document, "description", "");
  const Json figures =
      checked_object(document.value("figures", Json::object()), "\"figures\"", names_of(figure_specs()));
  for (const auto& [name, figure] : figures.items()) read_figure(profile, name, figure);
  for (const FigureSpec& spec : figure_specs()) {
    if (spec.neutral && !profile.sources.contains(spec.name))
      profile.set(spec.name, *spec.neutral, {"guessed", ""});
  }

  std::vector<std::string> missing = names_of(figure_specs());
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

void MachineProfile::set(std::string_view figure, double value, Source source) {
  const FigureSpec& spec = find_named("machine figure", figure, figure_specs());
  const bool whole = spec.matters == FigureSpec::Matters::topology;
  if (!(value >= spec.least && value <= spec.most) || (whole && value != std::floor(value))) {
    throw InputError(fmt::format("the machine figure {} is {}; give a {}number from {} to {}", spec.name,
                                 value, whole ? "whole " : "", spec.least, spec.most));
  }
  figures.*spec.member = value;
  sources[spec.name] = std::move(source);
}

void MachineProfile::check() const {
  if (figures.total_threads() > kMostThreads) {
    throw InputError(
        fmt::format("the machine has {} hardware threads, and at most {} can be simulated; lower sockets, "
                    "cores or threads",
                    figures.total_threads(), kMostThreads));
  }
  if (figures.dies > figures.cores) {
    throw InputError(fmt::format("the machine has {} dies in a socket but only {} cores; lower dies",
                                 figures.dies, figures.cores));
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
  Json figures = Json::object();
  for (const FigureSpec& spec : figure_specs()) {
    const MachineProfile::Source& source = profile.sources.at(spec.name);
    const double value = profile.figures.*spec.member;
    Json& figure = figures[spec.name];
    figure["value"] = value == std::floor(value) ? Json(static_cast<std::int64_t>(value)) : Json(value);
    figure["origin"] = source.origin;
    if (!source.note.empty()) figure["note"] = source.note;
  }
  return {{"format", kProfileFormat},
          {"version", kProfileVersion},
          {"name", profile.name},
          {"description", profile.description},
          {"figures", figures}};
}

}  // namespace contend
