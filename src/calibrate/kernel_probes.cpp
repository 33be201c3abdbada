// Measures the costs of the scheduler. The simulator charges a hand-off between threads as a sum of parts
// that cannot be timed alone, so each probe times a whole operation and subtracts the parts already measured.
#include <sched.h>

#include <cmath>
#include <numeric>

#include "calibrate/probes.hpp"
#include "calibrate/sampling.hpp"
#include "machine/native/futex.hpp"
#include "machine/native/work.hpp"

namespace contend::calibrate {
namespace {

// A thread that waits on `call`, records when it woke, and posts `answer`.
class Sleeper {
 public:
  explicit Sleeper(int cpu) : thread_({cpu}, [this] { serve(); }) {}
  Sleeper(const Sleeper&) = delete;
  Sleeper& operator=(const Sleeper&) = delete;
  ~Sleeper() {
    closed_ = true;
    call.post();
  }

  native::Semaphore call;
  native::Semaphore answer;
  std::atomic<double> woke_at{0};

 private:
  void serve() {
    if (closed_) return;
    call.wait();
    woke_at = now_ns();
    answer.post();
  }

  std::atomic<bool> closed_{false};
  Companions thread_;
};

// Returns the time of a yield that hands the CPU to another thread.
std::optional<double> switching_yield_ns(int cpu) {
  constexpr int kYields = 4;
  std::atomic<int> turns{0};
  const Companions partner({cpu}, [&] {
    ++turns;
    sched_yield();
  });
  return median_if_any(sample(400ms, [&]() -> std::optional<double> {
    const int before = turns;
    const double each = time_each(kYields, sched_yield);
    return turns - before == kYields ? std::optional(each / 2) : std::nullopt;
  }));
}

// Returns the time of one semaphore post, one wait and one context switch.
double handoff_on_one_cpu_ns(int cpu) {
  Sleeper sleeper(cpu);
  const auto round_trip = [&] {
    sleeper.call.post();
    sleeper.answer.wait();
  };
  return median(sample(400ms, [&] { return time_each(4, round_trip) / 2; }));
}

void probe_wake_up(int other, Draft& draft) {
  Sleeper sleeper(other);
  Samples posts;
  const auto wake_up_after = [&](double idle_us) {
    return median(sample(400ms, [&] {
      native::compute_for(Duration(std::llround(1000 * idle_us)));
      const double start = now_ns();
      sleeper.call.post();
      posts.push_back(now_ns() - start);
      sleeper.answer.wait();
      return sleeper.woke_at - start;
    }));
  };
  const double call = draft.profile.parameters.semaphore_call_ns;
  const double deep = wake_up_after(3 * draft.profile.parameters.shallow_idle_us);
  posts.clear();
  const double shallow = wake_up_after(draft.profile.parameters.shallow_idle_us);
  draft.measure("wake_up_ns", shallow - call,
                "from a post until the sleeper runs on another core, less the call");
  draft.measure("deep_wake_up_ns", std::max(0.0, deep - shallow),
                "how much longer that takes after three times shallow_idle_us");
  draft.measure("interrupt_ns", median(posts) - call, "a post to a sleeper on another core, less the call");
}

// Returns how often the kernel moves a woken thread to the idle CPU `other`. The thread last ran on `cpu`,
// where the caller stays busy, and both do the same amount of work.
double idle_search_chance(int cpu, int other) {
  constexpr Duration kBusy = 100us;
  native::Semaphore call;
  std::atomic<bool> ready{false};
  std::atomic<int> woke_on{-1};
  const std::jthread sleeper([&](const std::stop_token& stop) {
    const std::stop_callback last_call(stop, [&] { call.post(); });
    while (!stop.stop_requested()) {
      native::pin_thread(cpu);
      native::allow_cpus({cpu, other});
      ready = true;
      call.wait();
      woke_on = sched_getcpu();
      native::compute_for(kBusy);
    }
  });
  const Samples found = sample(1s, [&] {
    while (!ready.exchange(false)) sched_yield();
    native::compute_for(kBusy);
    sched_yield();  // for the sleeper to fall asleep
    woke_on = -1;
    call.post();
    native::compute_for(kBusy);
    return woke_on == other ? 1.0 : 0.0;
  });
  return std::reduce(found.begin(), found.end()) / static_cast<double>(found.size());
}

// Returns how long the caller runs before it is preempted by another busy thread on the same CPU.
std::optional<double> time_slice_us(int cpu) {
  std::atomic<std::uint64_t> rival_steps{0};
  const Companions rival({cpu}, [&] { ++rival_steps; });
  return median_if_any(sample(500ms, [&] {
    const std::uint64_t before = rival_steps;
    const double start = now_ns();
    double last = start;
    for (double now = start; rival_steps == before && now - start < 1e9; now = now_ns()) last = now;
    return (last - start) / 1000;
  }));
}

}  // namespace

void probe_kernel(const HostCpus& cpus, Draft& draft) {
  const HostCpu& first = cpus.front();
  const MachineParameters& parameters = draft.profile.parameters;
  native::calibrate_work();
  run_on_cpu(first.number, [&] {
    const double yield = lower_quartile(sample(300ms, [] { return time_each(4, sched_yield); }));
    draft.measure("socket_call_ns", yield, "a yield with nobody waiting");
    std::optional<double> switching = switching_yield_ns(first.number);
    if (switching) *switching -= yield;
    draft.measure("context_switch_ns", switching, "a yield to another thread, less the call");
    draft.measure("semaphore_call_ns",
                  (handoff_on_one_cpu_ns(first.number) - parameters.context_switch_ns) / 2,
                  "half of a hand-off by futex on one CPU, less the switch");
    draft.measure("time_slice_us", time_slice_us(first.number), "two busy threads on one CPU");
    const auto other = std::ranges::find_if(cpus, [&](const auto& cpu) { return cpu.core != first.core; });
    if (other == cpus.end()) return;
    probe_wake_up(other->number, draft);
    draft.measure("idle_search_chance", idle_search_chance(first.number, other->number),
                  "how often a thread that is woken on a busy CPU starts on an idle one");
  });
}

}  // namespace contend::calibrate
