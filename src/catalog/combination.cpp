#include "catalog/combination.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/errors.hpp"
#include "support/key_value.hpp"
#include "support/names.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace contend {
namespace {

void choose_once(Choices& chosen, const Axis& axis, const std::string& variant, const std::string& where) {
  variant_info(axis, variant);
  const auto [earlier, is_new] = chosen.emplace(axis.name, variant);
  if (is_new) return;
  throw InputError(fmt::format("{} chooses for {} twice, {} and {}; keep one", where, axis.name,
                               abbreviate(earlier->second), abbreviate(variant)));
}

void choose_pair(Choices& chosen, const std::string& pair, const std::string& where) {
  const auto [axis, variant] = split_key_value(pair);
  if (!variant)
    throw InputError(fmt::format("'{}' is not AXIS=VARIANT, such as clock=atomic", abbreviate(pair)));
  choose_once(chosen, axis_named(axis), std::string(trim(*variant)), where);
}

}  // namespace

const VariantInfo& variant_info(const Axis& axis, const std::string& text) {
  return find_named(axis.name + " variant", text.substr(0, text.find(':')), axis.variants);
}

std::string spelling_of(const VariantChoice& choice) {
  return choice.parameter == 0 ? choice.name : fmt::format("{}:{}", choice.name, choice.parameter);
}

VariantChoice parse_variant(const Axis& axis, const std::string& text, const ParameterRules& rules) {
  const VariantInfo& info = variant_info(axis, text);
  if (text == info.name) return {info.name, info.default_parameter};
  if (info.default_parameter == 0)
    throw InputError(fmt::format("the variant {0} takes no number; write just {0}", info.name));
  const std::string parameter = text.substr(info.name.size() + 1);
  if (parameter == "cpus") return {info.name, rules.cpus};
  if (parameter == "N") return {info.name, info.default_parameter};
  if (parameter == "clients") return {info.name, rules.clients};
  const std::string what = fmt::format("{0}:N (or {0}:cpus, {0}:clients)", info.name);
  const int max = std::max(rules.max, info.default_parameter);
  return {info.name, static_cast<int>(parse_integer(what, parameter, 1, max))};
}

Choices parse_with(const std::vector<std::string>& pairs) {
  Choices chosen;
  for (const std::string& pair : pairs) choose_pair(chosen, pair, "--with");
  return chosen;
}

Choices Combination::variants(const Choices& with) const {
  return changed(changed(release ? release->variants : Choices(), with), named);
}

Combination parse_combination(const std::string& text, const Axis* own_axis) {
  const std::string where = fmt::format("'{}'", abbreviate(text));
  Combination combination;
  for (const std::string& part : split(text, '+')) {
    std::string shown = part;
    if (part.find('=') != std::string::npos && !is_release_path(part)) {
      choose_pair(combination.named, part, where);
    } else if (own_axis != nullptr && !names_a_release(part)) {
      choose_once(combination.named, *own_axis, part, where);
    } else if (combination.release) {
      throw InputError(fmt::format("{} names two releases; keep one, or separate them with a comma", where));
    } else {
      shown = combination.release.emplace(find_release(part)).name;
    }
    combination.name += (combination.name.empty() ? "" : "+") + shown;
  }
  return combination;
}

ExperimentColumns columns_of(const Experiment& experiment, const std::vector<std::string>& combinations,
                             const std::vector<std::string>& with, const std::optional<std::string>& on) {
  const Choices fixed = parse_with(with);
  if (fixed.contains(experiment.name)) {
    throw InputError(
        fmt::format("--with {}={}: this experiment varies that axis; choose its columns with --variants",
                    experiment.name, fixed.at(experiment.name)));
  }
  const Release behind = on ? find_release(*on) : experiment.release;
  ExperimentColumns chosen;
  for (const std::string& text : combinations) {
    Combination combination = parse_combination(text, experiment.axis);
    if (!combination.release) chosen.on = combination.release.emplace(behind).name;
    chosen.columns.push_back({.name = combination.name,
                              .variants = combination.variants(fixed),
                              .settings = changed(experiment.settings, combination.release->settings)});
  }
  if (on && chosen.on.empty()) {
    throw InputError(
        "--on would change nothing, because every column names its own release; leave it out, or give "
        "columns such as --variants pin=cas,pin=xadd");
  }
  return chosen;
}

}  // namespace contend
