#include "engine/testing/micro.hpp"

namespace contend::native {
namespace {

// Nobody flushes, so whoever needs a page of the ring writes the old one to memory.
struct InsertRecord {
  Engine& engine;
  std::array<std::byte, 64 - sizeof(RecordHeader)> payload{};

  void operator()(Backend& me) const { engine.wal.insert(me, RecordType::insert, payload); }
};

const RegisterMicroBenchmark<InsertRecord> kWalBenchmark(
    {.axis = "wal", .configure = [](EngineConfig& config) { config.workloads = {{"insert-10"}}; }});

}  // namespace
}  // namespace contend::native
