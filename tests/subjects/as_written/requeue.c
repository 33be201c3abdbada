// A condition variable whose broadcast moves the waiters to the mutex. Each must then mark the mutex as
// contended.
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_int mutex, signals;
static int may_go;

static void lock_contended(void) {
  while (atomic_exchange(&mutex, 2) != 0) syscall(SYS_futex, &mutex, FUTEX_WAIT_PRIVATE, 2, 0, 0, 0);
}

static void lock(void) {
  int unlocked = 0;
  if (!atomic_compare_exchange_strong(&mutex, &unlocked, 1)) lock_contended();
}

static void unlock(void) {
  if (atomic_exchange(&mutex, 0) == 2) syscall(SYS_futex, &mutex, FUTEX_WAKE_PRIVATE, 1, 0, 0, 0);
}

static void* await(void* unused) {
  for (lock(); !may_go;) {
    const int seen = signals;
    unlock();
    syscall(SYS_futex, &signals, FUTEX_WAIT_PRIVATE, seen, 0, 0, 0);
#ifdef FIXED
    lock_contended();
#else
    lock();
#endif
  }
  unlock();
  return unused;
}

int main(void) {
  pthread_t threads[3];
  for (int i = 0; i < 3; ++i) pthread_create(&threads[i], 0, await, 0);
  lock();
  may_go = 1;
  unlock();
  syscall(SYS_futex, &signals, FUTEX_CMP_REQUEUE_PRIVATE, 1, (long)INT_MAX, &mutex, ++signals);
  for (int i = 0; i < 3; ++i) pthread_join(threads[i], 0);
}
