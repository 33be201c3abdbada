// What a sweep's loop adds to each transaction, beside the shortest transaction there is.
#include <vector>

#include "engine/run/tally.hpp"
#include "micro/bench.hpp"

namespace contend::native::micro {
namespace {

struct HarnessLoop {
  Bench& bench;

  void run(benchmark::State& state, Backend& me) const {
    Histogram latency;
    ClientTally tally{.latency = &latency, .start = machine::now()};
    Gauge<Phase> phase;
    phase.set(Phase::measuring);
    Random& random = machine::random();
    for (auto iteration : state) {
      benchmark::DoNotOptimize(&bench.mix.draw(random));
      tally.end_transaction(phase, me.counts);
      benchmark::DoNotOptimize(&tally);
    }
  }
};

struct BareTransaction {
  Bench& bench;

  void run(benchmark::State& state, Backend& me) const {
    std::vector<Xid> xids(bench.config.procs());
    std::vector<Session::Changes> changes(bench.mix.schema().relations() + 1);
    Session session(bench.engine, me, xids.data(), changes.data());
    const Workload& workload = bench.mix.draw(machine::random());
    for (auto iteration : state) workload.run_transaction(session);
  }
};

}  // namespace

void add_harness_cases() {
  EngineConfig in_memory = bare_config();
  in_memory.buffers = 4096;
  add_case<HarnessLoop>("harness/loop", bare_config());
  add_case<BareTransaction>("harness/select-only", in_memory);
}

}  // namespace contend::native::micro
