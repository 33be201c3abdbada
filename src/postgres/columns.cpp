#include "postgres/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "catalog/constants.hpp"
#include "postgres/server_config.hpp"
#include "support/errors.hpp"
#include "support/key_value.hpp"
#include "support/names.hpp"
#include "support/quoted_list.hpp"

namespace contend::postgres {
namespace {

// Server settings whose value is often a comma-separated list.
constexpr std::array kListSettings{
    "shared_preload_libraries", "session_preload_libraries", "local_preload_libraries", "search_path",
    "temp_tablespaces",         "wal_consistency_checking",  "debug_io_direct",         "datestyle"};

// One --set [BUILD:]KEY=VALUE.
struct Assignment {
  std::optional<std::string> build;
  std::string key;  // in lower case, because the server ignores case
  std::string value;
};

Assignment parse_assignment(const std::string& text) {
  const auto [name, value] = split_key_value(text);
  const std::size_t colon = name.rfind(':');
  const std::string key = to_lower(trim(name.substr(colon + 1)));
  if (!value || key.empty()) {
    throw InputError(fmt::format("--set: '{}' is not KEY=VALUE, such as scale=100", abbreviate(text)));
  }
  // In lower case it is left to the server, since a patch may have made it a setting.
  if (is_known_constant(key) && looks_like_constant(name.substr(colon + 1)))
    throw InputError("--set: " + advice_on_constant(key));
  if (key == "workload") throw InputError("`pg` runs one workload at a time; give it with --workload");
  return {colon == std::string::npos ? std::nullopt : std::optional(name.substr(0, colon)), key, *value};
}

// Two assignments that both apply to all builds are refused later, by cross_with_settings.
void refuse_clash(const Assignment& one, const Assignment& other) {
  if (one.key != other.key) return;
  if (one.build.has_value() != other.build.has_value()) {
    throw InputError(
        fmt::format("--set {} is given for all builds and for one; give it for each build separately",
                    abbreviate(one.key)));
  }
  if (one.build && one.build == other.build) {
    throw InputError(
        fmt::format("--set {}:{} is given twice; give it once", abbreviate(*one.build), abbreviate(one.key)));
  }
}

void check_effect(const Assignment& assignment, const Workload& workload) {
  const auto& [build, key, value] = assignment;
  const bool makes_columns = !build && split_quoted("--set " + abbreviate(key), value).size() > 1;
  if ((key == "scale" && !workload.needs_pgbench_tables()) ||
      (key == "children" && !workload.has(Script::Kind::partition_scan))) {
    const std::string unused = fmt::format("--set {}: {} does not use it", key, abbreviate(workload.name()));
    if (makes_columns) throw InputError(unused + ", so the columns would be identical; leave it out");
    fmt::print(stderr, "warning: {}\n", unused);
  }
  // The user may have typed quotes that the shell removed.
  if (makes_columns && std::ranges::count(kListSettings, key) > 0 &&
      value.find_first_of("'\"") == std::string::npos) {
    fmt::print(stderr, "warning: each value of {0} gets a column; for one list, write --set \"{0}='{1}'\"\n",
               key, abbreviate(value));
  }
}

// Gives each BUILD:KEY=VALUE to its build, and returns the assignments that apply to all builds.
std::vector<std::string> assign_to_builds(const std::vector<std::string>& texts, const Workload& workload,
                                          const std::vector<Build>& builds, std::vector<Column>& contenders) {
  std::vector<std::string> families;
  for (const Build& build : builds) {
    if (std::ranges::count(families, build.family) == 0) families.push_back(build.family);
  }
  std::vector<std::string> shared;
  std::vector<Assignment> earlier;
  for (const std::string& text : texts) {
    const Assignment assignment = parse_assignment(text);
    for (const Assignment& other : earlier) refuse_clash(assignment, other);
    check_effect(assignment, workload);
    if (assignment.build) {
      choose_name("build", *assignment.build, families);
      for (std::size_t i = 0; i < builds.size(); ++i) {
        if (builds[i].family == *assignment.build)
          contenders[i].settings[assignment.key] = unquoted(assignment.value);
      }
    } else {
      shared.push_back(assignment.key + "=" + assignment.value);
    }
    earlier.push_back(assignment);
  }
  return shared;
}

// As with --set, a patch is compared with the first source at the same values of --define. The columns come
// in groups of `group`, one for each combination of settings, and each group starts with the builds.
void pair_equal_defines(std::vector<Column>& columns, std::size_t group, const std::vector<Build>& builds) {
  const std::string& first = builds.front().family;
  if (std::ranges::count(builds, first, &Build::family) == std::ssize(builds)) return;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (i % group >= builds.size()) continue;
    const Choices& defines = builds[i % group].facts.defines;
    const auto baseline = std::ranges::find_if(builds, [&](const Build& build) {
      return build.family == first && std::ranges::includes(defines, build.facts.defines);
    });
    if (baseline == builds.end()) continue;
    const std::size_t position = i - i % group + (baseline - builds.begin());
    columns[i].baseline = position == i ? "" : columns[position].name;
  }
}

}  // namespace

std::vector<Column> plan_columns(const Request& request, const std::vector<Build>& builds,
                                 const Workload& workload) {
  std::vector<Column> contenders;
  for (const Build& build : builds) {
    contenders.push_back({build.name, "", {{"build", build.name}}, default_settings(workload)});
  }
  const std::vector<std::string> shared = assign_to_builds(request.assignments, workload, builds, contenders);
  if (request.control) {
    Column control = contenders.front();
    control.name = "control";
    control.variants["role"] = "control";
    contenders.push_back(std::move(control));
  }
  std::vector<Column> columns = cross_with_settings(contenders, shared);
  pair_equal_defines(columns, contenders.size(), builds);
  // The control does not count as a second build, so a single build's settings are still compared.
  if (request.control && builds.size() == 1) {
    for (std::size_t i = 2; i < columns.size(); i += 2) columns[i].baseline = columns.front().name;
  }
  return columns;
}

}  // namespace contend::postgres
