#pragma once

#include <cstddef>

namespace contend::postgres {

// PostgreSQL's usual BLCKSZ. Sizes are estimated with it, and a machine's costs of files are stated for it.
inline constexpr std::size_t kPageBytes = 8192;

}  // namespace contend::postgres
