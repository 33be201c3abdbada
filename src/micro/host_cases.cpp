// Times a cache line transfer between two cores: a quick check that the host still matches its calibration.
#include <algorithm>
#include <atomic>
#include <thread>

#include "micro/bench.hpp"

namespace contend::native::micro {
namespace {

// Each iteration is one transfer, so a round trip of the cache line counts as two.
void pass_line(benchmark::State& state, int our_cpu, int other_cpu) {
  alignas(2 * kLineSize) std::atomic<bool> is_theirs{false};
  const auto hand_over = [&](bool from) { return is_theirs.compare_exchange_strong(from, !from); };
  const std::jthread other([&](const std::stop_token& stop) {
    pin_thread(other_cpu);
    while (!stop.stop_requested()) hand_over(true);
  });
  std::jthread([&] {
    pin_thread(our_cpu);
    while (state.KeepRunningBatch(2)) {
      while (!hand_over(false)) {
      }
    }
  }).join();
}

}  // namespace

void add_host_cases() {
  const std::vector<HostCpu>& cpus = the_host().cpus();
  const auto other = std::ranges::find_if(cpus, [&](const HostCpu& cpu) { return cpu.core != cpus[0].core; });
  if (other == cpus.end()) return;
  benchmark::RegisterBenchmark("host/line-transfer", pass_line, cpus[0].number, other->number);
}

}  // namespace contend::native::micro
