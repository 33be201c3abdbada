// Measures the overhead that a sweep's loop and the profiler add to a transaction.
#include <algorithm>
#include <vector>

#include "engine/run/tally.hpp"
#include "micro/bench.hpp"
#include "profiler/recorder.hpp"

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

class Transactions {
 public:
  Transactions(Bench& bench, Backend& me)
      : workload_(bench.mix.draw(machine::random())),
        xids_(bench.config.procs()),
        changes_(bench.mix.schema().relations() + 1),
        session_(bench.engine, me, xids_.data(), changes_.data()) {}

  void run_one() { workload_.run_transaction(session_); }

 private:
  const Workload& workload_;
  std::vector<Xid> xids_;
  std::vector<Session::Changes> changes_;
  Session session_;
};

struct BareTransaction {
  Bench& bench;

  void run(benchmark::State& state, Backend& me) const {
    Transactions transactions(bench, me);
    for (auto iteration : state) transactions.run_one();
  }
};

// An overhead of a few percent is smaller than the drift between two cases. So each iteration times one batch
// of transactions without the profiler and one with it, and the counter `ratio` is the median ratio.
struct ProfilerCost {
  Bench& bench;

  void run(benchmark::State& state, Backend& me) const {
    profiler::Recording recording;
    recording.sample_natively(bench.machine, bench.config);
    recording.window.open(machine::now());
    profiler::LockTimes times;
    profiler::Recorder recorder(recording, times, me.number, 0);
    Transactions transactions(bench, me);
    std::vector<double> ratios;
    for (auto iteration : state) {
      const double plain = time_of_each(transactions, nullptr);
      ratios.push_back(time_of_each(transactions, &recorder) / plain);
    }
    std::sort(ratios.begin(), ratios.end());
    state.counters["ratio"] = {ratios[ratios.size() / 2], benchmark::Counter::kAvgThreads};
  }

  static double time_of_each(Transactions& transactions, Observer* observer) {
    machine::port::task_observer = observer;
    const Duration start = machine::now();
    Duration spent{};
    int count = 0;
    for (; spent < 500us; spent = machine::now() - start, ++count) transactions.run_one();
    machine::port::task_observer = nullptr;
    return to_seconds(spent) / count;
  }
};

}  // namespace

void add_harness_cases() {
  EngineConfig config = bare_config();
  config.buffers = 4096;  // holds every table
  add_case<HarnessLoop>("harness/loop", config);
  add_case<BareTransaction>("harness/select-only", config);

  config.work = kRoundTripWork;
  config.costs = {};
  for (const WorkloadInfo& workload : workloads()) {
    config.workloads = {{workload.name}};
    add_case<ProfilerCost>("profiler/" + workload.name, config);
  }
}

}  // namespace contend::native::micro
