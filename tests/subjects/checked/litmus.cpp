// The standard litmus tests. Each subject fails if it shows the weak outcome, so those that C++ allows must
// be found and those that it forbids must pass.
#include <atomic>
#include <contend/subject.hpp>

constexpr auto relaxed = std::memory_order_relaxed;
constexpr auto acquire = std::memory_order_acquire;
constexpr auto release = std::memory_order_release;
constexpr auto acq_rel = std::memory_order_acq_rel;
constexpr auto seq_cst = std::memory_order_seq_cst;

template <std::memory_order order>
void fence() {
  if constexpr (order != relaxed) std::atomic_thread_fence(order);
}

struct Words {
  std::atomic<int> x{0}, y{0};
  int a = -1, b = -1, c = -1, d = -1;
};

// Each of the first clients runs its thread of the test once.
template <class Test>
struct Litmus : Test {
  bool done[4] = {};

  void operation(contend::Client& me) {
    if (me.count() < Test::kThreads || me.index() >= Test::kThreads || done[me.index()]) return;
    done[me.index()] = true;
    this->run(me.index());
  }
  void audit() const { contend::expect(!done[0] || !this->is_weak(), "the weak outcome"); }
};

#define LITMUS(name, ...) CONTEND_SUBJECT(decltype(Litmus<__VA_ARGS__>()), name)

template <std::memory_order store, std::memory_order between, std::memory_order load>
struct StoreBuffering : Words {
  static constexpr int kThreads = 2;
  void run(int thread) {
    (thread == 0 ? x : y).store(1, store);
    fence<between>();
    (thread == 0 ? a : b) = (thread == 0 ? y : x).load(load);
  }
  bool is_weak() const { return a == 0 && b == 0; }
};
LITMUS("allowed-sb-release-acquire", StoreBuffering<release, relaxed, acquire>);
LITMUS("allowed-sb-acq-rel-fences", StoreBuffering<relaxed, acq_rel, relaxed>);
LITMUS("allowed-sb-seq-cst-stores", StoreBuffering<seq_cst, relaxed, acquire>);
LITMUS("allowed-sb-seq-cst-loads", StoreBuffering<release, relaxed, seq_cst>);
LITMUS("forbidden-sb-seq-cst", StoreBuffering<seq_cst, relaxed, seq_cst>);
LITMUS("forbidden-sb-fences", StoreBuffering<relaxed, seq_cst, relaxed>);

struct StoreBufferingWithOneFence : StoreBuffering<seq_cst, relaxed, seq_cst> {
  void run(int thread) {
    if (thread == 0) return StoreBuffering::run(0);
    y.store(1, relaxed);
    fence<seq_cst>();
    b = x.load(relaxed);
  }
};
LITMUS("forbidden-sb-fence-and-seq-cst", StoreBufferingWithOneFence);

template <std::memory_order store, std::memory_order load, bool fences = false>
struct MessagePassing : Words {
  static constexpr int kThreads = 2;
  void run(int thread) {
    if (thread == 0) {
      x.store(1, relaxed);
      fence<fences ? release : relaxed>();
      y.store(1, store);
    } else {
      a = y.load(load);
      fence<fences ? acquire : relaxed>();
      b = x.load(relaxed);
    }
  }
  bool is_weak() const { return a == 1 && b == 0; }
};
LITMUS("allowed-mp-no-release", MessagePassing<relaxed, acquire>);
LITMUS("allowed-mp-no-acquire", MessagePassing<release, relaxed>);
LITMUS("forbidden-mp", MessagePassing<release, acquire>);
LITMUS("forbidden-mp-fences", MessagePassing<relaxed, relaxed, true>);

// A read-modify-write continues a release sequence, and a store ends it.
template <bool modifies>
struct ReleaseSequence : MessagePassing<release, acquire> {
  static constexpr int kThreads = 3;
  void run(int thread) {
    if (thread < 2) return MessagePassing::run(thread);
    if (y.load(relaxed) == 1) modifies ? void(y.fetch_add(1, relaxed)) : y.store(2, relaxed);
  }
  bool is_weak() const { return a == 2 && b == 0; }
};
LITMUS("allowed-release-sequence-store", ReleaseSequence<false>);
LITMUS("forbidden-release-sequence", ReleaseSequence<true>);

template <std::memory_order failure>
struct FailedCas : MessagePassing<release, acquire> {
  void run(int thread) {
    if (thread == 0) return MessagePassing::run(0);
    a = 7;
    y.compare_exchange_strong(a, 8, seq_cst, failure);
    b = x.load(relaxed);
  }
};
LITMUS("allowed-failed-cas-relaxed", FailedCas<relaxed>);
LITMUS("forbidden-failed-cas-acquire", FailedCas<acquire>);

template <bool weak>
struct LoneCas : Words {
  static constexpr int kThreads = 1;
  void run(int) {
    int zero = 0;
    a = weak ? x.compare_exchange_weak(zero, 1) : x.compare_exchange_strong(zero, 1);
  }
  bool is_weak() const { return a == 0; }
};
LITMUS("allowed-weak-cas-fails", LoneCas<true>);
LITMUS("forbidden-strong-cas-fails", LoneCas<false>);

