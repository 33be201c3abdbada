// The C library's locks for an instrumented subject. They are built from atomic operations and futexes on the
// lock's own memory, as glibc's are, so that every machine treats them as it treats a user's lock.
#include <pthread.h>

#include <cerrno>
#include <climits>

#include "instrument/hooks.hpp"

namespace contend::instrument {
namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;
constexpr auto kAcquire = std::memory_order_acquire;
constexpr auto kRelease = std::memory_order_release;

// Passing this as the deadline turns a lock operation into its trylock form.
constexpr timespec kNoWaiting{};

// One 32-bit word of a lock.
class Futex {
 public:
  Futex(volatile void* lock, CodeAddress code, int index = 0)
      : word_{static_cast<std::uint32_t*>(const_cast<void*>(lock)) + index, 4, code} {}

  std::uint32_t load(std::memory_order order) const {
    return static_cast<std::uint32_t>(runtime().load(word_, order));
  }
  void store(std::uint32_t value) const { runtime().store(word_, value, kRelease); }
  std::uint32_t modify(Operation operation, std::uint32_t operand, std::memory_order order) const {
    return static_cast<std::uint32_t>(runtime().modify(word_, operation, operand, order));
  }
  bool change(Word from, std::uint32_t to) const {
    return runtime().compare_exchange(word_, from, to, kAcquire, kAcquire, false);
  }

  // Returns false if the deadline has passed.
  bool wait(std::uint32_t expected, const timespec* deadline) const {
    return deadline != &kNoWaiting &&
           runtime().futex_wait(word_, expected, time_until(deadline)) != Runtime::Woken::timed_out;
  }
  void wake(int max) const { runtime().futex_wake(word_, max); }

 private:
  Access word_;
};

int refusal(const timespec* deadline) { return deadline == &kNoWaiting ? EBUSY : ETIMEDOUT; }

// ---- Mutexes. The word is 0 when free, 1 when held, and 2 when somebody may be asleep on it.

int lock_word(const Futex& word, const timespec* deadline) {
  if (word.change(0, 1)) return 0;
  if (deadline == &kNoWaiting) return EBUSY;
  while (word.modify(Operation::exchange, 2, kAcquire) != 0) {
    if (!word.wait(2, deadline)) return ETIMEDOUT;
  }
  return 0;
}

void unlock_word(const Futex& word) {
  if (word.modify(Operation::exchange, 0, kRelease) == 2) word.wake(1);
}

int own_id() { return runtime().task() + 2; }

int lock_mutex(pthread_mutex_t* mutex, const timespec* deadline, CodeAddress code) {
  const bool is_recursive = (mutex->__data.__kind & 3) == PTHREAD_MUTEX_RECURSIVE;
  if (!is_recursive || mutex->__data.__owner != own_id()) {
    if (const int error = lock_word({mutex, code}, deadline); error != 0) return error;
  }
  mutex->__data.__owner = own_id();
  ++mutex->__data.__count;
  return 0;
}

int unlock_mutex(pthread_mutex_t* mutex, CodeAddress code) {
  if (mutex->__data.__owner != own_id())
    runtime().fail("a mutex was unlocked by a thread that does not hold it", code);
  if (--mutex->__data.__count > 0) return 0;
  mutex->__data.__owner = 0;
  unlock_word({mutex, code});
  return 0;
}

// ---- Reader-writer locks. They prefer readers, as glibc's do by default.

constexpr std::uint32_t kWriter = 1;
constexpr std::uint32_t kSleepers = 2;
constexpr std::uint32_t kReader = 4;

bool sleep_on(const Futex& word, std::uint32_t seen, const timespec* deadline) {
  if (deadline == &kNoWaiting) return false;
  return !word.change(seen, seen | kSleepers) || word.wait(seen | kSleepers, deadline);
}

void leave_rwlock(const Futex& word, std::uint32_t weight) {
  const std::uint32_t left = word.modify(Operation::subtract, weight, kRelease) - weight;
  if ((left & kSleepers) == 0 || (weight == kReader && left != kSleepers)) return;
  word.modify(Operation::bit_and, ~kSleepers, kRelaxed);
  word.wake(INT_MAX);
}

// A reader stays counted while it waits, so it has the lock as soon as the writer leaves.
int lock_to_read(pthread_rwlock_t* lock, const timespec* deadline, CodeAddress code) {
  const Futex word(lock, code);
  for (std::uint32_t seen = word.modify(Operation::add, kReader, kAcquire) + kReader; (seen & kWriter) != 0;
       seen = word.load(kAcquire)) {
    if (sleep_on(word, seen, deadline)) continue;
    leave_rwlock(word, kReader);
    return refusal(deadline);
  }
  return 0;
}

int lock_to_write(pthread_rwlock_t* lock, const timespec* deadline, CodeAddress code) {
  const Futex word(lock, code);
  for (std::uint32_t seen = 0;; seen = word.load(kRelaxed)) {
    if ((seen & ~kSleepers) != 0) {
      if (!sleep_on(word, seen, deadline)) return refusal(deadline);
    } else if (word.change(seen, seen | kWriter)) {
      lock->__data.__cur_writer = own_id();
      return 0;
    }
  }
}

// ---- Condition variables. The first word counts signals, and the second counts waiters.

int wait_for_signal(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* deadline,
                    CodeAddress code) {
  const Futex signals(condition, code);
  const Futex waiters(condition, code, 1);
  waiters.modify(Operation::add, 1, kRelaxed);
  const std::uint32_t seen = signals.load(kRelaxed);
  unlock_mutex(mutex, code);
  const bool in_time = signals.wait(seen, deadline);
  waiters.modify(Operation::subtract, 1, kRelaxed);
  lock_mutex(mutex, nullptr, code);
  return in_time ? 0 : ETIMEDOUT;
}

int send_signal(pthread_cond_t* condition, int max, CodeAddress code) {
  if (Futex(condition, code, 1).load(kRelaxed) == 0) return 0;
  const Futex signals(condition, code);
  signals.modify(Operation::add, 1, kRelaxed);
  signals.wake(max);
  return 0;
}

int take_from_semaphore(const Futex& value, const timespec* deadline) {
  for (std::uint32_t seen = 1;; seen = value.load(kRelaxed)) {
    if (seen > 0 && value.change(seen, seen - 1)) return 0;
    if (seen > 0 || value.wait(0, deadline)) continue;
    errno = deadline == &kNoWaiting ? EAGAIN : ETIMEDOUT;
    return -1;
  }
}

}  // namespace

