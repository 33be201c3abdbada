// The setting of the hash tables that is read outside axis.cpp.
#pragma once

#include "engine/common/setting.hpp"

namespace contend {

extern const Setting<Integer> kHashSpareEntries;

}  // namespace contend
