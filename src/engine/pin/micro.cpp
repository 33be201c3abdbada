#include "engine/testing/micro.hpp"

namespace contend::native {
namespace {

// Every thread pins and unpins the same buffer.
struct PinBuffer {
  Engine& engine;

  void operator()(Backend& me) const {
    engine.pool.buffers().pin(me, BufferId{});
    engine.pool.buffers().unpin(me, BufferId{});
  }
};

const RegisterMicroBenchmark<PinBuffer> kPinBenchmark({"pin"});

}  // namespace
}  // namespace contend::native