using Deadline = const timespec*;

REDIRECT(int, pthread_mutex_lock, pthread_mutex_t* mutex) { return lock_mutex(mutex, nullptr, CALLER); }
REDIRECT(int, pthread_mutex_trylock, pthread_mutex_t* mutex) {
  return lock_mutex(mutex, &kNoWaiting, CALLER);
}
REDIRECT(int, pthread_mutex_timedlock, pthread_mutex_t* mutex, Deadline until) {
  return lock_mutex(mutex, until, CALLER);
}
REDIRECT(int, pthread_mutex_clocklock, pthread_mutex_t* mutex, clockid_t /*clock*/, Deadline until) {
  return lock_mutex(mutex, until, CALLER);
}
REDIRECT(int, pthread_mutex_unlock, pthread_mutex_t* mutex) { return unlock_mutex(mutex, CALLER); }

REDIRECT(int, pthread_rwlock_rdlock, pthread_rwlock_t* lock) { return lock_to_read(lock, nullptr, CALLER); }
REDIRECT(int, pthread_rwlock_tryrdlock, pthread_rwlock_t* lock) {
  return lock_to_read(lock, &kNoWaiting, CALLER);
}
REDIRECT(int, pthread_rwlock_timedrdlock, pthread_rwlock_t* lock, Deadline until) {
  return lock_to_read(lock, until, CALLER);
}
REDIRECT(int, pthread_rwlock_clockrdlock, pthread_rwlock_t* lock, clockid_t /*clock*/, Deadline until) {
  return lock_to_read(lock, until, CALLER);
}
REDIRECT(int, pthread_rwlock_wrlock, pthread_rwlock_t* lock) { return lock_to_write(lock, nullptr, CALLER); }
REDIRECT(int, pthread_rwlock_trywrlock, pthread_rwlock_t* lock) {
  return lock_to_write(lock, &kNoWaiting, CALLER);
}
REDIRECT(int, pthread_rwlock_timedwrlock, pthread_rwlock_t* lock, Deadline until) {
  return lock_to_write(lock, until, CALLER);
}
REDIRECT(int, pthread_rwlock_clockwrlock, pthread_rwlock_t* lock, clockid_t /*clock*/, Deadline until) {
  return lock_to_write(lock, until, CALLER);
}

REDIRECT(int, pthread_rwlock_unlock, pthread_rwlock_t* lock) {
  const bool wrote = lock->__data.__cur_writer == own_id();
  if (wrote) lock->__data.__cur_writer = 0;
  leave_rwlock({lock, CALLER}, wrote ? kWriter : kReader);
  return 0;
}

