// Every point and every row of a table repeats a name, so one long name would multiply a result's size.
#pragma once

#include <fmt/format.h>

#include <string_view>

#include "support/errors.hpp"
#include "support/text.hpp"

namespace contend {

constexpr std::size_t kMaxNameBytes = 256;

// Throws InputError if the name of a column or a metric is too long. `source` says where it comes from.
inline void check_name_length(std::string_view name, std::string_view source) {
  if (name.size() <= kMaxNameBytes) return;
  throw InputError(fmt::format("{}: the name '{}' has {} bytes, and the limit is {}; shorten it", source,
                               abbreviate(name), name.size(), kMaxNameBytes));
}

}  // namespace contend
