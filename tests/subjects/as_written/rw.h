#ifndef RW_H
#define RW_H
#include <stdatomic.h>
typedef struct {
  _Atomic unsigned state;
  atomic_int waiting_writers;
} rw_t;
void rw_init(rw_t* l);
void rw_rdlock(rw_t* l);
void rw_rdunlock(rw_t* l);
void rw_wrlock(rw_t* l);
void rw_wrunlock(rw_t* l);
rw_t* rw_new(void);
#endif
