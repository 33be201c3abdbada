// The record of one run, for explaining a finding. A search keeps none: it runs the schedule again.
#pragma once

#include <functional>

#include "machine/checking/memory_model.hpp"
#include "machine/observer.hpp"

namespace contend::checking {

struct Event {
  enum class Kind {
    load,
    store,
    modify,
    failed_cas,
    read,
    write,
    allocate,
    fence,
    spin,
    yield,
    free,
    sleep,
    wake,  // the task wakes others
    other,
    note,  // it says what the task begins to do
    failure,
    end
  };

  enum class Mark {
    none,
    stale,      // it read an older store than the newest
    reordered,  // it did so, and thereby made that store the newest
    spurious,   // a weak CAS failed, or a sleeper woke, for no reason
    timeout,
  };

  Kind kind;
  MemoryAccess access{};
  TaskId task = 0;
  const char* scope = nullptr;
  std::string text{};  // what happened, or an atomic operation's memory order
  Mark mark = Mark::none;
  Word newest = 0;
  Word seen = 0;
  Word stored = 0;
  const void* caller = nullptr;  // the code whose line is shown

  bool is_atomic() const { return kind <= Kind::failed_cas; }
  bool is_plain() const { return kind == Kind::read || kind == Kind::write; }
  bool writes() const { return kind == Kind::store || kind == Kind::modify || kind == Kind::write; }
  bool changes() const { return is_atomic() && writes() && stored != seen; }
};

// The scopes that a task of the engine has open, the locks that it holds, and the locks that it waits for.
class TaskTrace final : public Observer {
 public:
  void scope_entered(const char* name) override { scopes.push_back(name); }
  void scope_left() override { scopes.pop_back(); }
  void lock_acquired(LockRef lock) override { held.push_back(lock); }
  void wait_began(Wait /*wait*/, LockRef lock) override { awaited.push_back(lock); }
  void wait_ended() override { awaited.pop_back(); }

  // Searches from the end, because a lock and the bit that guards its queue share an address.
  void lock_released(LockRef lock) override {
    const auto found = std::find(held.rbegin(), held.rend(), lock);
    if (found != held.rend()) held.erase(std::next(found).base());
  }

  std::vector<const char*> scopes;
  std::vector<LockRef> held;
  std::vector<LockRef> awaited;
};

struct Trace {
  std::vector<Event> events;
  std::array<TaskTrace, kMaxTasks> tasks;
  // If set, the running task asks it for the user's code that has led to an access inside a library.
  std::function<const void*(const void* code)> find_caller;
};

}  // namespace contend::checking
