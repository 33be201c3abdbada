// The C library's locks for an instrumented subject. They are built from atomic operations and futexes on the
// lock's own memory, as glibc's are, so that every machine treats them as it treats a user's lock.
#include <pthread.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "instrument/hooks.hpp"

namespace contend::instrument {
namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;
constexpr auto kAcquire = std::memory_order_acquire;
constexpr auto kRelease = std::memory_order_release;

constexpr const timespec& kNoWaiting = Futex::kNoWaiting;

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

int own_id() { return own_state().id; }

int kind_of(const pthread_mutex_t* mutex) { return mutex->__data.__kind & 3; }

// An adaptive mutex spins before it sleeps, for about twice as long as that has lately taken.
bool spin_for(pthread_mutex_t* mutex, CodeAddress code) {
  constexpr int kMaxSpins = 100;
  const Futex word(mutex, code);
  const int limit = std::min(kMaxSpins, 2 * mutex->__data.__spins + 10);
  if (word.change(0, 1)) return true;
  int spins = 1;
  for (; spins < limit; ++spins) {
    runtime().pause(code);
    if (word.load(kRelaxed) == 0 && word.change(0, 1)) break;
  }
  mutex->__data.__spins = static_cast<short>(mutex->__data.__spins + (spins - mutex->__data.__spins) / 8);
  return spins < limit;
}

int lock_mutex(pthread_mutex_t* mutex, const timespec* deadline, CodeAddress code) {
  const int kind = kind_of(mutex);
  const bool is_mine = mutex->__data.__owner == own_id();
  const bool waits = deadline != &kNoWaiting;
  if (is_mine && waits && kind == PTHREAD_MUTEX_ERRORCHECK) return EDEADLK;
  const bool has_it = (is_mine && kind == PTHREAD_MUTEX_RECURSIVE) ||
                      (waits && kind == PTHREAD_MUTEX_ADAPTIVE_NP && spin_for(mutex, code));
  if (const int error = has_it ? 0 : lock_word({mutex, code}, deadline); error != 0) return error;
  mutex->__data.__owner = own_id();
  ++mutex->__data.__count;
  return 0;
}

int unlock_mutex(pthread_mutex_t* mutex, CodeAddress code) {
  if (mutex->__data.__owner != own_id()) {
    if (kind_of(mutex) == PTHREAD_MUTEX_RECURSIVE || kind_of(mutex) == PTHREAD_MUTEX_ERRORCHECK) return EPERM;
    runtime().fail("a mutex was unlocked by a thread that does not hold it", code);
  }
  if (--mutex->__data.__count > 0) return 0;
  mutex->__data.__owner = 0;
  unlock_word({mutex, code});
  return 0;
}

// ---- Reader-writer locks. As in glibc, only one kind lets a waiting writer keep new readers out.

constexpr std::uint32_t kWriter = 1;
constexpr std::uint32_t kSleepers = 2;
constexpr std::uint32_t kWaitingWriter = 4;  // counted only in that kind
constexpr std::uint32_t kReader = 1 << 16;
constexpr std::uint32_t kWaitingWriters = kReader - kWaitingWriter;

bool prefers_writers(const pthread_rwlock_t* lock) {
  return lock->__data.__flags == PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP;
}

bool would_wait_for_itself(const pthread_rwlock_t* lock, const timespec* deadline) {
  return lock->__data.__cur_writer == own_id() && deadline != &kNoWaiting;
}

bool sleep_on(const Futex& word, std::uint32_t seen, const timespec* deadline) {
  if (deadline == &kNoWaiting) return false;
  return !word.change(seen, seen | kSleepers) || word.wait(seen | kSleepers, deadline);
}

void leave_rwlock(const Futex& word, std::uint32_t weight) {
  const std::uint32_t left = word.modify(Operation::subtract, weight, kRelease) - weight;
  if ((left & kSleepers) == 0 || (weight == kReader && left >= kReader)) return;
  word.modify(Operation::bit_and, ~kSleepers, kRelaxed);
  word.wake(INT_MAX);
}

int read_after_writers(const Futex& word, const timespec* deadline) {
  for (std::uint32_t seen = 0;; seen = word.load(kRelaxed)) {
    if ((seen & (kWriter | kWaitingWriters)) != 0) {
      if (!sleep_on(word, seen, deadline)) return refusal(deadline);
    } else if (word.change(seen, seen + kReader)) {
      return 0;
    }
  }
}

// A reader stays counted while it waits, so it has the lock as soon as the writer leaves.
int lock_to_read(pthread_rwlock_t* lock, const timespec* deadline, CodeAddress code) {
  const Futex word(lock, code);
  if (would_wait_for_itself(lock, deadline)) return EDEADLK;
  if (prefers_writers(lock)) return read_after_writers(word, deadline);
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
  if (would_wait_for_itself(lock, deadline)) return EDEADLK;
  std::uint32_t counted = 0;
  for (std::uint32_t seen = 0;; seen = word.load(kRelaxed)) {
    if ((seen & ~(kSleepers | kWaitingWriters)) == 0) {
      if (!word.change(seen, (seen - counted) | kWriter)) continue;
      lock->__data.__cur_writer = own_id();
      return 0;
    }
    if (counted == 0 && prefers_writers(lock) && deadline != &kNoWaiting) {
      word.modify(Operation::add, counted = kWaitingWriter, kRelaxed);
    } else if (!sleep_on(word, seen, deadline)) {
      if (counted != 0) leave_rwlock(word, counted);
      return refusal(deadline);
    }
  }
}

// ---- Condition variables. The first word counts signals, and the second counts waiters.

constexpr std::uint32_t kBeingDestroyed = 1U << 31;

void stop_waiting(const Futex& waiters) {
  if (waiters.modify(Operation::subtract, 1, kRelease) == kBeingDestroyed + 1) waiters.wake(1);
}

int wait_for_signal(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* deadline,
                    CodeAddress code) {
  const Futex signals(condition, code);
  const Futex waiters(condition, code, 1);
  waiters.modify(Operation::add, 1, kRelaxed);
  const std::uint32_t seen = signals.load(kRelaxed);
  const int error = unlock_mutex(mutex, code);
  const bool in_time = error != 0 || signals.wait(seen, deadline);
  stop_waiting(waiters);
  if (error != 0) return error;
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

// ---- Semaphores

// glibc keeps both in one 64-bit word, so a post learns of waiters without a second access.
struct Semaphore {
  std::uint32_t value;
  std::uint32_t waiters;
};

int take_from(Semaphore* semaphore, const timespec* deadline, CodeAddress code) {
  const Futex value(semaphore, code);
  for (std::uint32_t seen = 1;; seen = value.load(kRelaxed)) {
    if (seen > 0 && value.change(seen, seen - 1)) return 0;
    if (seen > 0) continue;
    ++semaphore->waiters;
    const bool in_time = value.modify(Operation::add, 0, kRelaxed) > 0 || value.wait(0, deadline);
    --semaphore->waiters;
    if (in_time) continue;
    own_errno() = deadline == &kNoWaiting ? EAGAIN : ETIMEDOUT;
    return -1;
  }
}

// ---- Barriers

struct Barrier {
  std::uint32_t round;
  std::uint32_t arrived;
  std::uint32_t inside;  // those that may still read `round`
  std::uint32_t count;
};

// The threads that have been woken may not have left yet, and glibc waits for them too.
int destroy_after(const Futex& waiters) {
  std::uint32_t seen = waiters.load(kAcquire);
  if (seen != 0) seen = waiters.modify(Operation::bit_or, kBeingDestroyed, kAcquire);
  for (; (seen & ~kBeingDestroyed) != 0; seen = waiters.load(kAcquire))
    waiters.wait(seen | kBeingDestroyed, nullptr);
  return 0;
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
REDIRECT(int, pthread_cond_destroy, pthread_cond_t* condition) {
  return destroy_after({condition, CALLER, 1});
}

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

REDIRECT(int, sem_wait, Semaphore* semaphore) { return take_from(semaphore, nullptr, CALLER); }
REDIRECT(int, sem_trywait, Semaphore* semaphore) { return take_from(semaphore, &kNoWaiting, CALLER); }
REDIRECT(int, sem_timedwait, Semaphore* semaphore, Deadline until) {
  return take_from(semaphore, until, CALLER);
}
REDIRECT(int, sem_clockwait, Semaphore* semaphore, clockid_t /*clock*/, Deadline until) {
  return take_from(semaphore, until, CALLER);
}
REDIRECT(int, sem_destroy, void) { return 0; }

REDIRECT(int, sem_init, Semaphore* semaphore, int /*shared*/, unsigned value) {
  runtime().touch({semaphore, sizeof *semaphore, CALLER}, true);
  *semaphore = {value, 0};
  return 0;
}

REDIRECT(int, sem_getvalue, Semaphore* semaphore, int* value) {
  *value = static_cast<int>(Futex(semaphore, CALLER).load(kRelaxed));
  return 0;
}

REDIRECT(int, sem_post, Semaphore* semaphore) {
  const Futex value(semaphore, CALLER);
  value.modify(Operation::add, 1, kRelease);
  if (semaphore->waiters > 0) value.wake(1);
  return 0;
}

REDIRECT(int, pthread_barrier_init, Barrier* barrier, const void* /*attributes*/, unsigned count) {
  runtime().touch({barrier, sizeof *barrier, CALLER}, true);
  *barrier = {0, 0, 0, count};
  return count > 0 ? 0 : EINVAL;
}

REDIRECT(int, pthread_barrier_wait, Barrier* barrier) {
  const Futex rounds(&barrier->round, CALLER);
  const Futex inside(&barrier->inside, CALLER);
  inside.modify(Operation::add, 1, kRelaxed);
  const std::uint32_t ticket =
      Futex(&barrier->arrived, CALLER).modify(Operation::add, 1, std::memory_order_acq_rel);
  const bool is_last = (ticket + 1) % barrier->count == 0;
  if (is_last) {
    rounds.modify(Operation::add, 1, kRelease);
    rounds.wake(INT_MAX);
  }
  for (std::uint32_t seen = 0; !is_last && (seen = rounds.load(kAcquire)) <= ticket / barrier->count;)
    rounds.wait(seen, nullptr);
  stop_waiting(inside);
  return is_last ? PTHREAD_BARRIER_SERIAL_THREAD : 0;
}

REDIRECT(int, pthread_barrier_destroy, Barrier* barrier) { return destroy_after({&barrier->inside, CALLER}); }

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

// If the function throws, the next caller tries again.
REDIRECT(int, pthread_once, int* once, void (*initialize)()) {
  enum State : std::uint32_t { fresh, running, done };
  struct Attempt {
    const Futex& word;
    State result = fresh;
    ~Attempt() {
      word.store(result);
      word.wake(INT_MAX);
    }
  };
  const Futex word(once, CALLER);
  for (std::uint32_t seen = fresh; (seen = word.load(kAcquire)) != done;) {
    if (seen == running) {
      word.wait(running, nullptr);
    } else if (word.change(fresh, running)) {
      Attempt attempt{word};
      initialize();
      attempt.result = done;
      break;
    }
  }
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
