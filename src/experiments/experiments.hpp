// The experiments and the named configurations, and the columns that a list of variants stands for.
#pragma once

#include <string>
#include <vector>

#include "engine/common/catalog.hpp"
#include "sweep/plan.hpp"

namespace contend {

// One axis under load, with the others and the settings as PostgreSQL had them at the time.
struct Experiment {
  std::string name;  // that of its axis, if it has one
  std::string summary;
  std::vector<std::string> variants;  // the default columns; the first is the baseline
  Choices fixed;
  Choices settings;
};

// A variant for every axis, with the settings that went with them.
struct Release {
  std::string name;
  std::string summary;
  Choices variants;
  Choices settings;
};

const std::vector<Experiment>& experiments();
const std::vector<Release>& releases();
const Catalog& catalog();

// Such as "slots:8". `cpus` and `clients` are what the parameters of those names stand for. Throws
// InputError.
VariantChoice parse_variant(Axis axis, const std::string& text, int cpus, int clients);
const VariantInfo& variant_info(Axis axis, const std::string& text);

// Each of `names` is a variant of the experiment's axis, AXIS=VARIANT, a release, or several of these joined
// by
// "+". `with` holds the arguments of --with. Throws InputError.
std::vector<Column> contenders(const Experiment& experiment, const std::vector<std::string>& names,
                               const std::vector<std::string>& with);

}  // namespace contend
