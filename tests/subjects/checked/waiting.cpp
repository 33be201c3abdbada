// Ways of waiting that a checker could take for a hang, and hangs that it could take for waiting. The name of
// a hang starts with "broken".
#include <atomic>
#include <condition_variable>
#include <contend/subject.hpp>
#include <mutex>
#include <shared_mutex>
#include <thread>

using contend::Client;
using contend::expect;
using namespace std::chrono_literals;

// Client 0 produces, and the others consume.
template <class Channel>
struct Roles : Channel {
  void operation(Client& me) { me.index() == 0 ? this->put() : this->take(); }
};

struct Items {
  std::mutex mutex;
  std::condition_variable filled;
  int items = 0;

  void put() {
    const std::lock_guard guard(mutex);
    ++items;
    filled.notify_one();
  }
  void take() {
    std::unique_lock guard(mutex);
    filled.wait(guard, [&] { return items > 0; });
    --items;
  }
  bool try_take() {
    const std::lock_guard guard(mutex);
    return items > 0 && items-- > 0;
  }
};
CONTEND_SUBJECT(Roles<Items>, "consumers");

struct NotifiesOnlyTheFirst : Items {
  void put() {
    const std::lock_guard guard(mutex);
    if (items++ == 0) filled.notify_one();
  }
};
CONTEND_SUBJECT(Roles<NotifiesOnlyTheFirst>, "broken-notify");

struct Polls : Items {
  void take() {
    while (!try_take()) {
    }
  }
};
CONTEND_SUBJECT(Roles<Polls>, "polling");

struct WaitsBriefly : Items {
  void take() {
    std::unique_lock guard(mutex);
    while (items == 0) filled.wait_for(guard, 1ms);
    --items;
  }
};
CONTEND_SUBJECT(Roles<WaitsBriefly>, "short-timeout");

struct WaitsLong : Items {
  void take() {
    std::unique_lock guard(mutex);
    expect(filled.wait_for(guard, 10s, [&] { return items > 0; }), "nothing came");
    --items;
  }
};
CONTEND_SUBJECT(Roles<WaitsLong>, "long-timeout");

struct IgnoresTimeout : Items {
  void take() {
    std::unique_lock guard(mutex);
    filled.wait_for(guard, 1ms, [&] { return items > 0; });
    expect(items-- > 0, "there is no item");
  }
};
CONTEND_SUBJECT(Roles<IgnoresTimeout>, "broken-timeout");

struct IgnoresSpuriousWakes : Items {
  void take() {
    std::unique_lock guard(mutex);
    if (items == 0) filled.wait(guard);
    expect(items > 0, "there is no item");
  }
};
CONTEND_SUBJECT(Roles<IgnoresSpuriousWakes>, "broken-spurious-wake");

// Its sleep is only a way to pass the time.
struct SleepsOnce : Items {
  void take() {
    std::unique_lock guard(mutex);
    if (items == 0) filled.wait(guard);
    if (items > 0) --items;
  }
};
CONTEND_SUBJECT(Roles<SleepsOnce>, "sleeps-once");

struct TakesBatches : Items {
  void take() {
    for (int taken = 0; taken < 20; ++taken) Items::take();
  }
};
CONTEND_SUBJECT(Roles<TakesBatches>, "batches");

struct Barrier {
  std::atomic<int> arrived{0};
  std::atomic<int> round{0};

  void operation(Client& me) {
    const int seen = round.load();
    if (arrived.fetch_add(1) + 1 == me.count()) {
      arrived.store(0);
      round.fetch_add(1);
    }
    while (round.load() == seen) {
    }
  }
};
CONTEND_SUBJECT(Barrier, "barrier");

template <class Lock>
struct Counter {
  Lock lock;
  long count = 0;

  void operation(Client&) {
    const std::lock_guard guard(lock);
    ++count;
  }
};

template <class Word>
struct Flag {
  std::atomic<Word> held{0};

  bool try_lock() { return held.exchange(1, std::memory_order_acquire) == 0; }
  void unlock() { held.store(0, std::memory_order_release); }
};

template <class Word>
struct WaitingLock : Flag<Word> {
  void lock() {
    while (!this->try_lock()) this->held.wait(1, std::memory_order_relaxed);
  }
  void unlock() {
    Flag<Word>::unlock();
    this->held.notify_one();
  }
};
CONTEND_SUBJECT(Counter<WaitingLock<int>>, "atomic-wait");
CONTEND_SUBJECT(Counter<WaitingLock<char>>, "atomic-wait-byte");

struct BackingOff : Flag<int> {
  std::atomic<long> collisions{0};

  void lock() {
    for (int delay = 1; !try_lock(); delay = std::min(2 * delay, 64)) {
      collisions.fetch_add(1, std::memory_order_relaxed);
      if (delay == 32) std::this_thread::yield();
      if (delay == 64) std::this_thread::sleep_for(50us);
    }
  }
};
CONTEND_SUBJECT(Counter<BackingOff>, "back-off");

struct WatchesTheClock : Flag<int> {
  void lock() {
    const auto deadline = std::chrono::steady_clock::now() + 5s;
    while (!try_lock()) expect(std::chrono::steady_clock::now() < deadline, "the lock is stuck");
  }
};
CONTEND_SUBJECT(Counter<WatchesTheClock>, "deadline");

struct Peterson {
  std::atomic<bool> wants[2] = {};
  std::atomic<int> turn{0};
  long count = 0;

  void operation(Client& me) {
    const int other = 1 - me.index();
    if (other < 0) return;
    wants[me.index()] = true;
    turn = other;
    while (wants[other] && turn == other) {
    }
    ++count;
    wants[me.index()] = false;
  }
};
CONTEND_SUBJECT(Peterson, "two-words");

template <bool backs_out>
struct TwoLocks {
  std::mutex locks[2];
  long count = 0;

  void operation(Client& me) {
    const int first = me.random(2);
    backs_out ? std::lock(locks[first], locks[1 - first]) : (locks[first].lock(), locks[1 - first].lock());
    ++count;
    for (std::mutex& lock : locks) lock.unlock();
  }
};
CONTEND_SUBJECT(TwoLocks<true>, "try-locks");
CONTEND_SUBJECT(TwoLocks<false>, "broken-lock-order");

struct ForgetsToUnlock : Flag<int> {
  void operation(Client& me) {
    while (!try_lock()) {
    }
    if (me.random(4) != 0) unlock();
  }
};
CONTEND_SUBJECT(ForgetsToUnlock, "broken-forgotten-unlock");

// The poll is a race. It is no deadlock, because the holder never waits.
struct PollsVolatile {
  std::atomic<int> issued{0};
  volatile int serving = 0;

  void operation(Client&) {
    const int ticket = issued++;
    while (ticket > 0 && serving != ticket) {
    }
    issued.load();
    serving = ticket + 1;
  }
};
CONTEND_SUBJECT(PollsVolatile, "broken-volatile");

struct Library {
  std::shared_mutex lock;
  long count = 0;

  void operation(Client& me) {
    static const long* const step = new long(me.count());
    thread_local long seen = 0;
    if (me.random(2) == 0) {
      const std::lock_guard guard(lock);
      count += *step;
    } else {
      const std::shared_lock guard(lock);
      expect(count >= seen, "the count went back");
      seen = count;
    }
  }
};
CONTEND_SUBJECT(Library, "library");
