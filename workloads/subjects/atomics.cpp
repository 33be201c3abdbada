// All clients add to one counter: by fetch-and-add, by a compare-and-swap loop, or by a load and a store.
#include <atomic>
#include <contend/subject.hpp>

struct FetchAndAdd {
  std::atomic<long> counter{0};

  void operation(contend::Client& /*me*/) { counter.fetch_add(1, std::memory_order_relaxed); }
};
CONTEND_SUBJECT(FetchAndAdd, "fetch-and-add");

// A failed compare-and-swap returns the value that it found, and the next attempt starts from that.
struct CompareAndSwap {
  std::atomic<long> counter{0};

  void operation(contend::Client& /*me*/) {
    long seen = counter.load(std::memory_order_relaxed);
    while (!counter.compare_exchange_weak(seen, seen + 1)) {
    }
  }
};
CONTEND_SUBJECT(CompareAndSwap, "compare-and-swap");

// Additions get lost, so this counts attempts. It shows what the cache line costs without an atomic
// instruction.
struct LoadAndStore {
  std::atomic<long> counter{0};

  void operation(contend::Client& /*me*/) {
    counter.store(counter.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }
};
CONTEND_SUBJECT(LoadAndStore, "load-and-store");
