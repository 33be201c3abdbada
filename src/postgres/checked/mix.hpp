// The workload of `check pg` where the user names none: small tables, and scripts that test their own
// results.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "postgres/workload.hpp"
#include "support/random.hpp"

namespace contend::postgres {

std::vector<Script> mix_scripts();

// A few themes of the mix, with a weight for each script.
struct Blend {
  std::string themes;
  std::vector<int> weights;
};

// `major` is that of Build.
Blend draw_blend(Random& random, int major);

std::string mix_setup_sql();

// It returns a row for each thing that is wrong. `commits` counts each script's transactions.
std::string mix_audit_sql(const std::vector<std::uint64_t>& commits);

}  // namespace contend::postgres
