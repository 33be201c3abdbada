// Classic mistakes, each beside its sound twin. The name of a mistake starts with "broken".
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cassert>
#include <contend/subject.hpp>
#include <cstring>
#include <stdexcept>
#include <utility>

using contend::Client;
using contend::expect;

constexpr auto relaxed = std::memory_order_relaxed;
constexpr auto acquire = std::memory_order_acquire;
constexpr auto release = std::memory_order_release;
constexpr auto acq_rel = std::memory_order_acq_rel;
constexpr auto seq_cst = std::memory_order_seq_cst;

void futex_wait(std::atomic<int>& word, int value) {
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, nullptr);
}
void futex_wake(std::atomic<int>& word) { syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1); }

template <class Lock>
struct Counter {
  Lock lock;
  long count = 0;

  void operation(Client&) {
    lock.lock();
    ++count;
    lock.unlock();
  }
};

template <std::memory_order unlocking>
struct SpinLock {
  std::atomic<int> held{0};

  void lock() {
    while (held.exchange(1, acquire) != 0) {
    }
  }
  void unlock() { held.fetch_sub(1, unlocking); }
};
CONTEND_SUBJECT(Counter<SpinLock<release>>, "unlock");
CONTEND_SUBJECT(Counter<SpinLock<relaxed>>, "broken-unlock");

template <std::memory_order raising>
struct Dekker {
  std::atomic<bool> wants[2] = {};
  long count = 0;

  void operation(Client& me) {
    if (me.index() > 1) return;
    wants[me.index()].store(true, raising);
    if (!wants[1 - me.index()].load(seq_cst)) ++count;
    wants[me.index()].store(false, release);
  }
};
CONTEND_SUBJECT(Dekker<seq_cst>, "dekker");
CONTEND_SUBJECT(Dekker<release>, "broken-dekker");

// Spins, and then sleeps. A waiter that was woken must leave the mark that others may still sleep.
template <bool keeps_mark>
struct FutexLock {
  std::atomic<int> state{0};

  bool take(int mark) {
    int free = 0;
    return state.compare_exchange_strong(free, mark, acquire);
  }
  void lock() {
    for (int spins = 0; spins < 1000; ++spins) {
      if (take(1)) return;
    }
    while (state.exchange(2, acquire) != 0) {
      futex_wait(state, 2);
      if (take(keeps_mark ? 2 : 1)) return;
    }
  }
  void unlock() {
    if (state.exchange(0, release) == 2) futex_wake(state);
  }
};
CONTEND_SUBJECT(Counter<FutexLock<true>>, "wake-up");
CONTEND_SUBJECT(Counter<FutexLock<false>>, "broken-wake-up");

// The unlocking store may still be in the store buffer when the waiters are counted.
template <std::memory_order unlocking>
struct CountingLock {
  std::atomic<int> held{0};
  std::atomic<int> waiters{0};

  void lock() {
    while (held.exchange(1, acquire) != 0) {
      waiters.fetch_add(1, relaxed);
      futex_wait(held, 1);
      waiters.fetch_sub(1, relaxed);
    }
  }
  void unlock() {
    held.store(0, unlocking);
    if (waiters.load(seq_cst) > 0) futex_wake(held);
  }
};
CONTEND_SUBJECT(Counter<CountingLock<seq_cst>>, "waiter-count");
CONTEND_SUBJECT(Counter<CountingLock<release>>, "broken-waiter-count");

// A Treiber stack of three nodes, whose head is a pointer and a tag in 16 bytes.
template <long tag_step>
struct Stack {
  struct Node {
    std::atomic<Node*> next{nullptr};
    std::atomic<bool> is_taken{true};
  };
  struct alignas(16) Head {
    Node* node;
    long tag;
  };

  std::atomic<Head> head{};
  Node nodes[3];
  Node* kept[4] = {};

  Stack() {
    for (Node& node : nodes) push(&node);
  }
  void push(Node* node) {
    if (node == nullptr) return;
    node->is_taken.store(false, relaxed);
    Head old = head.load(relaxed);
    do {
      node->next.store(old.node, relaxed);
    } while (!head.compare_exchange_weak(old, {node, old.tag + tag_step}, release, relaxed));
  }
  Node* pop() {
    Head old = head.load(acquire);
    while (old.node != nullptr &&
           !head.compare_exchange_weak(old, {old.node->next.load(relaxed), old.tag + tag_step}, acquire)) {
    }
    expect(old.node == nullptr || !old.node->is_taken.exchange(true, relaxed), "a node was popped twice");
    return old.node;
  }
  void operation(Client& me) {
    Node* node = pop();
    push(kept[me.index()]);
    kept[me.index()] = node;
  }
};
CONTEND_SUBJECT(Stack<1>, "aba");
CONTEND_SUBJECT(Stack<0>, "broken-aba");

// Its nodes are on the stack, so each operation reuses the frame of the last.
template <bool raises_first>
struct Mcs {
  struct Node {
    std::atomic<Node*> next{nullptr};
    std::atomic<bool> waiting{raises_first};
  };

  std::atomic<Node*> tail{nullptr};
  long count = 0;

