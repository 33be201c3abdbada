/* A reader-writer lock whose readers unlock with a relaxed order. -DFIXED releases. */
#include "rw.h"
#include <sched.h>
#include <stdlib.h>
#ifdef FIXED
#define UNLOCK_ORDER memory_order_release
#else
#define UNLOCK_ORDER memory_order_relaxed
#endif
#define W 0x80000000u
rw_t* rw_new(void) {
  rw_t* new = malloc(sizeof *new);
  rw_init(new);
  return new;
}
void rw_init(rw_t* l) {
  atomic_init(&l->state, 0);
  atomic_init(&l->waiting_writers, 0);
}
void rw_rdlock(rw_t* l) {
  for (;;) {
    while (atomic_load_explicit(&l->waiting_writers, memory_order_relaxed)) __builtin_ia32_pause();
    unsigned s = atomic_load_explicit(&l->state, memory_order_relaxed);
    if (!(s & W) && atomic_compare_exchange_weak_explicit(&l->state, &s, s + 1, memory_order_acquire,
                                                          memory_order_relaxed))
      return;
  }
}
void rw_rdunlock(rw_t* l) { atomic_fetch_sub_explicit(&l->state, 1, UNLOCK_ORDER); }
void rw_wrlock(rw_t* l) {
  atomic_fetch_add(&l->waiting_writers, 1);
  for (;;) {
    unsigned s = 0;
    if (atomic_compare_exchange_weak_explicit(&l->state, &s, W, memory_order_acquire, memory_order_relaxed))
      break;
    __builtin_ia32_pause();
  }
  atomic_fetch_sub(&l->waiting_writers, 1);
}
void rw_wrunlock(rw_t* l) { atomic_store_explicit(&l->state, 0, memory_order_release); }
