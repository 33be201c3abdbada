// Finds out who held a lock while others waited for it.
//
// Tasks run ahead of each other, so holds and waits are not heard of in the order of time. They are therefore
// logged, and laid side by side after the run.
#pragma once

#include "postgres/profiled/lock_tracker.hpp"
#include "profiler/profile.hpp"

namespace contend::postgres {

class HoldLog {
 public:
  // Each is about one stretch of time. `activity` is what the holder did in it, and is compared by address.
  void add_hold(LockTracker::Hold& hold, const char* activity, Duration from, Duration to);
  void add_wait(LockRef lock, Duration from, Duration to);

  // The holders of each lock name, the largest part first. Several that share a lock divide its waiters'
  // time.
  std::map<std::string, std::vector<profiler::Holder>> holders() const;

  void clear() { spans_.clear(); }

 private:
  struct Span {
    LockRef lock;
    Duration from;
    Duration to;
    const char* activity = nullptr;  // null for a wait
    const Stack* taken_in = nullptr;
    bool is_shared = false;
  };

  // The start of a very long run stands for the whole.
  bool is_full() const { return spans_.size() >= 2'000'000; }

  std::vector<Span> spans_;
};

}  // namespace contend::postgres
