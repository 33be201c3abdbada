#include "engine/testing/micro.hpp"

namespace contend::native {
namespace {

// Takes a snapshot beside 100 idle connections. Nobody has an XID, so its list stays empty.
struct TakeSnapshot {
  struct Own {
    Snapshot snapshot{nullptr};
  };

  Engine& engine;
  PerBackend<Own> own{engine.core};

  void operator()(Backend& me) const {
    engine.procs.take_snapshot(me, own[me].snapshot);
    engine.procs.release_snapshot(me);
  }
};

const RegisterMicroBenchmark<TakeSnapshot> kSnapshotBenchmark(
    {.axis = "snapshot", .configure = [](EngineConfig& config) { config.idle = 100; }});

}  // namespace
}  // namespace contend::native
