// An instrumented subject's own threads, and what each thread has for itself.
#include <pthread.h>
#include <unwind.h>

#include <cerrno>
#include <climits>
#include <csetjmp>

#include "instrument/hooks.hpp"

namespace contend::instrument {
namespace {

// What a pthread_t points to. It lies on the image's heap, so that it is restored with the rest.
struct Thread {
  enum State : std::uint32_t { running, ended };

  std::uint32_t state = running;  // a futex
  bool is_detached = false;
  void* (*function)(void*);
  void* argument;
  CodeAddress started_at;
  void* result = nullptr;
  std::jmp_buf* exit = nullptr;  // in the frame of run_thread
};

Thread& thread_of(pthread_t handle) { return *reinterpret_cast<Thread*>(handle); }

void run_thread(void* untyped) {
  // Far above the ids of the clients.
  constexpr int kFirstId = 1 << 20;
  auto& thread = *static_cast<Thread*>(untyped);
  Image& image = *Image::current();
  own_state().thread = &thread;
  own_state().id = kFirstId + image.process.threads_started++;
  std::jmp_buf exit;
  thread.exit = &exit;
  if (setjmp(exit) == 0) thread.result = thread.function(thread.argument);
  image.end_task(runtime().task());
  --image.process.threads_running;
  if (thread.is_detached) return;
  const Futex state(&thread.state, thread.started_at);
  state.store(Thread::ended);
  state.wake(1);
}

void start_thread(void* (*function)(void*), void* argument, bool is_detached, CodeAddress code,
                  pthread_t* handle) {
  auto* thread = new (allocate(sizeof(Thread), alignof(Thread), code))
      Thread{.is_detached = is_detached, .function = function, .argument = argument, .started_at = code};
  *handle = reinterpret_cast<pthread_t>(thread);
  ++Image::current()->process.threads_running;
  runtime().start_task(run_thread, thread, code);
}

int join_thread(pthread_t handle, void** result, const timespec* deadline, CodeAddress code) {
  if (own_state().thread == &thread_of(handle)) return EDEADLK;
  if (!Image::current()->heap().covers(&thread_of(handle))) return ESRCH;
  Thread& thread = thread_of(handle);
  if (thread.is_detached) return EINVAL;
  for (const Futex state(&thread.state, code); state.load(std::memory_order_acquire) == Thread::running;) {
    if (!state.wait(Thread::running, deadline)) return deadline == &Futex::kNoWaiting ? EBUSY : ETIMEDOUT;
  }
  if (result != nullptr) {
    runtime().touch({static_cast<void*>(result), sizeof *result, code}, true);
    *result = thread.result;
  }
  release(&thread, code);
  return 0;
}

// Runs the destructors in the thread's frames, as glibc's pthread_exit does, until it comes to run_thread.
[[noreturn]] void unwind_thread(Thread& thread) {
  const auto stop = [](int /*version*/, _Unwind_Action actions, _Unwind_Exception_Class /*kind*/,
                       _Unwind_Exception* /*exception*/, _Unwind_Context* frame, void* exit) {
    if ((actions & _UA_END_OF_STACK) != 0 || _Unwind_GetCFA(frame) > reinterpret_cast<std::uintptr_t>(exit))
      std::longjmp(*static_cast<std::jmp_buf*>(exit), 1);
    return _URC_NO_REASON;
  };
  void* memory = allocate(sizeof(_Unwind_Exception), alignof(_Unwind_Exception), thread.started_at);
  _Unwind_ForcedUnwind(new (memory) _Unwind_Exception{}, stop, thread.exit);
  std::longjmp(*thread.exit, 1);
}

}  // namespace

// The C library sets the host thread's errno, which goes to the task that asks next.
int& own_errno() {
  int& own = own_state().error;
  if (errno != 0) own = std::exchange(errno, 0);
  return own;
}

extern "C" int* contend_errno() { return &own_errno(); }

// ---- Starting and ending. The C++ library is linked statically, so std::thread calls these too.

// libgcc has a __wrap_pthread_create for split stacks, so rewriting.cpp gives each file one that comes here.
const Redirection redirection_of_pthread_create("pthread_create");
extern "C" int contend_pthread_create(pthread_t* handle, const pthread_attr_t* attributes,
                                      void* (*function)(void*), void* argument) {
  int state = PTHREAD_CREATE_JOINABLE;
  if (attributes != nullptr) pthread_attr_getdetachstate(attributes, &state);
  start_thread(function, argument, state == PTHREAD_CREATE_DETACHED, runtime().users_call(CALLER), handle);
  return 0;
}

REDIRECT(int, pthread_join, pthread_t handle, void** result) {
  return join_thread(handle, result, nullptr, CALLER);
}
REDIRECT(int, pthread_tryjoin_np, pthread_t handle, void** result) {
  return join_thread(handle, result, &Futex::kNoWaiting, CALLER);
}
REDIRECT(int, pthread_timedjoin_np, pthread_t handle, void** result, const timespec* deadline) {
  return join_thread(handle, result, deadline, CALLER);
}

REDIRECT(int, pthread_detach, pthread_t handle) {
  if (Image::current()->heap().covers(&thread_of(handle))) thread_of(handle).is_detached = true;
  return 0;
}

// After main has called it, the program lasts as long as its other threads.
REDIRECT(void, pthread_exit, void* result) {
  if (auto* thread = static_cast<Thread*>(own_state().thread)) {
    thread->result = result;
    unwind_thread(*thread);
  }
  Image& image = *Image::current();
  if (!image.is_program()) runtime().fail("a client called pthread_exit", CALLER);
  while (image.process.threads_running > 0) runtime().sleep(1ms, CALLER);
  image.process.exit_handlers.clear();
  image.exit(0, CALLER);
}

REDIRECT(pthread_t, pthread_self, void) {
  const Image::TaskState& state = own_state();
  return state.thread != nullptr ? reinterpret_cast<pthread_t>(state.thread)
                                 : static_cast<pthread_t>(state.id) << 12;
}

// The machine decides where and when a task runs.
REDIRECT(int, pthread_setname_np, void) { return 0; }
REDIRECT(int, pthread_setaffinity_np, void) { return 0; }
REDIRECT(int, pthread_setschedparam, void) { return 0; }
REDIRECT(int, pthread_sigmask, void) { return 0; }
REDIRECT(int, sched_setaffinity, void) { return 0; }

// ---- What belongs to one thread

// While this is set, the C++ library counts references without atomic instructions.
const Redirection single_threaded("__libc_single_threaded");
extern "C" {
char __wrap___libc_single_threaded = 0;
void* __tls_get_addr(const std::size_t* index);
}

REDIRECT(void*, __tls_get_addr, const std::size_t* index) {
  void* own = Image::current()->thread_local_address(runtime().task(), index[0], index[1]);
  return own != nullptr ? own : __tls_get_addr(index);
}

REDIRECT(int, __cxa_thread_atexit, void (*destructor)(void*), void* object) {
  own_state().destructors.push_back({destructor, object});
  return 0;
}

REDIRECT(int, pthread_key_create, pthread_key_t* key, void (*destructor)(void*)) {
  *key = static_cast<pthread_key_t>(Image::current()->process.key_destructors.size());
  Image::current()->process.key_destructors.push_back(destructor);
  return 0;
}

REDIRECT(int, pthread_key_delete, pthread_key_t key) {
  Image::current()->process.key_destructors.at(key) = nullptr;
  return 0;
}

REDIRECT(void*, pthread_getspecific, pthread_key_t key) {
  return key < own_state().specific.size() ? own_state().specific[key] : nullptr;
}

REDIRECT(int, pthread_setspecific, pthread_key_t key, void* value) {
  std::vector<void*>& specific = own_state().specific;
  specific.resize(std::max<std::size_t>(specific.size(), key + 1));
  specific[key] = value;
  return 0;
}

}  // namespace contend::instrument
