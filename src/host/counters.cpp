// Opening, reading and scaling counters. Their names are in counters_events.cpp.
#include "host/counters.hpp"

#include <perfmon/perf_event.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "host/host.hpp"

namespace contend {
namespace {

// The file descriptors that are left free for the rest of the program.
constexpr std::int64_t kSpareDescriptors = 64;

std::vector<pid_t> affordable_sample(const std::vector<pid_t>& tasks, std::size_t events) {
  const auto budget =
      static_cast<std::size_t>(std::max<std::int64_t>(0, free_descriptors() - kSpareDescriptors));
  const std::size_t size = std::min(tasks.size(), budget / std::max<std::size_t>(events, 1));
  std::vector<pid_t> sample;
  for (std::size_t i = 0; i < size; ++i) sample.push_back(tasks[(2 * i + 1) * tasks.size() / (2 * size)]);
  return sample;
}

}  // namespace

int open_counter(const CounterEvent& event, pid_t task, Counters::Scope scope) {
  perf_event_attr attributes{};
  std::memcpy(&attributes, event.attributes.data(), std::min(sizeof attributes, event.attributes.size()));
  attributes.size = sizeof attributes;
  attributes.disabled = 1;
  attributes.inherit = scope == Counters::Scope::with_later_children ? 1 : 0;
  attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  if (event.access == CounterEvent::Access::user_only) attributes.exclude_kernel = attributes.exclude_hv = 1;
  return perf_event_open(&attributes, task, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

CounterTotal scale_readings(const std::vector<CounterReading>& readings, std::size_t tasks) {
  if (readings.empty()) return {};
  double estimate = 0;
  double estimated_time = 0;
  double enabled = 0;
  double running = 0;
  for (const CounterReading& reading : readings) {
    const auto own_enabled = static_cast<double>(reading.time_enabled);
    const auto own_running = static_cast<double>(reading.time_running);
    enabled += own_enabled;
    running += own_running;
    if (reading.time_running == 0) continue;
    estimate += static_cast<double>(reading.value) * (own_enabled / own_running);
    estimated_time += own_enabled;
  }
  if (estimated_time == 0) return {std::nullopt, 0.0};
  // A task that ran but never got the counter is assumed to behave like those that did.
  const double sampled = static_cast<double>(readings.size()) / static_cast<double>(tasks);
  return {estimate * (enabled / estimated_time) / sampled, std::min(1.0, running / enabled) * sampled};
}

Counters::Counters(std::vector<CounterEvent> events, const std::vector<pid_t>& tasks, Scope scope)
    : events_(std::move(events)), tasks_(tasks.size()), descriptors_(events_.size()) {
  const auto countable = std::ranges::count_if(events_, &CounterEvent::countable);
  if (countable == 0) return;
  for (const pid_t task : affordable_sample(tasks, static_cast<std::size_t>(countable))) {
    for (std::size_t i = 0; i < events_.size(); ++i) {
      const int descriptor = events_[i].countable() ? open_counter(events_[i], task, scope) : -1;
      if (descriptor >= 0) descriptors_[i].emplace_back(descriptor);
    }
  }
}

// Starting and stopping in the same order gives every counter a window of the same length.
void Counters::control(unsigned long request) {
  for (const std::list<Descriptor>& of_event : descriptors_) {
    for (const Descriptor& counter : of_event) ioctl(counter.number(), request, 0);
  }
}

void Counters::start() { control(PERF_EVENT_IOC_ENABLE); }

void Counters::stop() { control(PERF_EVENT_IOC_DISABLE); }

std::map<std::string, CounterTotal> Counters::totals() const {
  std::map<std::string, CounterTotal> totals;
  for (std::size_t i = 0; i < events_.size(); ++i) {
    std::vector<CounterReading> readings;
    for (const Descriptor& counter : descriptors_[i]) {
      CounterReading reading;
      if (read(counter.number(), &reading, sizeof reading) == sizeof reading) readings.push_back(reading);
    }
    totals[events_[i].name] = scale_readings(readings, tasks_);
  }
  return totals;
}

CounterMetrics Counters::metrics(std::uint64_t transactions) const {
  CounterMetrics metrics;
  for (const auto& [name, total] : totals()) {
    std::optional<double>& metric = metrics.per_transaction[name];
    if (total.value && transactions > 0) metric = *total.value / static_cast<double>(transactions);
    metrics.coverage[name] = total.coverage;
  }
  return metrics;
}

}  // namespace contend
