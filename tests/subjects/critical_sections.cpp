// Each lock with a critical section of 4 us, and with one of half that.
#include <chrono>
#include <shared_mutex>

#include "../../workloads/subjects/locks.cpp"

namespace {

using namespace std::chrono_literals;

// Its memory orders do not tell taking it from releasing it.
class DefaultOrderLock {
 public:
  void lock() {
    for (int seen = 0; state_ != 0 || !state_.compare_exchange_weak(seen, 1); seen = 0) pause_briefly();
  }
  void unlock() { --state_; }

 private:
  std::atomic<int> state_{0};
};

// The work on both sides of the lock must keep its length.
template <class Lock, int hold_ns>
struct Section {
  Lock lock;

  void operation(contend::Client& me) {
    me.work(std::chrono::nanoseconds(me.random(12000)));
    lock.lock();
    me.work(std::chrono::nanoseconds(hold_ns));
    lock.unlock();
    me.work(6us);
  }
};

template <int hold_ns>
struct Readers {
  std::shared_mutex lock;

  void operation(contend::Client& me) {
    if (me.random(5) == 0) {
      const std::lock_guard guard(lock);
      me.work(std::chrono::nanoseconds(hold_ns));
    } else {
      const std::shared_lock guard(lock);
      me.work(std::chrono::nanoseconds(hold_ns));
    }
    me.work(6us);
  }
};

// Nearly everybody waits for `outer`, but only because its holder waits for `inner`.
struct Nested {
  alignas(128) TicketLock outer;
  alignas(128) TicketLock inner;

  void operation(contend::Client& me) {
    if (me.index() == 0) {
      const std::lock_guard guard(inner);
      return me.work(20us);
    }
    const std::scoped_lock first(outer);
    const std::scoped_lock second(inner);
    me.work(100ns);
  }
};

template <int hold_ns>
using TestAndSet = Section<TestAndSetLock<true>, hold_ns>;
template <int hold_ns>
using DefaultOrder = Section<DefaultOrderLock, hold_ns>;
template <int hold_ns>
using Ticket = Section<TicketLock, hold_ns>;
template <int hold_ns>
using Mcs = Section<McsLock, hold_ns>;
template <int hold_ns>
using Mutex = Section<std::mutex, hold_ns>;

}  // namespace

CONTEND_SUBJECT(TestAndSet<4000>, "test-and-set-whole");
CONTEND_SUBJECT(TestAndSet<2000>, "test-and-set-half");
CONTEND_SUBJECT(DefaultOrder<4000>, "default-order-whole");
CONTEND_SUBJECT(DefaultOrder<2000>, "default-order-half");
CONTEND_SUBJECT(Ticket<4000>, "ticket-whole");
CONTEND_SUBJECT(Ticket<2000>, "ticket-half");
CONTEND_SUBJECT(Mcs<4000>, "mcs-whole");
CONTEND_SUBJECT(Mcs<2000>, "mcs-half");
CONTEND_SUBJECT(Mutex<4000>, "mutex-whole");
CONTEND_SUBJECT(Mutex<2000>, "mutex-half");
CONTEND_SUBJECT(Readers<4000>, "readers-whole");
CONTEND_SUBJECT(Readers<2000>, "readers-half");
CONTEND_SUBJECT(Nested, "nested");
