// The `lwlock` axis: a reader-writer lock whose waiters sleep.
//
// In every variant, a release does not hand the lock over: the woken backend competes again, and newcomers
// ignore the queue.
#pragma once

#include <optional>

#include "engine/backend.hpp"
#include "engine/registry.hpp"

namespace contend::ON_MACHINE {

class LWLock;

const char* name_of_mode(Mode mode);

// The protocol of a lock that is used like an LWLock and is not the variant's ordinary one: the content lock
// inside a buffer's state, or a striped lock. Such a lock has neither AcquireOrWait nor a variable.
class CustomLockProtocol {
 public:
  // Returns whether it slept.
  virtual bool acquire(Backend& me, LockRef lock, Mode mode) const = 0;
  virtual bool try_acquire(Backend& me, LockRef lock, Mode mode) const = 0;
  virtual void release(Backend& me, LockRef lock, Mode mode) const = 0;
  virtual bool is_at_rest(LockRef lock) const = 0;

 protected:
  ~CustomLockProtocol() = default;
};

// A value that the exclusive holder of a lock publishes to those who watch it. 0 means "none yet".
struct LockVariable {
  Atomic<std::uint64_t>& value;
  bool under_queue_lock;  // otherwise it is a plain atomic, as from PostgreSQL 17
};

// A lock's address is that of its state, which lies inline at the size that the variant declares.
class LWLockVariant : public Pluggable<LWLockVariant, Core> {
 public:
  static constexpr const char* kAxis = "lwlock";

  virtual std::size_t state_size() const = 0;
  virtual void construct(void* state) const = 0;

  // Returns whether it slept.
  virtual bool acquire(Backend& me, LockRef lock, Mode mode) = 0;
  virtual bool try_acquire(Backend& me, LockRef lock, Mode mode) = 0;

  // Takes the lock exclusively, or sleeps until it has been free and returns false without it.
  virtual bool acquire_or_wait(Backend& me, LockRef lock) = 0;
  virtual void release(Backend& me, LockRef lock, Mode mode) = 0;

  // Sleeps until the variable differs from `old` and returns it, or until there is no exclusive holder.
  virtual std::optional<std::uint64_t> wait_for_variable(Backend& me, LockRef lock, LockVariable variable,
                                                         std::uint64_t old) = 0;
  virtual void update_variable(Backend& me, LockRef lock, LockVariable variable, std::uint64_t value) = 0;
  virtual void release_and_clear(Backend& me, LockRef lock, LockVariable variable) = 0;

  // Free, with no waiter, and ready to wake the next one.
  virtual bool is_at_rest(LockRef lock) const = 0;

  // Makes a lock that is not one of an array. A variant may treat some of these specially.
  virtual LWLock make_named(Core& core, const char* name) const;

  LWLockCalls calls() const { return calls_; }

  // The registry calls this with the variant's type, so that `calls` can avoid virtual dispatch.
  template <class Variant>
  void learn_type() {
    calls_ = calls_on<Variant>();
  }

 private:
  template <class Variant>
  static LWLockCalls calls_on() {
    return {[](LWLockVariant& self, Backend& me, LockRef lock, Mode mode) {
              return static_cast<Variant&>(self).acquire(me, lock, mode);
            },
            [](LWLockVariant& self, Backend& me, LockRef lock, Mode mode) {
              static_cast<Variant&>(self).release(me, lock, mode);
            }};
  }

  LWLockCalls calls_ = calls_on<LWLockVariant>();
};

// What a variant derives from.
template <class State>
class LWLockWithState : public LWLockVariant {
  static_assert(alignof(State) <= 8);

 public:
  std::size_t state_size() const override { return round_up(sizeof(State), 8); }
  void construct(void* state) const override { new (state) State(); }

 protected:
  static State& state_of(LockRef lock) { return *static_cast<State*>(const_cast<void*>(lock.address)); }
};

// A handle on one lock. It adds the bookkeeping that all variants share.
class LWLock {
 public:
  LWLock() = default;
  LWLock(const char* name, void* state, const CustomLockProtocol* custom = nullptr)
      : ref_{name, state}, custom_(custom) {}

  bool operator==(const LWLock& other) const { return ref_ == other.ref_; }

  bool acquire(Backend& me, Mode mode) const {
    const bool slept = custom_ == nullptr ? me.lwlock_calls.acquire(me.lwlocks, me, ref_, mode)
                                          : custom_->acquire(me, ref_, mode);
    remember(me, mode);
    return slept;
  }

  bool try_acquire(Backend& me, Mode mode) const {
    if (!(custom_ == nullptr ? me.lwlocks.try_acquire(me, ref_, mode) : custom_->try_acquire(me, ref_, mode)))
      return false;
    remember(me, mode);
    return true;
  }

  bool acquire_or_wait(Backend& me) const {
    if (!ordinary(me).acquire_or_wait(me, ref_)) return false;
    remember(me, Mode::exclusive);
    return true;
  }

