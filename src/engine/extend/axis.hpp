// The setting of the `extend` axis, which a variant reads and the checker's scenario lowers.
#pragma once

#include "engine/common/setting.hpp"

namespace contend {

extern const Setting<Integer> kBulkPagesPerWaiter;

}  // namespace contend
