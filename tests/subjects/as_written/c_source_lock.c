/* A C11 spinlock whose unlock is relaxed. -DFIXED releases. */
#include <stdatomic.h>
#include <stdlib.h>

struct gate {
  _Atomic int taken;
};

struct gate* gate_new(void) {
  struct gate* new = calloc(1, sizeof *new);
  return new;
}
void gate_enter(struct gate* g) {
  while (atomic_exchange_explicit(&g->taken, 1, memory_order_acquire)) {
  }
}
void gate_leave(struct gate* g) {
#ifdef FIXED
  atomic_store_explicit(&g->taken, 0, memory_order_release);
#else
  atomic_store_explicit(&g->taken, 0, memory_order_relaxed);
#endif
}
