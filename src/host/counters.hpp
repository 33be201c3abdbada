// Hardware and software counters, named by libpfm4 and counted by perf_event_open.
//
// Counters are opened, started and read from outside the tasks that they watch, so they add nothing to the
// measured code. A value that could not be measured is empty, never 0.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/host_files.hpp"
#include "support/descriptor.hpp"

namespace contend {

struct CounterEvent {
  enum class Access {
    full,
    user_only,  // perf_event_paranoid hides what happens in the kernel
    forbidden,
    never_happens,  // The user asked for user mode only, and the event happens only in the kernel.
    unsupported,
  };

  std::string name;  // as the user typed it
  Access access = Access::unsupported;
  bool software = false;
  bool on_one_kind_of_core = false;  // It is an event of one PMU, and the processor has several.

  // A perf_event_attr for each PMU that counts it. A hybrid processor has a PMU for each kind of core.
  std::vector<std::vector<std::byte>> encodings;

  bool countable() const { return access == Access::full || access == Access::user_only; }
};

// The events of `--counters=TEXT`, each tried on this host. An empty text gives the default set. An unknown
// name throws InputError, but an event that this host lacks, such as `cycles` in many guests, does not.
std::vector<CounterEvent> resolve_counters(std::string_view text);

// The perf types of the PMUs of a processor that has several kinds of core. Empty for any other processor.
std::vector<std::uint32_t> hybrid_pmus(const HostFiles& files);

// Encodes a generic hardware event once for each of `pmus`. Any other hardware event is marked as
// on_one_kind_of_core, because only one PMU can count it.
CounterEvent on_each_pmu(CounterEvent event, const std::vector<std::uint32_t>& pmus);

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

  // Adds the same task's reading from another PMU. Each counter is enabled all the time, but runs only while
  // the task is on its kind of core.
  void add_other_pmu(const CounterReading& other);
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

// The marks at which the counters of one task were started and stopped.
struct CountedSpan {
  std::int64_t start = 0;
  std::int64_t end = 0;
};

// Counts events in a set of threads or processes.
//
// The tasks' counters are started and stopped one by one, which takes seconds when hundreds of tasks compete
// with the caller for a CPU. So each task has a span of its own, and its counts are divided by the
// transactions made during that span.
//
// Each event in each task takes a file descriptor. Where even the hard limit allows too few, an evenly spread
// sample of the tasks is counted and scaled up, and the coverage says so.
class Counters {
 public:
  enum class Scope { tasks_only, with_later_children };

  // `tasks` are ids from gettid(). They must be alive now, and may end before the counts are read.
  Counters(std::vector<CounterEvent> events, const std::vector<pid_t>& tasks,
           Scope scope = Scope::tasks_only);

  // Returns the progress of the task at an index into `tasks`: the current time, or its transactions so far.
  using Mark = std::function<std::int64_t(std::size_t task)>;

  // Call each of these once.
  void start(const Mark& mark);
  void stop(const Mark& mark);

  std::map<std::string, CounterTotal> totals() const;

  // `transactions_in` returns how many transactions one task has made during its span.
  CounterMetrics metrics(const std::function<double(CountedSpan)>& transactions_in) const;

 private:
  struct CountedTask {
    std::size_t position;
    std::vector<std::list<Descriptor>> descriptors;  // for each event, on each of its PMUs
    CountedSpan span;

    void control(unsigned long request) const;
  };

  std::vector<CounterEvent> events_;
  std::size_t tasks_;
  std::list<CountedTask> counted_;
};

// Opens a stopped counter on each of the event's PMUs. If one fails, the result is empty and errno says why.
// A `task` of 0 means the calling thread.
std::list<Descriptor> open_counters(const CounterEvent& event, pid_t task, Counters::Scope scope);

}  // namespace contend
