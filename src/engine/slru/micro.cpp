#include "engine/testing/micro.hpp"

namespace contend::native {
namespace {

// 30 pages of pg_subtrans, which fit in every variant's cache.
constexpr std::uint32_t kXids = 60000;

// Looks up the parent of a random XID, as a reader with an overflowed snapshot does.
struct LookUpParent {
  Engine& engine;

  void operator()(Backend& me) const {
    const Xid oldest = engine.core.config.first_xid;
    engine.procs.topmost(
        me, Xid{number_of(oldest) + static_cast<std::uint32_t>(machine::random().below(kXids))}, oldest);
  }
};

const RegisterMicroBenchmark<LookUpParent> kSlruBenchmark({.axis = "slru",
                                                           .configure = [](EngineConfig& config) {
                                                             config.long_transaction = kXids;
                                                             config.parent_slots = 32;
                                                           }});

}  // namespace
}  // namespace contend::native