REDIRECT(int, pthread_cond_wait, pthread_cond_t* condition, pthread_mutex_t* mutex) {
  return wait_for_signal(condition, mutex, nullptr, CALLER);
}
REDIRECT(int, pthread_cond_timedwait, pthread_cond_t* condition, pthread_mutex_t* mutex, Deadline until) {
  return wait_for_signal(condition, mutex, until, CALLER);
}
REDIRECT(int, pthread_cond_clockwait, pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t /*clock*/,
         Deadline until) {
  return wait_for_signal(condition, mutex, until, CALLER);
}
REDIRECT(int, pthread_cond_signal, pthread_cond_t* condition) { return send_signal(condition, 1, CALLER); }
REDIRECT(int, pthread_cond_broadcast, pthread_cond_t* condition) {
  return send_signal(condition, INT_MAX, CALLER);
}
REDIRECT(int, pthread_cond_destroy, void) { return 0; }

// std::condition_variable's are redirected too, so that they are known by the line that calls them. Its mutex
// is the first member of the unique_lock.
REDIRECT(void, _ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE, pthread_cond_t* condition,
         pthread_mutex_t** lock) {
  wait_for_signal(condition, *lock, nullptr, CALLER);
}
REDIRECT(void, _ZNSt18condition_variable10notify_oneEv, pthread_cond_t* condition) {
  send_signal(condition, 1, CALLER);
}
REDIRECT(void, _ZNSt18condition_variable10notify_allEv, pthread_cond_t* condition) {
  send_signal(condition, INT_MAX, CALLER);
}

REDIRECT(int, sem_wait, void* semaphore) { return take_from_semaphore({semaphore, CALLER}, nullptr); }
REDIRECT(int, sem_trywait, void* semaphore) { return take_from_semaphore({semaphore, CALLER}, &kNoWaiting); }
REDIRECT(int, sem_timedwait, void* semaphore, Deadline until) {
  return take_from_semaphore({semaphore, CALLER}, until);
}
REDIRECT(int, sem_clockwait, void* semaphore, clockid_t /*clock*/, Deadline until) {
  return take_from_semaphore({semaphore, CALLER}, until);
}
REDIRECT(int, sem_destroy, void) { return 0; }

REDIRECT(int, sem_init, std::uint32_t* semaphore, int /*shared*/, unsigned value) {
  *semaphore = value;
  return 0;
}

REDIRECT(int, sem_post, void* semaphore) {
  const Futex value(semaphore, CALLER);
  value.modify(Operation::add, 1, kRelease);
  value.wake(1);
  return 0;
}

REDIRECT(int, pthread_spin_init, int* lock) { return *lock = 0; }
REDIRECT(int, pthread_spin_trylock, int* lock) { return Futex(lock, CALLER).change(0, 1) ? 0 : EBUSY; }

REDIRECT(int, pthread_spin_lock, int* lock) {
  for (const Futex word(lock, CALLER); !word.change(0, 1);) {
    while (word.load(kRelaxed) != 0) runtime().pause(CALLER);
  }
  return 0;
}

REDIRECT(int, pthread_spin_unlock, int* lock) {
  Futex(lock, CALLER).store(0);
  return 0;
}

// ---- Initializing once

// The word is 0 at first, 1 while the function runs, and 2 afterwards.
REDIRECT(int, pthread_once, int* once, void (*initialize)()) {
  const Futex word(once, CALLER);
  if (word.load(kAcquire) == 0 && word.change(0, 1)) {
    initialize();
    word.store(2);
    word.wake(INT_MAX);
  }
  while (word.load(kAcquire) != 2) word.wait(1, nullptr);
  return 0;
}

// The first byte of a static variable's guard is the flag that the compiler tests. We use the guard's second
// 32-bit word as a mutex.
REDIRECT(int, __cxa_guard_acquire, void* guard) {
  lock_word({guard, CALLER, 1}, nullptr);
  if (runtime().load({guard, 1, CALLER}, kAcquire) == 0) return 1;
  unlock_word({guard, CALLER, 1});
  return 0;
}

REDIRECT(void, __cxa_guard_release, void* guard) {
  runtime().store({guard, 1, CALLER}, 1, kRelease);
  unlock_word({guard, CALLER, 1});
}

REDIRECT(void, __cxa_guard_abort, void* guard) { unlock_word({guard, CALLER, 1}); }

}  // namespace contend::instrument
