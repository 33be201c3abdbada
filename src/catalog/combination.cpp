#include "catalog/combination.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/errors.hpp"
#include "support/names.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace contend {
namespace {

void choose_once(Choices& chosen, Axis axis, const std::string& variant, const std::string& where) {
  const auto [earlier, is_new] = chosen.emplace(name_of(axis), variant);
  if (is_new) return;
  throw InputError(fmt::format("{} chooses for {} twice, {} and {}; keep one", where, name_of(axis),
                               abbreviate(earlier->second), abbreviate(variant)));
}

void choose_pair(Choices& chosen, const std::string& pair, const std::string& where) {
  const std::vector<std::string> sides = split(pair, '=');
  if (sides.size() != 2)
    throw InputError(fmt::format("'{}' is not AXIS=VARIANT, such as clock=atomic", abbreviate(pair)));
  choose_once(chosen, axis_named(sides[0]), sides[1], where);
}

}  // namespace

Axis axis_named(const std::string& name) {
  return static_cast<Axis>(choose_name("axis", name, {kAxisNames.begin(), kAxisNames.end()}));
}

std::optional<Axis> axis_of(const Experiment& experiment) {
  if (std::ranges::count(kAxisNames, experiment.name) == 0) return std::nullopt;
  return axis_named(experiment.name);
}

bool is_release(const std::string& name) { return std::ranges::count(releases(), name, &Release::name) > 0; }

const VariantInfo& variant_info(const Catalog& catalog, Axis axis, const std::string& text) {
  return find_named(fmt::format("{} variant", name_of(axis)), text.substr(0, text.find(':')),
                    catalog.of(axis));
}

VariantChoice parse_variant(const VariantInfo& info, const std::string& text, const ParameterRules& rules) {
  if (text == info.name) return {info.name, info.default_parameter};
  if (info.default_parameter == 0)
    throw InputError(fmt::format("the variant {0} takes no number; write just {0}", info.name));
  const std::string parameter = text.substr(info.name.size() + 1);
  if (parameter == "cpus") return {info.name, rules.cpus};
  if (parameter == "clients") return {info.name, rules.clients};
  const std::string what = fmt::format("{0}:N (or {0}:cpus, {0}:clients)", info.name);
  const int most = std::max(rules.most, info.default_parameter);
  return {info.name, static_cast<int>(parse_integer(what, parameter, 1, most))};
}

Choices parse_with(const std::vector<std::string>& pairs) {
  Choices chosen;
  for (const std::string& pair : pairs) choose_pair(chosen, pair, "--with");
  return chosen;
}

Choices Combination::variants(const Choices& with) const {
  return changed(changed(release != nullptr ? release->variants : Choices(), with), named);
}

Combination parse_combination(const std::string& text, std::optional<Axis> own_axis) {
  const std::string where = fmt::format("'{}'", abbreviate(text));
  Combination combination;
  for (const std::string& part : split(text, '+')) {
    if (part.find('=') != std::string::npos) {
      choose_pair(combination.named, part, where);
    } else if (own_axis && !is_release(part)) {
      choose_once(combination.named, *own_axis, part, where);
    } else if (std::exchange(combination.release, &find_named("release", part, releases())) != nullptr) {
      throw InputError(fmt::format("{} names two releases; keep one, or part them with a comma", where));
    }
  }
  return combination;
}

}  // namespace contend
