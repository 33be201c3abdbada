#pragma once

#include <cstdint>

// How often any thread but the main one has called `new`. Always 0 under a sanitizer, which has its own.
std::uint64_t allocations_by_other_threads();
