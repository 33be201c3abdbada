// Variants as users write them: "slots:8", "clock=atomic", "pg16+pin=xadd". All of these throw InputError.
#pragma once

#include <optional>

#include "catalog/experiments.hpp"

namespace contend {

// What the words after the colon of NAME:N stand for, and the largest N.
struct ParameterRules {
  int cpus = 1;
  int clients = 1;
  int max = 16384;
};

const VariantInfo& variant_info(const Axis& axis, const std::string& text);
VariantChoice parse_variant(const Axis& axis, const std::string& text, const ParameterRules& rules);
std::string spelling_of(const VariantChoice& choice);

// The arguments of --with, by axis.
Choices parse_with(const std::vector<std::string>& pairs);

struct Combination {
  std::string name{};  // as it was typed, with a release's name in place of its path
  std::optional<Release> release{};
  Choices named{};

  // A combination overrides --with, and --with overrides the release.
  Choices variants(const Choices& with) const;
};

// Parts joined by "+", in any order: AXIS=VARIANT, a release, or a variant of `own_axis` if that is not null.
Combination parse_combination(const std::string& text, const Axis* own_axis);

struct ExperimentColumns {
  std::vector<Column> columns;
  std::string on;  // the name of the release that filled in for columns that name none; empty if all do
};

// The columns that a sweep's --variants, --with and --on stand for.
ExperimentColumns columns_of(const Experiment& experiment, const std::vector<std::string>& combinations,
                             const std::vector<std::string>& with, const std::optional<std::string>& on);

}  // namespace contend
