// All clients add to one counter under a lock: test-and-set, ticket, MCS, futex, std::mutex and others.
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <contend/subject.hpp>
#include <deque>
#include <mutex>
#include <utility>

namespace {

using enum std::memory_order;

void pause_briefly() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#else
  asm volatile("yield");
#endif
}

// Waiters read the word until it is free, so that they share its cache line, and only then try to take it.
template <bool pauses>
class TestAndSetLock {
 public:
  void lock() {
    while (held_.load(relaxed) || held_.exchange(true, acquire)) {
      if (pauses) pause_briefly();
    }
  }
  void unlock() { held_.store(false, release); }

 private:
  std::atomic<bool> held_{false};
};

// It is fair, but every release invalidates the line that all waiters read.
class TicketLock {
 public:
  void lock() {
    const unsigned ticket = next_.fetch_add(1, relaxed);
    while (serving_.load(acquire) != ticket) {
    }
  }
  void unlock() { serving_.store(serving_.load(relaxed) + 1, release); }

 private:
  std::atomic<unsigned> next_{0};
  std::atomic<unsigned> serving_{0};
};

// Mellor-Crummey and Scott's queue lock (1991): each waiter spins on a cache line of its own.
class McsLock {
 public:
  void lock() {
    node.next.store(nullptr, relaxed);
    node.waiting.store(true, relaxed);
    Node* before = tail_.exchange(&node, acq_rel);
    if (before == nullptr) return;
    before->next.store(&node, release);
    while (node.waiting.load(acquire)) pause_briefly();
  }

  void unlock() {
    Node* next = node.next.load(acquire);
    if (Node* last = &node; next == nullptr && tail_.compare_exchange_strong(last, nullptr, release, relaxed))
      return;
    for (; next == nullptr; next = node.next.load(acquire)) pause_briefly();
    next->waiting.store(false, release);
  }

 private:
  struct alignas(128) Node {
    std::atomic<Node*> next;
    std::atomic<bool> waiting;
  };

  static inline thread_local Node node;
  std::atomic<Node*> tail_{nullptr};
};

// The three states of Drepper's "Futexes Are Tricky". It never spins.
class FutexLock {
 public:
  void lock() {
    if (int seen = kFree; state_.compare_exchange_strong(seen, kHeld, acquire)) return;
    while (state_.exchange(kAwaited, acquire) != kFree)
      syscall(SYS_futex, &state_, FUTEX_WAIT_PRIVATE, kAwaited, nullptr);
  }
  void unlock() {
    if (state_.exchange(kFree, release) == kAwaited) syscall(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, 1);
  }

 private:
  enum : int { kFree, kHeld, kAwaited };

  std::atomic<int> state_{kFree};
};

// Strictly first in, first out. Each waiter sleeps on a condition variable of its own until it is handed the
// lock.
class SleepingQueueLock {
 public:
  void lock() {
    std::unique_lock guard(mutex_);
    if (!std::exchange(held_, true)) return;
    Waiter me;
    waiters_.push_back(&me);
    me.wake.wait(guard, [&] { return me.has_lock; });
  }

  void unlock() {
    const std::lock_guard guard(mutex_);
    held_ = !waiters_.empty();
    if (!held_) return;
    waiters_.front()->has_lock = true;
    waiters_.front()->wake.notify_one();
    waiters_.pop_front();
  }

 private:
  struct Waiter {
    std::condition_variable wake;
    bool has_lock = false;
  };

  std::mutex mutex_;
  bool held_ = false;
  std::deque<Waiter*> waiters_;
};

template <class Lock>
struct Locked {
  Lock lock;
  long counter = 0;

  void operation(contend::Client& /*me*/) {
    const std::lock_guard guard(lock);
    ++counter;
  }
};

}  // namespace

CONTEND_SUBJECT(Locked<TestAndSetLock<false>>, "test-and-set");
CONTEND_SUBJECT(Locked<TestAndSetLock<true>>, "test-and-set-pause");
CONTEND_SUBJECT(Locked<TicketLock>, "ticket");
CONTEND_SUBJECT(Locked<McsLock>, "mcs");
CONTEND_SUBJECT(Locked<FutexLock>, "futex");
CONTEND_SUBJECT(Locked<std::mutex>, "std-mutex");
CONTEND_SUBJECT(Locked<SleepingQueueLock>, "sleeping-queue");
