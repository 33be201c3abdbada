// In an index of at least this many levels, PostgreSQL remembers the last leaf. An insertion whose key
// belongs there goes straight to it, without a descent from the root.
#pragma once

#include <cstdint>

namespace contend {

inline constexpr std::uint32_t kDepthForLastLeafShortcut = 3;

}  // namespace contend
