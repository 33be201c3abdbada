/* A ticket lock and a counter in one header, in C that is far from C++. -DFIXED makes the unlock release. */
#include <stdatomic.h>
#include <stdlib.h>

#ifdef FIXED
#define UNLOCK_ORDER memory_order_release
#else
#define UNLOCK_ORDER memory_order_relaxed
#endif

static const int kStep = STEP;
static _Atomic long entries = 0, exits = 0;
static _Thread_local int depth;

typedef struct __attribute__((aligned(64))) ticket {
  _Atomic unsigned next;
  unsigned _Atomic serving;
  union {
    atomic_int class;
    struct {
      _Atomic(short) low, high;
    };
  };
  void (*delete)(struct ticket* restrict this);
} ticket_t;

_Static_assert(sizeof(ticket_t) == 64, "one cache line");

static void ticket_free(ticket_t* this) { free(this); }
static void (*const destructors[])(ticket_t*) = {[0] = ticket_free};

static inline __attribute__((always_inline)) ticket_t* ticket_new(void) {
  ticket_t* new = aligned_alloc(64, sizeof *new);
  *new = (ticket_t){.delete = destructors[0], .next = 0};
  return new;
}

inline unsigned ticket_draw(ticket_t* lock) { return lock->next++; }

static inline void ticket_wait(ticket_t* lock, unsigned mine) {
  while (atomic_load_explicit(&lock->serving, memory_order_acquire) != mine) {
  }
  entries += _Generic(mine, unsigned: 1, default: 0);
  ++depth;
}

static inline void ticket_leave(ticket_t lock[static 1]) {
  --depth;
  ++exits;
  atomic_fetch_add_explicit(&lock->serving, 1, UNLOCK_ORDER);
}
