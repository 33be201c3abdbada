// Clients walk a shared list of ten nodes, and hold a counted reference to each node as they pass it.
//
// This is the reference-counted routing table that Paul McKenney measures in "Is Parallel Programming Hard".
// The nodes are allocated one after another, so neighbours share cache lines.
#include <atomic>
#include <contend/subject.hpp>
#include <memory>

struct RefcountList {
  static constexpr int kNodes = 10;

  struct Node {
    std::atomic<int> references{1};
    std::unique_ptr<Node> next;
    long key = 0;
    long value = 0;
    std::atomic<bool> freed{false};
  };

  std::unique_ptr<Node> head;

  RefcountList() {
    for (int key = 0; key < kNodes; ++key) head.reset(new Node{.next = std::move(head), .key = key});
  }

  void operation(contend::Client& me) {
    const long key = me.random(kNodes);
    for (Node* node = head.get();; node = node->next.get()) {
      int seen = 0;
      do {
        contend::expect(!node->freed.load(std::memory_order_relaxed), "a node was freed while it was listed");
        seen = node->references.load(std::memory_order_relaxed);
      } while (!node->references.compare_exchange_strong(seen, seen + 1));
      const bool is_found = node->key == key;
      node->references.fetch_sub(1);
      if (is_found) return;
    }
  }

  void audit() const {
    for (const Node* node = head.get(); node != nullptr; node = node->next.get())
      contend::expect(node->references == 1, "a reference was lost or left");
  }
};
CONTEND_SUBJECT(RefcountList, "lookups");
