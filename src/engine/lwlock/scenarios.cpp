// The scenarios of the `lwlock` axis.
#include "engine/engine.hpp"
#include "engine/testing/scenario.hpp"

namespace contend::checking {
namespace {

// Tasks take locks in every way. The model counts who is inside; plain data shows if the lock orders them.
class Locking final : public Scenario {
 public:
  Locking(Harness& harness, bool stray_posts)
      : harness_(harness),
        stray_posts_(stray_posts),
        core_(harness.machine, configure(harness)),
        has_proc_array_lock_(stray_posts && harness.inputs.one_in(2)),
        locks_{make_lwlock(core_, has_proc_array_lock_ ? "ProcArray" : "Lock"),
               make_lwlock(core_, "OtherLock")},
        guarded_(core_.arena.array<Guarded>("Guarded", locks_.size())) {
    for (int i = 0; i < core_.config.clients; ++i) {
      harness.spawn(core_, "locker", [this](Backend& me, Inputs& inputs) {
        for (int uses = inputs.between(1, 2); uses > 0; --uses) use(me, inputs);
      });
    }
  }

  void audit() override {
    audit_backends(core_);
    for (const LWLock& lock : locks_) lock.audit(core_);
  }

 private:
  enum class Way { waiting, trying, or_wait };

  struct Guarded {
    Plain<int> data{"data"};
  };

  struct Inside {
    int readers = 0;
    int writers = 0;
  };

  static const EngineConfig& configure(Harness& harness) {
    const int clients = harness.inputs.between(3, 4);
    harness.config.linear_dequeue = harness.inputs.one_in(2);
    return harness.config_for(clients);
  }

  void use(Backend& me, Inputs& inputs) {
    const std::size_t which = stray_posts_ && inputs.one_in(4) ? 1 : 0;
    // A variant may treat ProcArrayLock specially, and rely on nobody using AcquireOrWait on it.
    const Way rare = which == 0 && has_proc_array_lock_ ? Way::trying : Way::or_wait;
    const Way way = inputs.one_of({Way::waiting, Way::waiting, Way::waiting, Way::trying, rare});
    const Mode mode = way == Way::or_wait || inputs.one_in(2) ? Mode::exclusive : Mode::shared;
    const LWLock lock = locks_[which];
    constexpr std::array kCalls{"LWLockAcquire", "LWLockConditionalAcquire", "LWLockAcquireOrWait"};
    trace_note("{}, {}", kCalls[static_cast<std::size_t>(way)], name_of_mode(mode));
    if (way == Way::waiting) lock.acquire(me, mode);
    if (way == Way::trying && !lock.try_acquire(me, mode)) return;
    if (way == Way::or_wait && !lock.acquire_or_wait(me)) return;
    if (stray_posts_) harness_.post_spuriously(me, inputs);
    stay_inside(which, mode);
    trace_note("LWLockRelease");
    lock.release(me, mode);
  }

  void stay_inside(std::size_t which, Mode mode) {
    Inside& inside = inside_[which];
    expect(inside.writers == 0, "a lock was granted while a writer held it");
    expect(mode == Mode::shared || inside.readers == 0,
           "a lock was granted to a writer while readers held it");
    int& count = mode == Mode::shared ? inside.readers : inside.writers;
    ++count;
    mode == Mode::shared ? guarded_[which].data.get() : guarded_[which].data.add(1);
    take_long_step();
    --count;
  }

  Harness& harness_;
  bool stray_posts_;
  Core core_;
  bool has_proc_array_lock_;
  std::array<LWLock, 2> locks_;
  Strided<Guarded> guarded_;
  std::array<Inside, 2> inside_{};
};

// Holders of a slot publish their progress to watchers, as WAL inserters do to flushers. A watcher holds a
// second lock that a holder may go on to need, so a wake-up that comes late is a deadlock. That is fair only
// once the variable has left the value that the watcher waits on: 0 or kProgress, as the inputs say.
class Watching final : public Scenario {
 public:
  explicit Watching(Harness& harness)
      : core_(harness.machine, harness.config_for(harness.inputs.between(3, 4))),
        slot_(core_, "Slot", 1),
        gate_(make_lwlock(core_, "Gate")),
        board_(core_.arena.make<Board>("Board")),
        variable_{slot_[0].variable, harness.inputs.one_in(2)},
        watched_(harness.inputs.one_of({std::uint64_t{0}, kProgress})) {
    for (int i = 0; i < core_.config.clients; ++i) {
      if (i == 2 || (i == 3 && harness.inputs.one_in(2))) {
        harness.spawn(core_, "watcher", [this](Backend& me, Inputs& /*inputs*/) { watch(me); });
        continue;
      }
      harness.spawn(core_, "holder", [this](Backend& me, Inputs& inputs) {
        for (int holds = inputs.between(1, kMaxHolds); holds > 0; --holds) hold(me, inputs);
      });
    }
  }

  void audit() override {
    audit_backends(core_);
    slot_.audit(core_);
    gate_.audit(core_);
    expect(variable_.value.load(Order::relaxed) == 0, "a lock's variable was not cleared");
  }

 private:
  static constexpr std::uint64_t kProgress = 7;
  static constexpr int kMaxHolds = 2;

  struct Slot {
    Atomic<std::uint64_t> variable{"variable"};
  };

  struct Record {
    Plain<bool> written{"written"};
  };

  struct Board {
    SpinLock<"reservation_lock"> lock;
    Plain<int> reserved{"reserved"};
    std::array<Record, 3 * kMaxHolds> records;
  };

  void hold(Backend& me, Inputs& inputs) {
    trace_note("takes the slot");
    slot_.lock(0).acquire(me, Mode::exclusive);
    board_.lock.lock(me);
    const int record = board_.reserved.add(1) - 1;
    board_.lock.unlock();
    board_.records[record].written.set(true);
    const bool advertises = inputs.one_in(2);
    if (advertises) {
      trace_note("LWLockUpdateVar");
      slot_.lock(0).update_variable(me, variable_, kProgress);
    }
    if (advertises == (watched_ == 0)) {
      trace_note("passes the gate");
      const HeldLock gate(me, gate_, Mode::exclusive);
    }
    trace_note("LWLockReleaseClearVar");
    slot_.lock(0).release_and_clear(me, variable_);
  }

  void watch(Backend& me) {
    const HeldLock gate(me, gate_, Mode::shared);
    board_.lock.lock(me);
    const int reserved = board_.reserved.get();
    board_.lock.unlock();
    trace_note("holds the gate; LWLockWaitForVar while it is {}", watched_);
    const std::optional<std::uint64_t> value = slot_.lock(0).wait_for_variable(me, variable_, watched_);
    expect(!value || *value == kProgress - watched_,
           "a watcher returned with a value that it was to wait out");
    for (int record = 0; value != 0 && record < reserved; ++record)
      expect(board_.records[record].written.get(), "a watcher returned before the holder had got that far");
  }

  Core core_;
  LockedRecords<Slot> slot_;
  LWLock gate_;
  Board& board_;
  LockVariable variable_;
  std::uint64_t watched_;
};

const RegisterScenario<Locking, false> kLocking(
    {"lock", "readers and writers wait for, try and watch one LWLock", {"lwlock"}, {}, 30});
const RegisterScenario<Locking, true> kStrayPosts(
    {"stray-posts", "lockers of two LWLocks get posts that are meant for no wait", {"lwlock"}, {}, 31});
const RegisterScenario<Watching> kWatching(
    {"variable", "watchers follow the progress of an LWLock's holders", {"lwlock"}, {}, 32});

}  // namespace
}  // namespace contend::checking
