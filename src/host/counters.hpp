// Hardware and software counters, named by libpfm4 and counted by perf_event_open.
//
// Counters are opened, started and read from outside the tasks that they watch, so they add nothing to the
// measured code. A value that could not be measured is empty, never 0.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/descriptor.hpp"

namespace contend {

struct CounterEvent {
  enum class Access {
    full,
    user_only,  // perf_event_paranoid hides what happens in the kernel
    forbidden,
    unsupported,
  };

  std::string name;  // as the user typed it
  Access access = Access::unsupported;
  bool software = false;
  std::vector<std::byte> attributes;  // a perf_event_attr

  bool countable() const { return access == Access::full || access == Access::user_only; }
};

// The events of `--counters=TEXT`, each tried on this host. An empty text gives the default set. An unknown
// name throws InputError, but an event that this host lacks, such as `cycles` in many guests, does not.
std::vector<CounterEvent> resolve_counters(std::string_view text);

// One line that says which events cannot be fully counted here, why, and the remedy. Empty if all can be.
std::string explain_missing_counters(const std::vector<CounterEvent>& events);

struct OfferedCounter {
  std::string name;
  std::string source;  // "software", "hardware", or libpfm4's name for the processor's own events
  std::string description;
  bool by_default = false;
};

// The events that this user can count on this host.
std::vector<OfferedCounter> offered_counters();

// The kernel's reading of one event in one task. The times advance only while the task is on a CPU.
struct CounterReading {
  std::uint64_t value = 0;
  std::uint64_t time_enabled = 0;
  std::uint64_t time_running = 0;
};

struct CounterTotal {
  std::optional<double> value;
  std::optional<double> coverage;  // the share of the tasks' time that was really counted
};

// Estimates the total of `tasks` tasks from the readings of some or all of them.
CounterTotal scale_readings(const std::vector<CounterReading>& readings, std::size_t tasks);

// The shape of Details::counters and Details::counter_coverage.
struct CounterMetrics {
  std::map<std::string, std::optional<double>> per_transaction;
  std::map<std::string, std::optional<double>> coverage;
};

// Counts events in a set of threads or processes.
//
// Each event in each task takes a file descriptor. Where even the hard limit allows too few, an evenly spread
// sample of the tasks is counted and scaled up, and the coverage says so.
class Counters {
 public:
  enum class Scope { tasks_only, with_later_children };

  // `tasks` are ids from gettid(). They must be alive now, and may end before the counts are read.
  Counters(std::vector<CounterEvent> events, const std::vector<pid_t>& tasks,
           Scope scope = Scope::tasks_only);

  // Counts add up over several windows.
  void start();
  void stop();

  std::map<std::string, CounterTotal> totals() const;
  CounterMetrics metrics(std::uint64_t transactions) const;

 private:
  void control(unsigned long request);

  std::vector<CounterEvent> events_;
  std::size_t tasks_;
  std::vector<std::list<Descriptor>> descriptors_;  // for each event
};

// Opens a stopped counter: its descriptor, or -1 with errno set. Task 0 is the caller.
int open_counter(const CounterEvent& event, pid_t task, Counters::Scope scope);

}  // namespace contend
