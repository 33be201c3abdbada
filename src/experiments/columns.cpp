#include "experiments/columns.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/common/trial.hpp"
#include "support/errors.hpp"
#include "support/names.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace contend {
namespace {

constexpr int kMostVariantParameter = 16384;

Axis axis_named(const std::string& name) {
  return static_cast<Axis>(choose_name("axis", name, {kAxisNames.begin(), kAxisNames.end()}));
}

void assign_variant(Choices& variants, const std::string& axis, const std::string& variant) {
  parse_variant(axis_named(axis), variant, 1, 1);
  variants[axis] = variant;
}

// Returns the axis.
std::string assign_pair(Choices& variants, const std::string& pair) {
  const std::vector<std::string> sides = split(pair, '=');
  if (sides.size() != 2)
    throw InputError(fmt::format("'{}' is not AXIS=VARIANT, such as clock=atomic", abbreviate(pair)));
  assign_variant(variants, sides[0], sides[1]);
  return sides[0];
}

void apply_part(Column& column, const Experiment& experiment, const std::string& part, const Choices& with) {
  const std::vector<std::string> release_names = names_of(releases());
  const bool has_axis = std::find(kAxisNames.begin(), kAxisNames.end(), experiment.name) != kAxisNames.end();
  if (part.find('=') != std::string::npos) {
    assign_pair(column.variants, part);
  } else if (has_axis && std::find(release_names.begin(), release_names.end(), part) == release_names.end()) {
    assign_variant(column.variants, experiment.name, part);
  } else {
    const Release& release = find_named("release", part, releases());
    column.variants = changed(release.variants, with);
    column.settings = changed(column.settings, release.settings);
  }
}

}  // namespace

const Catalog& catalog() { return native::engine_build().catalog(); }

const VariantInfo& variant_info(Axis axis, const std::string& text) {
  const std::string kind = fmt::format("{} variant", kAxisNames[static_cast<std::size_t>(axis)]);
  return find_named(kind, text.substr(0, text.find(':')), catalog().of(axis));
}

VariantChoice parse_variant(Axis axis, const std::string& text, int cpus, int clients) {
  const VariantInfo& info = variant_info(axis, text);
  if (text == info.name) return {info.name, info.default_parameter};
  if (info.default_parameter == 0)
    throw InputError(fmt::format("the variant {0} takes no number; write just {0}", info.name));
  const std::string parameter = text.substr(info.name.size() + 1);
  if (parameter == "cpus") return {info.name, cpus};
  if (parameter == "clients") return {info.name, clients};
  const std::string what = fmt::format("{0}:N (or {0}:cpus, {0}:clients)", info.name);
  return {info.name, static_cast<int>(parse_integer(what, parameter, 1, kMostVariantParameter))};
}

std::vector<Column> contenders(const Experiment& experiment, const std::vector<std::string>& names,
                               const std::vector<std::string>& with) {
  Choices chosen;
  for (const std::string& pair : with) {
    if (assign_pair(chosen, pair) == experiment.name) {
      throw InputError(fmt::format(
          "--with {}: this experiment varies that axis; choose its columns with --variants", pair));
    }
  }
  std::vector<Column> columns;
  for (const std::string& name : names) {
    Column column{
        .name = name, .variants = changed(experiment.fixed, chosen), .settings = experiment.settings};
    for (const std::string& part : split(name, '+')) apply_part(column, experiment, part, chosen);
    // A variant that is named twice runs against itself, which shows the noise.
    const auto earlier = std::count(names.begin(), names.begin() + std::ssize(columns), name);
    if (earlier > 0) column.name += fmt::format(" #{}", earlier + 1);
    columns.push_back(std::move(column));
  }
  return columns;
}

}  // namespace contend
