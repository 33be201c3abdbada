// A subject for each thing that the manual says a subject may use, and some that must fail.
#include <array>
#include <atomic>
#include <cassert>
#include <condition_variable>
#include <contend/subject.hpp>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <semaphore>
#include <shared_mutex>
#include <stdexcept>
#include <thread>
#include <vector>

using contend::Client;
using contend::expect;
using namespace std::chrono_literals;

struct Readers {
  std::shared_mutex lock;
  long a = 0;
  long b = 0;

  void operation(Client& me) {
    if (me.random(100) < 20) {
      const std::lock_guard guard(lock);
      ++a;
      me.work(50ns);
      ++b;
    } else {
      const std::shared_lock guard(lock);
      expect(a == b, "a reader saw half a write");
    }
  }
  void audit() const { expect(a == b && a > 0, "a write was lost"); }
};
CONTEND_SUBJECT(Readers, "readers");

// One producer feeds all other clients, which block until there is a batch for them.
template <std::size_t batch, int producer>
struct Channel {
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::shared_ptr<int>> items;

  void operation(Client& me) {
    std::unique_lock guard(mutex);
    if (me.index() == producer) {
      changed.wait(guard, [&] { return items.size() < 4 * batch; });
      items.push_back(std::make_shared<int>(1));
    } else {
      changed.wait(guard, [&] { return items.size() >= batch; });
      items.resize(items.size() - batch);
    }
    changed.notify_all();
  }
};
using SingleItems = Channel<1, 0>;
using Batches = Channel<5, 2>;
CONTEND_SUBJECT(SingleItems, "channel");
CONTEND_SUBJECT(Batches, "batches");

// No operation ends until every client has begun one.
struct Barrier {
  std::atomic<int> arrivals{0};

  void operation(Client& me) {
    const int round = arrivals++ / me.count();
    arrivals.notify_all();
    for (int seen = 0; (seen = arrivals) / me.count() == round;) arrivals.wait(seen);
  }
};
CONTEND_SUBJECT(Barrier, "barrier");

struct Waiting {
  std::atomic<int> held{0};
  std::counting_semaphore<2> seats{2};
  std::timed_mutex timed;
  int inside = 0;
  long builtin = 0;

  void operation(Client& me) {
    while (held.exchange(1, std::memory_order_acquire) == 1) held.wait(1);
    expect(++inside == 1, "two clients are inside");
    me.work(20ns);
    --inside;
    held.store(0);
    held.notify_one();
    if (seats.try_acquire()) seats.release();
    if (timed.try_lock_for(1us)) {
      me.random(20) == 0 ? std::this_thread::sleep_for(5us) : std::this_thread::yield();
      timed.unlock();
    }
    __sync_fetch_and_add(&builtin, 1);
  }
};
CONTEND_SUBJECT(Waiting, "waiting");

std::atomic<long> global_operations{0};
std::vector<int> global_table(10, 7);
thread_local std::vector<int> own_index;

struct alignas(512) Variables {
  std::atomic<long> operations{0};

  void operation(Client& me) {
    static const auto once = std::make_unique<int>(42);
    if (own_index.empty()) own_index.push_back(me.index());
    expect(own_index[0] == me.index() && *once == 42 && global_table[9] == 7, "a variable is another's");
    ++operations;
    ++global_operations;
  }
  void audit() const {
    expect(operations == global_operations, "a global variable outlived its run");
    expect(reinterpret_cast<std::uintptr_t>(this) % 512 == 0, "the subject is not aligned");
  }
};
CONTEND_SUBJECT(Variables, "variables");

template <std::size_t alignment>
struct Counters {
  struct alignas(alignment) Counter {
    std::atomic<long> hits{0};
  };
  std::array<Counter, 64> counters;

  void operation(Client& me) {
    ++counters[me.index()].hits;  // the line that the profile must name
  }
};
CONTEND_SUBJECT(Counters<8>, "packed");
CONTEND_SUBJECT(Counters<128>, "padded");

template <int mistake>
struct Broken {
  std::mutex mutex;
  std::atomic<long*> nowhere{nullptr};

  void operation(Client& /*me*/) {
    if (mistake == 0) expect(false, "my own words");
    if (mistake == 1) throw std::runtime_error("thrown words");
    if (mistake == 2) ++*nowhere.load();
    if (mistake == 3) mutex.lock();
    assert(mistake != 4);
  }
  void audit() const { expect(mistake != 5, "audited words"); }
};
CONTEND_SUBJECT(Broken<0>, "expects");
CONTEND_SUBJECT(Broken<1>, "throws");
CONTEND_SUBJECT(Broken<2>, "crashes");
CONTEND_SUBJECT(Broken<3>, "hangs");
CONTEND_SUBJECT(Broken<4>, "asserts");
CONTEND_SUBJECT(Broken<5>, "audits");
