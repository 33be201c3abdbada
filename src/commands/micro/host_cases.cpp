// The host itself, quickly enough to tell whether it has changed since it was calibrated.
#include <algorithm>
#include <atomic>
#include <thread>

#include "commands/micro/bench.hpp"

namespace contend::native::micro {
namespace {

// An iteration is one way: the line goes to the other core in the odd ones, and comes back in the even ones.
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
