// The columns that a sweep's --variants and --with stand for.
#pragma once

#include "catalog/combination.hpp"

namespace contend {

const Catalog& catalog();

// Each of `names` is a combination. `with` holds the arguments of --with. Throws InputError.
std::vector<Column> contenders(const Experiment& experiment, const std::vector<std::string>& names,
                               const std::vector<std::string>& with);

}  // namespace contend