template <std::memory_order store, std::memory_order load>
struct IndependentReads : Words {
  static constexpr int kThreads = 4;
  void run(int thread) {
    if (thread < 2) return (thread == 0 ? x : y).store(1, store);
    (thread == 2 ? a : c) = (thread == 2 ? x : y).load(load);
    (thread == 2 ? b : d) = (thread == 2 ? y : x).load(load);
  }
  bool is_weak() const { return a == 1 && b == 0 && c == 1 && d == 0; }
};
LITMUS("allowed-iriw", IndependentReads<release, acquire>);
LITMUS("forbidden-iriw", IndependentReads<seq_cst, seq_cst>);

template <std::memory_order store>
struct WriteToReadCausality : Words {
  static constexpr int kThreads = 3;
  void run(int thread) {
    if (thread == 0) x.store(1, relaxed);
    if (thread == 1 && x.load(relaxed) == 1) y.store(1, store);
    if (thread == 2 && y.load(acquire) == 1) a = x.load(relaxed);
  }
  bool is_weak() const { return a == 0; }
};
LITMUS("allowed-wrc", WriteToReadCausality<relaxed>);
LITMUS("forbidden-wrc", WriteToReadCausality<release>);

template <std::memory_order store>
struct TwoPlusTwoWrites : Words {
  static constexpr int kThreads = 2;
  void run(int thread) {
    (thread == 0 ? x : y).store(1, store);
    (thread == 0 ? y : x).store(2, store);
  }
  bool is_weak() const { return x == 1 && y == 1; }
};
LITMUS("allowed-2+2w", TwoPlusTwoWrites<release>);
LITMUS("forbidden-2+2w", TwoPlusTwoWrites<seq_cst>);

// The next four are from the paper on RC11 (Lahav and others, 2017). Compilers' code for POWER shows them.
struct IriwWithAcquire : IndependentReads<seq_cst, seq_cst> {
  void run(int thread) {
    if (thread < 2) return IndependentReads::run(thread);
    (thread == 2 ? a : c) = (thread == 2 ? x : y).load(acquire);
    (thread == 2 ? b : d) = (thread == 2 ? y : x).load(seq_cst);
  }
};
LITMUS("allowed-iriw-acquire-seq-cst", IriwWithAcquire);

struct ReadsOwnStore : StoreBuffering<relaxed, relaxed, seq_cst> {
  void run(int thread) {
    (thread == 0 ? x : y).store(1, relaxed);
    (thread == 0 ? c : d) = (thread == 0 ? x : y).load(seq_cst);
    (thread == 0 ? a : b) = (thread == 0 ? y : x).load(seq_cst);
  }
};
LITMUS("allowed-sb-own-store", ReadsOwnStore);

template <std::memory_order load>
struct MergedWrites : Words {
  static constexpr int kThreads = 3;
  void run(int thread) {
    if (thread == 0) a = x.load(load), b = y.load(seq_cst);
    if (thread == 1) x.store(1, seq_cst), x.store(2, seq_cst);
    if (thread == 2) y.store(1, seq_cst), c = x.load(seq_cst);
  }
  bool is_weak() const { return a == 2 && b == 0 && c == 0; }
};
LITMUS("allowed-ww-merge", MergedWrites<acquire>);
LITMUS("forbidden-ww-merge", MergedWrites<seq_cst>);

template <std::memory_order store>
struct Z6 : Words {
  static constexpr int kThreads = 3;
  void run(int thread) {
    if (thread == 0) x.store(1, seq_cst), y.store(1, store);
    if (thread == 1) b = y.fetch_add(1, seq_cst), c = y.load(relaxed);
    if (thread == 2) y.store(3, seq_cst), a = x.load(seq_cst);
  }
  bool is_weak() const { return a == 0 && b == 1 && c == 3; }
};
LITMUS("allowed-z6u", Z6<release>);
LITMUS("forbidden-z6", Z6<seq_cst>);

struct ReadCoherence : Words {
  static constexpr int kThreads = 4;
  void run(int thread) {
    if (thread < 2) return x.store(thread + 1, relaxed);
    (thread == 2 ? a : c) = x.load(relaxed);
    (thread == 2 ? b : d) = x.load(relaxed);
  }
  bool is_weak() const { return (a > 0 && b == 0) || (a == 1 && b == 2 && c == 2 && d == 1); }
};
LITMUS("forbidden-corr", ReadCoherence);

struct Atomicity : Words {
  static constexpr int kThreads = 2;
  void run(int thread) { thread == 0 ? void(a = x.fetch_add(1, relaxed)) : x.store(5, relaxed); }
  bool is_weak() const { return x == 1; }
};
LITMUS("forbidden-store-inside-rmw", Atomicity);

struct LoadBuffering : Words {
  static constexpr int kThreads = 2;
  void run(int thread) {
    (thread == 0 ? a : b) = (thread == 0 ? x : y).load(acquire);
    (thread == 0 ? y : x).store(1, release);
  }
  bool is_weak() const { return a == 1 && b == 1; }
};
LITMUS("forbidden-lb", LoadBuffering);