  void release(Backend& me, Mode mode) const {
    release_by(me, [&] {
      custom_ == nullptr ? me.lwlock_calls.release(me.lwlocks, me, ref_, mode)
                         : custom_->release(me, ref_, mode);
    });
  }

  // `step` releases the lock, and may do more in the same instruction. The list of held locks is updated
  // afterwards, so that the lock is not held while the processor waits for that.
  template <class Step>
  void release_by(Backend& me, Step step) const {
    machine::note_released(ref_);
    step();
    forget(me);
  }

  std::optional<std::uint64_t> wait_for_variable(Backend& me, LockVariable variable,
                                                 std::uint64_t old) const {
    return ordinary(me).wait_for_variable(me, ref_, variable, old);
  }

  void update_variable(Backend& me, LockVariable variable, std::uint64_t value) const {
    ordinary(me).update_variable(me, ref_, variable, value);
  }

  void release_and_clear(Backend& me, LockVariable variable) const {
    release_by(me, [&] { ordinary(me).release_and_clear(me, ref_, variable); });
  }

  void audit(const Core& core) const;

 private:
  LWLockVariant& ordinary(Backend& me) const {
    expect(custom_ == nullptr, "a striped lock or a merged content lock can only be acquired and released");
    return me.lwlocks;
  }

  void remember(Backend& me, Mode mode) const {
    ++me.counts[Count::lwlock_acquisitions];
    if (me.locks.full()) [[unlikely]] {
      ++me.unlisted_locks;
    } else {
      // Field by field: a copy of the whole would go through the stack, and stall there.
      Backend::HeldLock& held = me.locks.add();
      held.lock.name = ref_.name;
      held.mode = mode;
      held.lock.address = ref_.address;
    }
    machine::note_acquired(ref_);
    machine::lock_overhead();
  }

  void forget(Backend& me) const {
    machine::lock_overhead();
    if (me.locks.remove_if_last(ref_)) return;
    if (Backend::HeldLock* held = me.locks.find(ref_)) {
      me.locks.remove(*held);
    } else {
      expect(me.unlisted_locks-- > 0, "an LWLock was released by a backend that does not hold it");
    }
  }

  LockRef ref_;
  const CustomLockProtocol* custom_ = nullptr;
};

// Holds a lock until `release` or the end of its scope.
class HeldLock {
 public:
  HeldLock(Backend& me, LWLock lock, Mode mode) : me_(me), mode_(mode) { take(lock); }
  HeldLock(const HeldLock&) = delete;
  HeldLock& operator=(const HeldLock&) = delete;
  ~HeldLock() { release(); }

  void release() {
    if (lock_ != LWLock()) std::exchange(lock_, {}).release(me_, mode_);
  }

  // Releases the lock that is held, and then acquires `other`. Does nothing if they are the same lock.
  void switch_to(LWLock other) {
    if (other == lock_) return;
    release();
    take(other);
  }

 private:
  // An empty handle stands for no lock.
  void take(LWLock lock) {
    if (lock != LWLock()) lock.acquire(me_, mode_);
    lock_ = lock;
  }

  Backend& me_;
  Mode mode_;
  LWLock lock_;
};

// Locks of one name. They lie `lock_stride` apart unless another stride is given.
class LWLockArray {
 public:
  LWLockArray(Core& core, const char* name, std::size_t count, std::size_t stride = 0);

  LWLock operator[](std::size_t index) const { return {name_, &states_[index]}; }
  std::size_t size() const { return states_.size(); }
  void audit(const Core& core) const;

 private:
  const char* name_;
  Strided<std::byte> states_;
};

inline LWLock make_lwlock(Core& core, const char* name) { return core.lwlocks().make_named(core, name); }

// Records that each begin with a lock, which therefore shares their first cache line.
template <class Record>
class LockedRecords {
 public:
  LockedRecords(Core& core, const char* name, std::size_t count)
      : name_(name),
        lock_size_(core.lwlocks().state_size()),
        bytes_(core.arena.allocate(name, count, round_up(lock_size_ + sizeof(Record), 2 * kLineSize))) {
    for (std::size_t i = 0; i < count; ++i) {
      core.lwlocks().construct(&bytes_[i]);
      new (&(*this)[i]) Record();
    }
  }

  Record& operator[](std::size_t index) const {
    return *reinterpret_cast<Record*>(&bytes_[index] + lock_size_);
  }
  LWLock lock(std::size_t index) const { return {name_, &bytes_[index]}; }
  std::size_t size() const { return bytes_.size(); }

  void audit(const Core& core) const {
    for (std::size_t i = 0; i < size(); ++i) lock(i).audit(core);
  }

 private:
  const char* name_;
  std::size_t lock_size_;
  Strided<std::byte> bytes_;
};

}  // namespace contend::ON_MACHINE
