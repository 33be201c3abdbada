// Audits run at rest, outside any task, and report by throwing a Finding.
#pragma once

#include <fmt/format.h>

#include "support/errors.hpp"

namespace contend {

template <class... Arguments>
void audit_that(bool holds, fmt::format_string<const Arguments&...> otherwise,
                const Arguments&... arguments) {
  if (!holds) throw Finding(fmt::vformat(otherwise, fmt::make_format_args(arguments...)));
}

}  // namespace contend
