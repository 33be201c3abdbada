// Infers from a subject's atomic accesses when it holds a lock, and tells the profiler.
//
//  1. A lock is a word that some client has spun or slept on, or another word of the same name.
//  2. A read-modify-write that changes the word may have taken the lock. So may a load, as in a ticket lock.
//  3. The hold begins when the client goes on to anything else, unless it waits on the word first.
//  4. The hold ends with a store to the word, or with a read-modify-write that looks like a release.
//
// Step 2 also fits a mere look at a lock, and a counter that is changed by CAS. So a hold is reported only if
// an earlier one that began at the same instruction came to step 4.
#pragma once

#include <set>
#include <vector>

#include "instrument/runtime.hpp"
#include "machine/observer.hpp"

namespace contend::instrument {

// Every call is about the running task, which must have an observer.
class HoldTracker {
 public:
  // A completed atomic access. A failed CAS does not count.
  struct Use {
    enum class Kind { load, store, exchange, arithmetic };

    Kind kind;
    std::memory_order order;
    Word before;
    Word after;
  };

  explicit HoldTracker(int tasks) : tasks_(tasks) {}

  bool knows_locks() const { return !lock_names_.empty(); }

  void note_wait(LockRef word);
  void note_atomic(LockRef word, CodeAddress code, const Use& use);

  // Comes before any access, and with null before work or a sleep.
  void note_progress(const void* address);

  void end_operation();

 private:
  struct Hold {
    LockRef lock;
    CodeAddress code;
    Use taken_by;
    const void* queue;  // the word that the task had modified last, such as the tail of an MCS lock
    bool has_begun = false;
    bool is_reported = false;

    bool is_by_load() const { return taken_by.kind == Use::Kind::load; }
    bool is_released_by(const Use& use) const;
  };

  struct TaskState {
    std::vector<Hold> holds;
    const void* last_modified = nullptr;
  };

  TaskState& own();
  Hold* find(LockRef word, const Use& use);
  void drop(const Hold& hold);

  std::vector<TaskState> tasks_;
  std::set<const char*> lock_names_;
  std::set<CodeAddress> acquiring_code_;
};

}  // namespace contend::instrument
