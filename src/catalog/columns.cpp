#include "catalog/columns.hpp"

#include <fmt/core.h>

#include "engine/common/trial.hpp"
#include "support/errors.hpp"

namespace contend {
namespace {

void require_variants(const Choices& variants) {
  for (const auto& [axis, text] : variants)
    parse_variant(variant_info(catalog(), axis_named(axis), text), text, {});
}

}  // namespace

const Catalog& catalog() { return native::engine_build().catalog(); }

std::vector<Column> contenders(const Experiment& experiment, const std::vector<std::string>& names,
                               const std::vector<std::string>& with) {
  const Choices fixed = parse_with(with);
  require_variants(fixed);
  if (fixed.contains(experiment.name)) {
    throw InputError(
        fmt::format("--with {}={}: this experiment varies that axis; choose its columns with --variants",
                    experiment.name, fixed.at(experiment.name)));
  }
  std::vector<Column> columns;
  for (const std::string& name : names) {
    const Combination combination = parse_combination(name, axis_of(experiment));
    require_variants(combination.named);
    const Release* release = combination.release;
    columns.push_back(
        {.name = name,
         .variants = changed(experiment.fixed, combination.variants(fixed)),
         .settings = changed(experiment.settings, release != nullptr ? release->settings : Choices())});
  }
  return columns;
}

}  // namespace contend
