// A spinlock that is taken in assembly and released by a plain store. It also keeps errno across its release.
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

static unsigned char lock;
static int total;

static int test_and_set(void) {
  unsigned char was = 1;
  __asm__ __volatile__("lock; xchgb %0, %1" : "+q"(was), "+m"(lock) : : "memory");
  return was;
}

static void* add(void* number) {
  while (test_and_set()) {
  }
  errno = 0;
  const long value = strtol(number, 0, 10);
#ifdef FIXED
  ++total;
#endif
  __asm__ __volatile__("" : : : "memory");
  lock = 0;
#ifndef FIXED
  ++total;
#endif
  test_and_set() || (lock = 0);
  assert((errno == ERANGE) == (value != 1));
  return 0;
}

int main(void) {
  pthread_t other;
  pthread_create(&other, 0, add, "99999999999999999999999");
  add("1");
  pthread_join(other, 0);
  assert(total == 2);
}
