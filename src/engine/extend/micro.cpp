#include "engine/testing/micro.hpp"

namespace contend::native {
namespace {

// Each call gets another page for an inserter that says its last one is full. No row is added, so every
// victim is clean.
struct GetPage {
  struct Target {
    std::uint32_t block = ~0U;
  };

  Engine& engine;
  RelationId table = engine.schema.append_tables().front().heap;
  PerBackend<Target> targets{engine.core};

  void operator()(Backend& me) const {
    targets[me].block = engine.extender.next_target(me, table, targets[me].block).block();
  }
};

const RegisterMicroBenchmark<GetPage> kExtendBenchmark(
    {.axis = "extend", .configure = [](EngineConfig& config) { config.workloads = {{"insert-10"}}; }});

}  // namespace
}  // namespace contend::native
