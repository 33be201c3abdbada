// What a result of `contend pg` tells besides throughput, as tables. Those of any other result have no rows.
#pragma once

#include <array>

#include "result/result.hpp"
#include "view/text_table.hpp"

namespace contend {

// The options of pg_config whose answers a result records for each build.
inline constexpr std::array kBuildFlagKeys{"configure", "cc", "cppflags", "cflags", "ldflags"};

// For each point: CPU, misses and WAL per transaction, and the commonest wait events.
TextTable cost_table(const Result& result);

// Each build's version, place and the flags that bear on speed. With `all_flags`, footnotes give every flag.
TextTable builds_table(const Result& result, bool all_flags);

}  // namespace contend
