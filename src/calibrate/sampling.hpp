// Timing on a host that may be busy: many short samples on pinned threads, and a quantile of them.
#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <optional>
#include <thread>
#include <vector>

#include "support/duration.hpp"

namespace contend::calibrate {

using Samples = std::vector<double>;

// `values` is not empty.
inline double quantile(Samples values, double share) {
  const auto at = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

inline double median(const Samples& values) { return quantile(values, 0.5); }
inline double lower_quartile(const Samples& values) { return quantile(values, 0.25); }

inline std::optional<double> median_if_any(const Samples& values) {
  return values.empty() ? std::nullopt : std::optional(median(values));
}

inline double now_ns() {
  return static_cast<double>(std::chrono::steady_clock::now().time_since_epoch() / 1ns);
}

// Calls `step` `steps` times, and returns the mean time of a call in ns.
template <class Step>
double time_each(int steps, Step step) {
  const double start = now_ns();
  for (int done = 0; done < steps; ++done) step();
  return (now_ns() - start) / steps;
}

// Calls `take` repeatedly until `budget` has passed, and collects the values that it returns.
Samples sample(Duration budget, const std::function<std::optional<double>()>& take);

// Threads that call `step` over and over, one on each of the CPUs, for as long as this lives.
class Companions {
 public:
  Companions(const std::vector<int>& cpus, const std::function<void()>& step);

 private:
  std::vector<std::jthread> threads_;
};

// Runs `body` on a thread that is pinned to `cpu`, so that the caller's own affinity stays as it is.
void run_on_cpu(int cpu, const std::function<void()>& body);

}  // namespace contend::calibrate
