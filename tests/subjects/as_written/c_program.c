/* A program in C, with each way to start and end a thread. Without -DFIXED, one of them skips the mutex. */
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <threads.h>

static mtx_t mutex;
static pthread_barrier_t barrier;
static int total;

static int add(void* skips_mutex) {
  pthread_barrier_wait(&barrier);
  if (!skips_mutex) mtx_lock(&mutex);
  ++total;
  if (!skips_mutex) mtx_unlock(&mutex);
  return 7;
}

static void* add_and_exit(void* result) {
#ifdef FIXED
  add(NULL);
#else
  add(result);
#endif
  pthread_exit(result);
}

int main(int argc, char** argv) {
  thrd_t first;
  pthread_t second;
  mtx_init(&mutex, mtx_plain);
  pthread_barrier_init(&barrier, NULL, 2);
  thrd_create(&first, add, NULL);
  pthread_create(&second, NULL, add_and_exit, &total);
  int number;
  void* pointer;
  thrd_join(first, &number);
  pthread_join(second, &pointer);
  pthread_barrier_destroy(&barrier);
  assert(number == 7 && pointer == &total && argc == 1 && argv[1] == NULL);
  printf("the total is %d\n", total);
  return total != 2;
}
