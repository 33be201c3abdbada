// C11's <threads.h>, which glibc builds from POSIX threads out of the linker's reach.
#include <pthread.h>
#include <threads.h>

#include <cerrno>

#include "instrument/hooks.hpp"

namespace contend::instrument {

extern "C" {
int contend_pthread_create(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*);
int __wrap_pthread_join(pthread_t, void**);
int __wrap_pthread_detach(pthread_t);
void __wrap_pthread_exit(void*);
pthread_t __wrap_pthread_self();
int __wrap_pthread_mutex_timedlock(pthread_mutex_t*, const timespec*);
int __wrap_pthread_mutex_unlock(pthread_mutex_t*);
int __wrap_pthread_cond_timedwait(pthread_cond_t*, pthread_mutex_t*, const timespec*);
int __wrap_pthread_cond_signal(pthread_cond_t*);
int __wrap_pthread_cond_broadcast(pthread_cond_t*);
int __wrap_pthread_cond_destroy(pthread_cond_t*);
int __wrap_pthread_once(int*, void (*)());
int __wrap_pthread_key_create(pthread_key_t*, void (*)(void*));
int __wrap_pthread_key_delete(pthread_key_t);
void* __wrap_pthread_getspecific(pthread_key_t);
int __wrap_pthread_setspecific(pthread_key_t, void*);
}

namespace {

int c11_result(int error) {
  if (error == EBUSY || error == ETIMEDOUT) return error == EBUSY ? thrd_busy : thrd_timedout;
  return error == 0 ? thrd_success : thrd_error;
}

}  // namespace

// The function returns an int, which arrives in the low half of the pointer.
REDIRECT(int, thrd_create, pthread_t* handle, void* (*function)(void*), void* argument) {
  return c11_result(contend_pthread_create(handle, nullptr, function, argument));
}

REDIRECT(int, thrd_join, pthread_t handle, int* result) {
  void* returned = nullptr;
  const int error = __wrap_pthread_join(handle, &returned);
  if (result != nullptr) *result = static_cast<int>(reinterpret_cast<std::intptr_t>(returned));
  return c11_result(error);
}

REDIRECT(int, thrd_detach, pthread_t handle) { return c11_result(__wrap_pthread_detach(handle)); }
REDIRECT(void, thrd_exit, int result) { __wrap_pthread_exit(reinterpret_cast<void*>(std::intptr_t{result})); }
REDIRECT(pthread_t, thrd_current, void) { return __wrap_pthread_self(); }
REDIRECT(void, thrd_yield, void) { runtime().yield(CALLER); }

REDIRECT(int, thrd_sleep, const timespec* time) {
  runtime().sleep(duration_of(*time), CALLER);
  return 0;
}

REDIRECT(int, mtx_timedlock, pthread_mutex_t* mutex, const timespec* until) {
  return c11_result(__wrap_pthread_mutex_timedlock(mutex, until));
}
REDIRECT(int, mtx_lock, pthread_mutex_t* mutex) { return __wrap_mtx_timedlock(mutex, nullptr); }
REDIRECT(int, mtx_trylock, pthread_mutex_t* mutex) { return __wrap_mtx_timedlock(mutex, &Futex::kNoWaiting); }
REDIRECT(int, mtx_unlock, pthread_mutex_t* mutex) { return c11_result(__wrap_pthread_mutex_unlock(mutex)); }

REDIRECT(int, cnd_timedwait, pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* until) {
  return c11_result(__wrap_pthread_cond_timedwait(condition, mutex, until));
}
REDIRECT(int, cnd_wait, pthread_cond_t* condition, pthread_mutex_t* mutex) {
  return __wrap_cnd_timedwait(condition, mutex, nullptr);
}
REDIRECT(int, cnd_signal, pthread_cond_t* condition) { return __wrap_pthread_cond_signal(condition); }
REDIRECT(int, cnd_broadcast, pthread_cond_t* condition) { return __wrap_pthread_cond_broadcast(condition); }
REDIRECT(void, cnd_destroy, pthread_cond_t* condition) { __wrap_pthread_cond_destroy(condition); }

REDIRECT(void, call_once, int* once, void (*initialize)()) { __wrap_pthread_once(once, initialize); }

REDIRECT(int, tss_create, pthread_key_t* key, void (*destructor)(void*)) {
  return __wrap_pthread_key_create(key, destructor);
}
REDIRECT(void, tss_delete, pthread_key_t key) { __wrap_pthread_key_delete(key); }
REDIRECT(void*, tss_get, pthread_key_t key) { return __wrap_pthread_getspecific(key); }
REDIRECT(int, tss_set, pthread_key_t key, void* value) { return __wrap_pthread_setspecific(key, value); }

}  // namespace contend::instrument
