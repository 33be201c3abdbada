// Variants as users write them: "slots:8", "clock=atomic", "pg16+pin=xadd". All of these throw InputError.
#pragma once

#include <optional>

#include "engine/common/catalog.hpp"
#include "catalog/experiments.hpp"

namespace contend {

// What the words after the colon of NAME:N stand for.
struct ParameterRules {
  int cpus = 1;
  int clients = 1;
  int most = 16384;
};

Axis axis_named(const std::string& name);
std::optional<Axis> axis_of(const Experiment& experiment);
bool is_release(const std::string& name);

const VariantInfo& variant_info(const Catalog& catalog, Axis axis, const std::string& text);
VariantChoice parse_variant(const VariantInfo& info, const std::string& text, const ParameterRules& rules);

// The arguments of --with, by axis.
Choices parse_with(const std::vector<std::string>& pairs);

struct Combination {
  const Release* release = nullptr;
  Choices named{};

  // What is named goes before `with`, and that before the release.
  Choices variants(const Choices& with) const;
};

// Parts joined by "+", in any order: AXIS=VARIANT, a release, or a variant of `own_axis`.
Combination parse_combination(const std::string& text, std::optional<Axis> own_axis);

}  // namespace contend