  void operation(Client&) {
    Node node;
    if (Node* before = tail.exchange(&node, acq_rel)) {
      before->next.store(&node, release);
      if (!raises_first) node.waiting.store(true, relaxed);
      while (node.waiting.load(acquire)) {
      }
    }
    ++count;
    Node* last = &node;
    if (tail.compare_exchange_strong(last, nullptr, release, relaxed)) return;
    while (node.next.load(acquire) == nullptr) {
    }
    node.next.load(relaxed)->waiting.store(false, release);
  }
};
CONTEND_SUBJECT(Mcs<true>, "mcs");
CONTEND_SUBJECT(Mcs<false>, "broken-mcs");

// Blocks pass from one client to another, which frees and reuses them.
template <bool peeks>
struct Mailbox {
  std::atomic<long*> slot{new long(1)};

  void operation(Client&) {
    if (peeks) expect(*slot.load() == 1, "the letter has changed");
    delete slot.exchange(new long(1));
  }
};
CONTEND_SUBJECT(Mailbox<false>, "free");
CONTEND_SUBJECT(Mailbox<true>, "broken-free");

struct Dangling {
  long* volatile block = new long(1);

  void operation(Client& me) {
    if (me.index() != 0) return;
    ++*block;
    delete block;
  }
};
CONTEND_SUBJECT(Dangling, "broken-dangling");

template <int overlap>
struct Bytes {
  char bytes[16] = {};

  void operation(Client& me) { __builtin_memset(bytes + 3 * me.index(), 1, 3 + overlap); }
};
CONTEND_SUBJECT(Bytes<0>, "bytes");
CONTEND_SUBJECT(Bytes<1>, "broken-bytes");

// One client writes a byte, and the others read a string that ends before it, or includes it.
template <int written, bool compares>
struct Strings {
  char text[8] = "abc";
  char same[8] = "abc";

  void operation(Client& me) {
    if (me.index() == 0) {
      text[written] = same[written];
    } else {
      expect(compares ? std::strcmp(text, same) == 0 : std::strlen(text) == 3, "the string changed");
    }
  }
};
using SoundLength = Strings<4, false>;
using RacyLength = Strings<3, false>;
using SoundComparison = Strings<4, true>;
using RacyComparison = Strings<3, true>;
CONTEND_SUBJECT(SoundLength, "strlen");
CONTEND_SUBJECT(RacyLength, "broken-strlen");
CONTEND_SUBJECT(SoundComparison, "strcmp");
CONTEND_SUBJECT(RacyComparison, "broken-strcmp");

// The unlock stores to one half of the word to which the lock adds.
struct HalvedTicketLock {
  union {
    unsigned both = 0;
    unsigned short halves[2];
  };

  void lock() {
    const unsigned seen = __atomic_fetch_add(&both, 1U << 16, __ATOMIC_ACQUIRE);
    for (unsigned short served = seen; served != seen >> 16;)
      served = __atomic_load_n(halves, __ATOMIC_ACQUIRE);
  }
  void unlock() { __atomic_store_n(halves, __atomic_load_n(halves, __ATOMIC_RELAXED) + 1, __ATOMIC_RELEASE); }
};
CONTEND_SUBJECT(Counter<HalvedTicketLock>, "mixed-sizes");

// A seqlock over plain data. It races, so it is checked with --ignore-race.
template <bool waits_for_writer>
struct Seqlock {
  std::atomic<int> version{0};
  long first = 0, second = 0;

  void operation(Client& me) {
    const int seen = version.load(acquire);
    if (me.index() == 0) {
      version.store(seen + 1, relaxed);
      std::atomic_thread_fence(release);
      first = second = seen + 2;
      version.store(seen + 2, release);
    } else if (seen % 2 == 0 || !waits_for_writer) {
      const long difference = first - second;
      std::atomic_thread_fence(acquire);
      expect(difference == 0 || version.load(relaxed) != seen, "a torn pair was accepted");
    }
  }
};
CONTEND_SUBJECT(Seqlock<true>, "broken-only-by-its-race");
CONTEND_SUBJECT(Seqlock<false>, "broken-seqlock");

// Every schedule writes more pages than are saved one by one, and must find them as they were.
struct LargeTable {
  static constexpr int kPages = 4200;
  char* pages = new char[kPages * 4096]();
  bool is_written = false;

  void operation(Client& me) {
    if (me.index() != 0 || std::exchange(is_written, true)) return;
    for (int page = me.random(2) * 4190; page < kPages; ++page)
      expect(pages[page * 4096]++ == 0, "a write has outlasted its schedule");
  }
};
CONTEND_SUBJECT(LargeTable, "large-table");

// Calls `fail` when two clients are inside at once.
template <void (*fail)()>
struct Meeting {
  std::atomic<int> inside{0};

  void operation(Client&) {
    if (inside.fetch_add(1) > 0) fail();
    inside.fetch_sub(1);
  }
};

int* volatile nowhere = nullptr;
int recurse(int depth) { return nowhere == nullptr ? recurse(depth + 1) + recurse(depth + 2) : depth; }
void crash() { *nowhere = 1; }
void overflow() { *nowhere = recurse(0); }
void fail_assertion() { assert(nowhere != nullptr); }
void throw_error() { throw std::runtime_error("too crowded"); }
CONTEND_SUBJECT(Meeting<crash>, "broken-crash");
CONTEND_SUBJECT(Meeting<overflow>, "broken-overflow");
CONTEND_SUBJECT(Meeting<fail_assertion>, "broken-assertion");
CONTEND_SUBJECT(Meeting<throw_error>, "broken-exception");

struct Unbuildable : Meeting<crash> {
  Unbuildable() { crash(); }
};
CONTEND_SUBJECT(Unbuildable, "broken-constructor");
