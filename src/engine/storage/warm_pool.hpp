// The contents of a warm buffer pool. They are worked out once for a setting and restored for each run.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "engine/storage/schema.hpp"
#include "support/random.hpp"

namespace contend {

inline constexpr std::uint32_t kMaxUsage = 5;

struct WarmPage {
  PageId page;
  std::uint32_t usage = 1;
};

// In buffer order, with the clock hand at the first. Buffers past the end are free.
using WarmPool = std::vector<WarmPage>;

// Adds the pages of one transaction to the list.
using PageSampler = std::function<void(Random&, std::vector<PageId>&)>;

// Every page if all fit. Otherwise replays transactions through a clock sweep, without locks or costs, until
// the miss rate settles.
WarmPool warm_pool(const Schema& schema, std::uint32_t buffers, const PageSampler& sample);

}  // namespace contend
