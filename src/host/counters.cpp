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

// Returns the positions of evenly spread tasks, as many as there are descriptors for.
std::vector<std::size_t> affordable_sample(std::size_t tasks, std::size_t descriptors_each) {
  const auto budget =
      static_cast<std::size_t>(std::max<std::int64_t>(0, free_descriptors() - kSpareDescriptors));
  const std::size_t size = std::min(tasks, budget / descriptors_each);
  std::vector<std::size_t> sample;
  for (std::size_t i = 0; i < size; ++i) sample.push_back((2 * i + 1) * tasks / (2 * size));
  return sample;
}

std::optional<CounterReading> read_counters(const std::list<Descriptor>& on_each_pmu) {
  CounterReading sum;
  for (const Descriptor& counter : on_each_pmu) {
    CounterReading reading;
    if (read(counter.number(), &reading, sizeof reading) != sizeof reading) return std::nullopt;
    sum.add_other_pmu(reading);
  }
  return on_each_pmu.empty() ? std::nullopt : std::optional(sum);
}

}  // namespace

std::list<Descriptor> open_counters(const CounterEvent& event, pid_t task, Counters::Scope scope) {
  std::list<Descriptor> counters;
  for (const std::vector<std::byte>& encoding : event.encodings) {
    perf_event_attr attributes{};
    std::memcpy(&attributes, encoding.data(), std::min(sizeof attributes, encoding.size()));
    attributes.size = sizeof attributes;
    attributes.disabled = 1;
    attributes.inherit = scope == Counters::Scope::with_later_children ? 1 : 0;
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    if (event.access == CounterEvent::Access::user_only)
      attributes.exclude_kernel = attributes.exclude_hv = 1;
    if (!counters.emplace_back(perf_event_open(&attributes, task, -1, -1, PERF_FLAG_FD_CLOEXEC)).is_open())
      return {};
  }
  return counters;
}

void CounterReading::add_other_pmu(const CounterReading& other) {
  value += other.value;
  time_enabled = std::max(time_enabled, other.time_enabled);
  time_running += other.time_running;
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
    : events_(std::move(events)), tasks_(tasks.size()) {
  std::size_t descriptors_each = 0;
  for (const CounterEvent& event : events_)
    descriptors_each += event.countable() ? event.encodings.size() : 0;
  if (descriptors_each == 0) return;
  for (const std::size_t position : affordable_sample(tasks.size(), descriptors_each)) {
    CountedTask& task = counted_.emplace_back(CountedTask{position});
    task.descriptors = std::vector<std::list<Descriptor>>(events_.size());
    for (std::size_t i = 0; i < events_.size(); ++i) {
      if (events_[i].countable()) task.descriptors[i] = open_counters(events_[i], tasks[position], scope);
    }
  }
}

void Counters::CountedTask::control(unsigned long request) const {
  for (const std::list<Descriptor>& of_event : descriptors) {
    for (const Descriptor& counter : of_event) ioctl(counter.number(), request, 0);
  }
}

void Counters::start(const Mark& mark) {
  for (CountedTask& task : counted_) {
    task.control(PERF_EVENT_IOC_ENABLE);
    task.span.start = mark(task.position);
  }
}

void Counters::stop(const Mark& mark) {
  for (CountedTask& task : counted_) {
    task.control(PERF_EVENT_IOC_DISABLE);
    task.span.end = mark(task.position);
  }
}

std::map<std::string, CounterTotal> Counters::totals() const {
  std::map<std::string, CounterTotal> totals;
  for (std::size_t i = 0; i < events_.size(); ++i) {
    std::vector<CounterReading> readings;
    for (const CountedTask& task : counted_) {
      if (const auto reading = read_counters(task.descriptors[i])) readings.push_back(*reading);
    }
    totals[events_[i].name] = scale_readings(readings, tasks_);
  }
  return totals;
}

CounterMetrics Counters::metrics(const std::function<double(CountedSpan)>& transactions_in) const {
  // The totals are scaled up from the sample to all tasks, so the transactions are too.
  double transactions = 0;
  for (const CountedTask& task : counted_)
    transactions +=
        transactions_in(task.span) * static_cast<double>(tasks_) / static_cast<double>(counted_.size());
  CounterMetrics metrics;
  for (const auto& [name, total] : totals()) {
    std::optional<double>& metric = metrics.per_transaction[name];
    if (total.value && transactions > 0) metric = *total.value / transactions;
    metrics.coverage[name] = total.coverage;
  }
  return metrics;
}

}  // namespace contend
