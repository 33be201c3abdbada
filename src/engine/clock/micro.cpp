#include "engine/testing/micro.hpp"

namespace contend::native {
namespace {

// Nobody uses the buffers, so after a few laps each tick finds a victim.
struct TakeVictim {
  Engine& engine;

  void operator()(Backend& me) const { engine.pool.buffers().unpin(me, engine.pool.clean_victim(me).buffer); }
};

const RegisterMicroBenchmark<TakeVictim> kClockBenchmark({"clock"});

}  // namespace
}  // namespace contend::native
