#include "engine/testing/micro.hpp"

namespace contend::native {
namespace {

// Takes and releases one lock through its handle, with the bookkeeping that the engine pays for too.
template <Mode mode>
struct TakeLWLock {
  Engine& engine;
  LWLock lock = make_lwlock(engine.core, "measured");

  void operator()(Backend& me) const {
    lock.acquire(me, mode);
    lock.release(me, mode);
  }
};

const RegisterMicroBenchmark<TakeLWLock<Mode::shared>> shared({"lwlock", "/shared"});
const RegisterMicroBenchmark<TakeLWLock<Mode::exclusive>> exclusive({"lwlock", "/exclusive"});

}  // namespace
}  // namespace contend::native
