// The groups of figures in Details, for code that treats them all alike.
#pragma once

#include <array>
#include <string_view>

#include "result/result.hpp"

namespace contend {

struct DetailGroup {
  std::string_view name;  // its key in the document
  Figures Details::*figures;
};

constexpr std::array<DetailGroup, 5> kDetailGroups{{{"latency_ms", &Details::latency_ms},
                                                    {"per_transaction", &Details::per_transaction},
                                                    {"statistics", &Details::statistics},
                                                    {"counters", &Details::counters},
                                                    {"counter_coverage", &Details::counter_coverage}}};

}  // namespace contend
