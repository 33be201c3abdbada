#include "calibrate/sampling.hpp"

#include <fmt/format.h>

#include <future>

#include "machine/native/host.hpp"
#include "support/errors.hpp"

namespace contend::calibrate {

Samples sample(Duration budget, const std::function<std::optional<double>()>& take) {
  Samples samples;
  const auto end = std::chrono::steady_clock::now() + budget;
  do {
    if (const std::optional<double> value = take()) samples.push_back(*value);
  } while (std::chrono::steady_clock::now() < end);
  return samples;
}

Companions::Companions(const std::vector<int>& cpus, const std::function<void()>& step) {
  for (const int cpu : cpus) {
    std::promise<void> pinned;
    const std::future<void> ready = pinned.get_future();
    threads_.emplace_back([cpu, step, pinned = std::move(pinned)](const std::stop_token& stop) mutable {
      native::pin_thread(cpu);
      pinned.set_value();
      while (!stop.stop_requested()) step();
    });
    ready.wait();
  }
}

void run_on_cpu(int cpu, const std::function<void()>& body) {
  std::async(std::launch::async, [&] {
    if (!native::pin_thread(cpu))
      throw HostError(
          fmt::format("this host refuses to pin a thread to CPU {}; use --from-csv, or edit a profile", cpu));
    body();
  }).get();
}

}  // namespace contend::calibrate
