// Variants as users write them, and the columns that a list of them stands for.
#pragma once

#include "engine/common/catalog.hpp"
#include "experiments/experiments.hpp"

namespace contend {

const Catalog& catalog();

// Such as "slots:8". `cpus` and `clients` are what the parameters of those names stand for. Throws
// InputError.
VariantChoice parse_variant(Axis axis, const std::string& text, int cpus, int clients);
const VariantInfo& variant_info(Axis axis, const std::string& text);

// Each of `names` is a variant of the experiment's axis, AXIS=VARIANT, a release, or several of these joined
// by "+". `with` holds the arguments of --with. Throws InputError.
std::vector<Column> contenders(const Experiment& experiment, const std::vector<std::string>& names,
                               const std::vector<std::string>& with);

}  // namespace contend
