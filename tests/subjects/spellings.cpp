// Groups of subjects that make the same machine code, or nearly so, from different source. Each group must
// get one throughput. The first of a group uses std::atomic or its builtins.
#include <atomic>
#include <contend/subject.hpp>
#include <mutex>

using namespace std::chrono_literals;

enum class By { atomic, volatile_word, plain, assembly };

template <By by>
[[gnu::always_inline]] inline int read_word(int& word) {
  if (by == By::atomic) return __atomic_load_n(&word, __ATOMIC_RELAXED);
  if (by == By::volatile_word) return *static_cast<volatile int*>(&word);
  int value = 0;
  if (by == By::assembly) asm volatile("movl %1, %0" : "=r"(value) : "m"(word));
  asm volatile("" ::: "memory");
  return by == By::assembly ? value : word;
}

template <By by>
[[gnu::always_inline]] inline void write_word(int& word, int value) {
  asm volatile("" ::: "memory");
  if (by == By::atomic) __atomic_store_n(&word, value, __ATOMIC_RELAXED);
  if (by == By::volatile_word) *static_cast<volatile int*>(&word) = value;
  if (by == By::plain) word = value;
  if (by == By::assembly) asm volatile("movl %1, %0" : "=m"(word) : "r"(value));
}

template <By by>
[[gnu::always_inline]] inline void relax() {
  if (by == By::assembly) {
    asm volatile("pause");
  } else if (by == By::plain) {
    asm volatile("rep; nop");
  } else {
    __builtin_ia32_pause();
  }
}

// The clients take turns in the order of their tickets.
template <By by>
struct Turns {
  alignas(64) std::atomic<int> tickets{0};
  alignas(64) int turn = 0;

  void operation(contend::Client& me) {
    me.work(300ns);
    const int ticket = tickets.fetch_add(1);
    while (read_word<by>(turn) != ticket) relax<by>();
    me.work(100ns);
    write_word<by>(turn, ticket + 1);
  }
};
CONTEND_SUBJECT(Turns<By::atomic>, "turns-atomic");
CONTEND_SUBJECT(Turns<By::volatile_word>, "turns-volatile");
CONTEND_SUBJECT(Turns<By::plain>, "turns-plain");
CONTEND_SUBJECT(Turns<By::assembly>, "turns-assembly");

// A spinlock that backs off.
template <By by>
struct Backoff {
  alignas(64) int held = 0;
  alignas(64) int inside = 0;

  bool try_lock() {
    if (by != By::assembly) return __atomic_exchange_n(&held, 1, __ATOMIC_ACQUIRE) == 0;
    int was = 1;
    asm volatile("xchgl %0, %1" : "+r"(was), "+m"(held) : : "memory");
    return was == 0;
  }

  void operation(contend::Client& me) {
    me.work(300ns);
    while (!try_lock()) {
      for (int turn = 0; turn < 8; ++turn) relax<by>();
    }
    contend::expect(++inside == 1, "two clients hold the lock");
    me.work(50ns);
    --inside;
    write_word<by>(held, 0);
  }
};
CONTEND_SUBJECT(Backoff<By::atomic>, "backoff-atomic");
CONTEND_SUBJECT(Backoff<By::volatile_word>, "backoff-volatile");
CONTEND_SUBJECT(Backoff<By::plain>, "backoff-plain");
CONTEND_SUBJECT(Backoff<By::assembly>, "backoff-assembly");

template <By by>
struct Increment {
  int counter = 0;

  bool replace(int& seen) {
    if (by == By::atomic)
      return __atomic_compare_exchange_n(&counter, &seen, seen + 1, false, __ATOMIC_SEQ_CST,
                                         __ATOMIC_SEQ_CST);
    bool replaced = false;
    asm volatile("lock; cmpxchgl %3, %1" : "+a"(seen), "+m"(counter), "=@ccz"(replaced) : "r"(seen + 1));
    return replaced;
  }

  void operation(contend::Client& me) {
    me.work(100ns);
    for (int seen = read_word<by>(counter); !replace(seen);) {
    }
  }
};
CONTEND_SUBJECT(Increment<By::atomic>, "increment-atomic");
CONTEND_SUBJECT(Increment<By::assembly>, "increment-assembly");

// Each client has a tally of its own, which it publishes with a fence, or guards with a lock of its own.
template <By by, int stride, bool locks>
struct Tallies {
  struct alignas(128) Guard {
    std::mutex mutex;
  };
  Guard guards[16];
  int tallies[16 * stride]{};

  void operation(contend::Client& me) {
    me.work(150ns);
    const int own = me.index();
    if (locks) guards[own].mutex.lock();
    write_word<by>(tallies[own * stride], read_word<by>(tallies[own * stride]) + 1);
    if (locks) {
      guards[own].mutex.unlock();
    } else if (by == By::assembly) {
      asm volatile("mfence");
    } else {
      std::atomic_thread_fence(std::memory_order_seq_cst);
    }
  }
};
template <By by>
using Fenced = Tallies<by, 1, false>;
template <By by>
using Guarded = Tallies<by, 1, true>;
using Apart = Tallies<By::plain, 32, false>;
CONTEND_SUBJECT(Fenced<By::atomic>, "fenced-atomic");
CONTEND_SUBJECT(Fenced<By::volatile_word>, "fenced-volatile");
CONTEND_SUBJECT(Fenced<By::plain>, "fenced-plain");
CONTEND_SUBJECT(Fenced<By::assembly>, "fenced-assembly");
CONTEND_SUBJECT(Guarded<By::atomic>, "guarded-atomic");
CONTEND_SUBJECT(Guarded<By::plain>, "guarded-plain");
CONTEND_SUBJECT(Apart, "apart");

// One client keeps changing a word, and the others read the word beside it.
template <By by>
struct Neighbour {
  std::atomic<int> busy{0};
  int setting = 1;

  void operation(contend::Client& me) {
    me.work(100ns);
    me.index() == 0 ? void(busy.fetch_add(1)) : contend::expect(read_word<by>(setting) == 1, "it changed");
  }
};
CONTEND_SUBJECT(Neighbour<By::atomic>, "neighbour-atomic");
CONTEND_SUBJECT(Neighbour<By::plain>, "neighbour-plain");
