// A machine as seen from outside: whoever runs an engine spawns its tasks here and lets time pass.
// What the tasks themselves see is machine.hpp.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "machine/arena.hpp"
#include "machine/observer.hpp"
#include "support/duration.hpp"

namespace contend {

// Tasks are numbered from 0 in the order of spawning.
using TaskId = std::int32_t;

class Machine {
 public:
  enum class State {
    running,
    finished,  // every task has returned
    stuck,     // no task can ever run again; the native machine cannot tell
    failed,    // a task has called machine::fail
  };

  virtual ~Machine() = default;

  virtual Arena& arena() = 0;

  // Memory outside the arena that may keep its contents from one run to the next.
  virtual std::byte* lasting_memory(std::size_t size) { return arena().allocate_private(size); }

  // Before the first run_for, which starts all tasks together. Tasks with the same `client` work for one
  // client, and start on or are pinned to the same CPU.
  virtual TaskId spawn(std::function<void()> body, int client, Observer* observer) = 0;

  // Returns early unless the state is `running`.
  virtual State run_for(Duration duration) = 0;

  // On the clock of machine::now.
  virtual Duration now() const = 0;

  // Makes machine::rest return false, now and from now on.
  virtual void end_rests() = 0;

  // Ends the tasks that are left, wherever they are. Afterwards their memory may be read.
  virtual void halt() = 0;

  // The message of machine::fail.
  virtual std::string failure() const = 0;

  // Running totals of the events that this machine can count exactly.
  virtual std::map<std::string, std::uint64_t> event_counts() const;
};

// A value that passes between tasks and whoever runs them. It is the harness's, not the engine's, so no
// machine charges for it or searches its schedules, and it orders nothing.
template <class T>
class Gauge {
 public:
  T get() const { return value_.load(std::memory_order_relaxed); }
  void set(T value) { value_.store(value, std::memory_order_relaxed); }

 private:
  std::atomic<T> value_{};
};

}  // namespace contend
