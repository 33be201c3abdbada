// The toy axis `tally`: how backends count their statements.
#pragma once

#include "engine/engine.hpp"

namespace contend::ON_MACHINE {

class TallyVariant : public Extension {
 public:
  static constexpr const char* kAxis = "tally";

 protected:
  struct Counter {
    Atomic<std::uint64_t> statements{"statements"};
  };
};

}  // namespace contend::ON_MACHINE
