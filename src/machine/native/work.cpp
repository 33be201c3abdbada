#include "machine/native/work.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <mutex>

namespace contend::native {
namespace {

constexpr int kStepShift = 16;
std::uint64_t steps_per_ns = 0;  // shifted left by kStepShift

// A chain of dependent instructions: its speed does not depend on where the loop lies in memory.
[[gnu::noinline]] void compute_steps(std::uint64_t steps) {
  std::uint64_t value = steps;
  for (std::uint64_t step = 0; step < steps; ++step) {
    value = value * 0x9E3779B97F4A7C15U + step;
    asm volatile("" : "+r"(value));
  }
}

}  // namespace

void calibrate_work() {
  static std::once_flag once;
  std::call_once(once, [] {
    constexpr std::uint64_t kSteps = 50000;
    std::array<Duration, 200> times{};
    for (Duration& time : times) {
      const auto start = std::chrono::steady_clock::now();
      compute_steps(kSteps);
      time = std::chrono::steady_clock::now() - start;
    }
    // The lower quartile: samples that were interrupted are slow, and a burst of turbo is brief.
    std::sort(times.begin(), times.end());
    steps_per_ns = (kSteps << kStepShift) / static_cast<std::uint64_t>(times[times.size() / 4].count() + 1);
  });
}

void compute_for(Duration duration) {
  compute_steps(static_cast<std::uint64_t>(duration.count()) * steps_per_ns >> kStepShift);
}

}  // namespace contend::native
