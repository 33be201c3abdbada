// Runs the lives of one column under the checker's search, on several jobs.
#pragma once

#include <map>

#include "postgres/checked/life.hpp"

namespace contend::postgres {

struct LifeSearch {
  std::optional<std::uint32_t> first{};  // a seed to try before the others
  std::optional<std::uint64_t> count{};  // of those others; without it, the budget decides
  std::optional<Duration> budget{};
};

struct Lives {
  std::map<std::uint32_t, LifeResult> by_seed;  // those that were not given up
  std::optional<std::uint32_t> failed;          // the seed of the first that has failed
  std::uint64_t count = 0;                      // up to that one
};

// `request` gives the seed, the jobs and the progress. Throws what the first life that fails has thrown.
Lives search_lives(const VirtualTestbed& shared, const CheckedColumn& column, const CheckRequest& request,
                   const LifeSearch& extent);

}  // namespace contend::postgres
