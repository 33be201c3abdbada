// The record of one run, for explaining a finding. A search keeps none: it runs the schedule again.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "machine/access.hpp"
#include "machine/checking/schedule.hpp"
#include "machine/observer.hpp"

namespace contend::checking {

struct Event {
  enum class Kind {
    load,
    store,
    swap,
    fence,
    read,
    write,
    spin,
    yield,
    sleep,
    wake,
    post,
    note,
    failure,
    end
  };

  Kind kind;
  Site site{};
  const void* address = nullptr;
  std::size_t size = 1;       // of a range
  std::uint64_t before = 0;   // the newest value
  std::uint64_t after = 0;    // what was loaded or stored; the task that was posted
  Order order = Order::full;  // as it took effect
  bool weakened = false;
  TaskId task = 0;
  const char* scope = nullptr;
  std::string text{};
};

// A task's open scopes, the locks that it holds, and the locks that it waits for.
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
};

}  // namespace contend::checking
