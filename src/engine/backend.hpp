// A connection's shared record, a backend's private state, and what every part of the engine is built on.
#pragma once

#include <array>
#include <memory>
#include <utility>

#include "engine/common/config.hpp"
#include "engine/common/counts.hpp"
#include "engine/registry.hpp"
#include "machine/waiting/waiter.hpp"

namespace contend::ON_MACHINE {

class LWLockVariant;

// Only the content lock of PostgreSQL 19 has `share_exclusive`, which admits readers and nobody else.
enum class Mode : std::uint8_t { shared, exclusive, until_free, share_exclusive };
enum class QueueState : std::uint8_t { idle, queued, picked };

// PostgreSQL's PGPROC. Idle connections have one too.
struct alignas(kLineSize) Proc {
  // In an LWLock's queue.
  Atomic<QueueState> queue_state{"lwWaiting"};
  Plain<Mode> wanted_mode{"lwWaitMode"};
  Plain<ProcNo> queue_next{"lwWaitLink.next", kNoProc};
  Plain<ProcNo> queue_previous{"lwWaitLink.prev", kNoProc};

  // In a list of backends that sleep on anything other than an LWLock; see sleepers.hpp.
  Atomic<bool> asleep{"asleep"};
  Atomic<ProcNo> next_sleeper{"nextSleeper", kNoProc};

  // The request of a sleeping backend, which its waker carries out.
  Plain<Xid> xid_to_clear{"procArrayGroupMemberXid"};
  Plain<std::uint8_t> awaited_lock_mode{"waitLockMode"};
  Plain<std::uint8_t> held_lock_modes{"heldLocks"};

  // For the snapshot variants that keep them here.
  alignas(kLineSize) Atomic<Xid> xid{"xid"};
  Atomic<Xid> xmin{"xmin"};
  Plain<std::uint32_t> offset{"pgxactoff"};
};

// A short list of what a backend holds. It is searched from the end, where the latest is.
template <class Item, std::size_t capacity>
class HeldList {
 public:
  bool full() const { return size_ == capacity; }
  bool empty() const { return size_ == 0; }
  const Item* begin() const { return items_.data(); }
  const Item* end() const { return items_.data() + size_; }

  void add(const Item& item) { add() = item; }
  Item& add() { return items_[size_++]; }

  // The usual case of `remove`, without a search.
  template <class Key>
  bool remove_if_last(const Key& key) {
    if (size_ == 0 || !(items_[size_ - 1] == key)) [[unlikely]]
      return false;
    --size_;
    return true;
  }
  // Copying the last item onto itself would stall on the narrower stores that have just made it.
  void remove(Item& item) {
    if (&item != &items_[--size_]) item = items_[size_];
  }

  template <class Key>
  Item* find(const Key& key) {
    for (std::size_t i = size_; i-- > 0;) {
      if (items_[i] == key) return &items_[i];
    }
    return nullptr;
  }

 private:
  std::size_t size_ = 0;
  std::array<Item, capacity> items_{};
};

class Core;
struct Backend;

// The LWLock variant's two busiest functions. A backend has its own copy because an atomic instruction waits
// for every load before it, and a virtual call makes three in a row.
struct LWLockCalls {
  bool (*acquire)(LWLockVariant&, Backend&, LockRef, Mode);
  void (*release)(LWLockVariant&, Backend&, LockRef, Mode);
};

// A backend's private state. No other task touches it.
struct alignas(2 * kLineSize) Backend : Waiter {
  struct HeldLock {
    LockRef lock;
    Mode mode;
    bool operator==(const LockRef& other) const { return lock == other; }
  };

  struct Pin {
    BufferId buffer;
    int count;
    bool operator==(BufferId other) const { return buffer == other; }
  };

  Backend(Core& engine_core, ProcNo procno);

  Core& core;
  LWLockVariant& lwlocks;
  const LWLockCalls lwlock_calls;
  const Costs& costs;

  Proc& proc;

  Counts counts;

  Xid xid = Xid::none;

  // Identifies the text of the statement that is running, for pg_stat_statements.
  std::uint64_t query_id = 0;

  // Its cached copies of the WAL's shared positions.
  Lsn redo{};
  Lsn written{};
  Lsn flushed{};

  HeldList<Pin, 8> pins;
  HeldList<HeldLock, 16> locks;  // for reports: any more are only counted
  int unlisted_locks = 0;
};

// The arena, the procs and the LWLock variant: all that a lock needs.
class Core {
 public:
  Core(Machine& running_machine, EngineConfig configuration);
  ~Core();

  Proc& proc(ProcNo number) const { return procs_[number]; }
  Backend& backend(ProcNo number) const { return backends_[number]; }
  LWLockVariant& lwlocks() const { return *lwlocks_; }

  // The backend that builds and audits the engine, outside any task.
  Backend& startup() const { return backend(config.startup()); }

  // The sum over all backends since the start.
  std::uint64_t total(Count count) const;

  // Builds the configuration's variant of an axis. It must outlive every audit.
  template <class Interface>
  std::unique_ptr<Interface> make_variant(typename Interface::Host& host,
                                          std::string_view axis = Interface::kAxis) {
    std::unique_ptr<Interface> made = Registry<Interface>::make(chosen_variant(config, axis), host, axis);
    watch(axis, *made);
    return made;
  }
  void audit_variants() const;

  Machine& machine;
  Arena& arena;
  const EngineConfig config;
  // The unused halves of the cache lines that two named locks share, by the line's name and the half.
  std::map<std::pair<std::string_view, std::size_t>, void*> spare_locks;

 private:
  struct Watched {
    std::string_view axis;
    const Plugin* variant;
    std::string bytes;  // as it was built
  };

  void watch(std::string_view axis, const Plugin& variant);

  std::vector<Watched> watched_;
  Strided<Proc> procs_;
  std::unique_ptr<LWLockVariant> lwlocks_;
  Backend* backends_;
};

// Who holds and who awaits each lock, a line for each. The machine must have halted.
std::string describe_waits(const Core& core);

// Checks that no backend holds a lock or a pin, or is in a queue, and that no variant has changed itself.
void audit_backends(const Core& core);

// A private T for each backend, for a variant that remembers something between calls.
template <class T>
class PerBackend {
 public:
  explicit PerBackend(Core& core)
      : items_(core.arena.array<T>("private", core.config.backends(), round_up(sizeof(T), 2 * kLineSize))) {}

  // Private memory costs an access too, and a miss once it has left the core's cache.
  T& operator[](const Backend& me) const {
    machine::port::touch_plain(&items_[me.number], 1, Touch::read, Site::current());
    return items_[me.number];
  }

 private:
  Strided<T> items_;
};

}  // namespace contend::ON_MACHINE
