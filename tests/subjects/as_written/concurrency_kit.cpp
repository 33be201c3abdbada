// Concurrency Kit's spinlocks, ring and stack, as Debian ships them.
#include <contend/subject.hpp>

extern "C" {
#include <ck_ring.h>
#include <ck_spinlock.h>
#include <ck_stack.h>
}

using contend::Client;
using contend::expect;

constexpr int kMaxClients = 256;

template <class Lock>
struct Guarded {
  Lock lock;
  long a = 0;
  long b = 0;

  void operation(Client& me) {
    lock.lock(me.index());
    expect(a++ == b++, "a client saw half a write");
    lock.unlock(me.index());
  }
};

#define WORD_LOCK(kind)                                      \
  struct kind {                                              \
    ck_spinlock_##kind##_t word;                             \
    kind() { ck_spinlock_##kind##_init(&word); }             \
    void lock(int) { ck_spinlock_##kind##_lock(&word); }     \
    void unlock(int) { ck_spinlock_##kind##_unlock(&word); } \
  };                                                         \
  CONTEND_SUBJECT(Guarded<kind>, #kind)

WORD_LOCK(fas);
WORD_LOCK(cas);
WORD_LOCK(dec);
WORD_LOCK(ticket);

struct Mcs {
  ck_spinlock_mcs_t tail = nullptr;
  struct alignas(64) {
    ck_spinlock_mcs_context_t node;
  } own[kMaxClients];

  void lock(int client) { ck_spinlock_mcs_lock(&tail, &own[client].node); }
  void unlock(int client) { ck_spinlock_mcs_unlock(&tail, &own[client].node); }
};
CONTEND_SUBJECT(Guarded<Mcs>, "mcs");

struct Clh {
  ck_spinlock_clh_t* tail;
  ck_spinlock_clh_t first;
  struct alignas(64) {
    ck_spinlock_clh_t node;
    ck_spinlock_clh_t* held = &node;
  } own[kMaxClients];

  Clh() { ck_spinlock_clh_init(&tail, &first); }
  void lock(int client) { ck_spinlock_clh_lock(&tail, own[client].held); }
  void unlock(int client) { ck_spinlock_clh_unlock(&own[client].held); }
};
CONTEND_SUBJECT(Guarded<Clh>, "clh");

struct Anderson {
  ck_spinlock_anderson_t queue;
  ck_spinlock_anderson_thread_t slots[kMaxClients];
  struct alignas(64) {
    ck_spinlock_anderson_thread_t* slot;
  } own[kMaxClients];

  Anderson() { ck_spinlock_anderson_init(&queue, slots, kMaxClients); }
  void lock(int client) { ck_spinlock_anderson_lock(&queue, &own[client].slot); }
  void unlock(int client) { ck_spinlock_anderson_unlock(&queue, own[client].slot); }
};
CONTEND_SUBJECT(Guarded<Anderson>, "anderson");

// Even clients produce and odd ones consume, as far as the kind of ring allows several of them.
template <auto enqueue, auto dequeue, bool has_many_producers, bool has_many_consumers>
struct Ring {
  ck_ring_t ring;
  ck_ring_buffer_t slots[4];

  Ring() { ck_ring_init(&ring, 4); }
  ~Ring() {
    for (long* item = nullptr; dequeue(&ring, slots, &item);) delete item;
  }

  void operation(Client& me) {
    const bool produces = me.index() % 2 == 0;
    if (me.index() > 1 && !(produces ? has_many_producers : has_many_consumers)) return;
    long* item = produces ? new long(42) : nullptr;
    if (produces ? enqueue(&ring, slots, item) : !dequeue(&ring, slots, &item)) return;
    expect(*item == 42, "an item is not what was put in");
    delete item;
  }
};
CONTEND_SUBJECT(Ring<ck_ring_enqueue_spsc, ck_ring_dequeue_spsc, false, false>, "ring-spsc");
CONTEND_SUBJECT(Ring<ck_ring_enqueue_mpsc, ck_ring_dequeue_mpsc, true, false>, "ring-mpsc");
CONTEND_SUBJECT(Ring<ck_ring_enqueue_mpmc, ck_ring_dequeue_mpmc, true, true>, "ring-mpmc");

// A pool of nodes, each of which has one owner at a time. The "upmc" functions do not allow such reuse.
template <auto push, auto pop>
struct Stack {
  struct Node {
    ck_stack_entry_t entry;
    int owners = 0;
  };

  alignas(16) ck_stack_t stack;
  Node nodes[3];

  Stack() {
    ck_stack_init(&stack);
    for (Node& node : nodes) push(&stack, &node.entry);
  }

  Node* take() {
    auto* node = reinterpret_cast<Node*>(pop(&stack));
    expect(node == nullptr || __atomic_fetch_add(&node->owners, 1, __ATOMIC_RELAXED) == 0,
           "a node has two owners");
    return node;
  }

  void operation(Client& /*me*/) {
    for (Node* node : {take(), take()}) {
      if (node == nullptr) continue;
      __atomic_fetch_sub(&node->owners, 1, __ATOMIC_RELAXED);
      push(&stack, &node->entry);
    }
  }
};
CONTEND_SUBJECT(Stack<ck_stack_push_mpmc, ck_stack_pop_mpmc>, "stack");
#ifdef MISUSE
CONTEND_SUBJECT(Stack<ck_stack_push_upmc, ck_stack_pop_upmc>, "stack-without-generations");
#endif
