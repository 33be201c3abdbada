// Times other libraries' locks beside our spinlock. One lock is written both on the machine interface and on
// std::atomic, to measure the overhead of that interface.
#include <absl/synchronization/mutex.h>
#include <ck_rwlock.h>
#include <pthread.h>
#include <spinlock/fas.h>  // what ck_spinlock.h chooses; that header itself is not valid C++

#include <atomic>

#include "micro/bench.hpp"

namespace contend::native::micro {
namespace {

struct OurSpinlock {
  SpinLock<"measured"> lock;
  void acquire(Backend& me) { lock.lock(me); }
  void release() { lock.unlock(); }
};

struct CkSpinlock {
  ck_spinlock_fas_t lock{};
  void acquire(Backend& /*me*/) { ck_spinlock_fas_lock(&lock); }
  void release() { ck_spinlock_fas_unlock(&lock); }
};

struct PthreadSpinlock {
  pthread_spinlock_t lock{};
  PthreadSpinlock() { pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE); }
  void acquire(Backend& /*me*/) { pthread_spin_lock(&lock); }
  void release() { pthread_spin_unlock(&lock); }
};

template <Mode mode>
struct PthreadRwlock {
  pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
  void acquire(Backend& /*me*/) {
    mode == Mode::shared ? pthread_rwlock_rdlock(&lock) : pthread_rwlock_wrlock(&lock);
  }
  void release() { pthread_rwlock_unlock(&lock); }
};

template <Mode mode>
struct CkRwlock {
  ck_rwlock_t lock{};
  void acquire(Backend& /*me*/) {
    mode == Mode::shared ? ck_rwlock_read_lock(&lock) : ck_rwlock_write_lock(&lock);
  }
  void release() { mode == Mode::shared ? ck_rwlock_read_unlock(&lock) : ck_rwlock_write_unlock(&lock); }
};

template <Mode mode>
struct AbslMutex {
  absl::Mutex lock{absl::kConstInit};
  void acquire(Backend& /*me*/) { mode == Mode::shared ? lock.ReaderLock() : lock.Lock(); }
  void release() { mode == Mode::shared ? lock.ReaderUnlock() : lock.Unlock(); }
};

// A test-and-set lock as a variant would write it, with the profiler's hooks.
struct OnMachine {
  Atomic<bool> held{"held"};

  void acquire(Backend& /*me*/) {
    while (held.exchange(true)) [[unlikely]] {
      while (held.load(Order::relaxed)) machine::pause(&held);
    }
    machine::note_acquired({"measured", &held});
  }

  void release() {
    held.store(false, Order::release);
    machine::note_released({"measured", &held});
  }
};

struct OnStdAtomic {
  std::atomic<bool> held{false};

  void acquire(Backend& /*me*/) {
    while (held.exchange(true)) [[unlikely]] {
      while (held.load(std::memory_order_relaxed)) pause_once();
    }
  }

  void release() { held.store(false, std::memory_order_release); }
};

template <class Lock>
class TakeLock {
 public:
  explicit TakeLock(Bench& bench) : lock_(bench.machine.arena().make<Lock>("measured")) {}

  [[gnu::noinline]] void run(benchmark::State& state, Backend& me) const {
    Lock& lock = lock_;
    for (auto iteration : state) {
      lock.acquire(me);
      lock.release();
    }
  }

 private:
  Lock& lock_;
};

template <class Lock>
void add_lock(const std::string& name) {
  add_case<TakeLock<Lock>>(name, bare_config());
}

template <template <Mode> class Lock>
void add_rwlock(const std::string& name) {
  add_lock<Lock<Mode::shared>>(name + "/shared");
  add_lock<Lock<Mode::exclusive>>(name + "/exclusive");
}

}  // namespace

void add_peer_cases() {
  // A library that was built for debugging would otherwise keep a graph of the locks.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  add_rwlock<PthreadRwlock>("peer/pthread_rwlock");
  add_rwlock<CkRwlock>("peer/ck_rwlock");
  add_rwlock<AbslMutex>("peer/absl::Mutex");
  add_lock<PthreadSpinlock>("peer/pthread_spinlock");
  add_lock<CkSpinlock>("peer/ck_spinlock");
  add_lock<OurSpinlock>("spinlock");
  add_lock<OnMachine>("interface/machine");
  add_lock<OnStdAtomic>("interface/std::atomic");
}

}  // namespace contend::native::micro
