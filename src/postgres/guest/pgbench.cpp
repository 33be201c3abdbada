// What only pgbench needs: its threads are guests, and its log and its scripts report to the simulator.
#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "postgres/guest/turn.hpp"

extern "C" [[gnu::weak]] std::uint32_t contend_wait_event();

namespace contend::guest {
namespace {

template <class Function>
Function* of_host(Function& /*ours*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

struct Thread {
  pthread_t handle;
  Identity identity;
  void* (*body)(void*);
  void* argument;
};

std::array<Thread, Board::kMaxSeats> threads;
std::size_t thread_count = 0;

void* run_thread(void* argument) {
  const Thread& thread = *static_cast<Thread*>(argument);
  await_first_turn(thread.identity);
  void* result = thread.body(thread.argument);
  end_thread();
  return result;
}

struct Barrier {
  unsigned threads;
  unsigned arrived;
  unsigned round;  // Successive rounds use different semaphores, so that no thread overtakes another.
};
static_assert(sizeof(Barrier) <= sizeof(pthread_barrier_t));

// A line of the log begins with the client, the transaction, its latency or why it failed, and the script.
ssize_t take_log_line(void* /*cookie*/, const char* line, std::size_t size) {
  char* rest = nullptr;
  std::strtoll(line, &rest, 10);
  std::strtoll(rest, &rest, 10);
  const char* field = rest;
  const std::int64_t latency = std::strtoll(field, &rest, 10);
  const bool has_failed = rest == field;
  record_call(Kind::transaction, std::strtoll(rest, nullptr, 10), has_failed ? -1 : latency);
  me.is_between_transactions = board().pacing.is_checked;
  return static_cast<ssize_t>(size);
}

int close_log(void* /*cookie*/) {
  record_call(Kind::stop_clients);
  return 0;
}

}  // namespace

REPLACES int pthread_create(pthread_t* handle, const pthread_attr_t* attributes, void* (*body)(void*),
                            void* argument) noexcept {
  if (contend_wait_event != nullptr) refuse("a thread in a process of the server");
  const Answer reserved = request_call(Kind::reserve_guest, 0, 1);
  Thread& thread = threads[thread_count++];
  thread = {{}, {reserved.seat, static_cast<int>(reserved.value)}, body, argument};
  if (of_host(pthread_create, "pthread_create")(&thread.handle, attributes, run_thread, &thread) != 0)
    refuse("a run with more threads than `ulimit -u` or `ulimit -v` allows");
  *handle = thread.handle;
  record_call(Kind::start_guest, 0, reserved.value);
  return 0;
}

REPLACES int pthread_join(pthread_t handle, void** result) {
  const Thread* thread =
      std::ranges::find(threads.data(), threads.data() + thread_count, handle, &Thread::handle);
  while (request_call(Kind::join, 0, thread->identity.pid).value == 0) {
  }
  return of_host(pthread_join, "pthread_join")(handle, result);
}

REPLACES int pthread_barrier_init(pthread_barrier_t* barrier, const pthread_barrierattr_t* /*attributes*/,
                                  unsigned count) noexcept {
  *reinterpret_cast<Barrier*>(barrier) = {count, 0, 0};
  return 0;
}

REPLACES int pthread_barrier_destroy(pthread_barrier_t* /*barrier*/) noexcept { return 0; }

REPLACES int pthread_barrier_wait(pthread_barrier_t* opaque) noexcept {
  auto& barrier = *reinterpret_cast<Barrier*>(opaque);
  const std::uint64_t semaphore = reinterpret_cast<std::uint64_t>(opaque) + barrier.round % 2;
  if (++barrier.arrived < barrier.threads) {
    while (request_call(Kind::take, semaphore, 1).value == 0) {
    }
    return 0;
  }
  barrier = {barrier.threads, 0, barrier.round + 1};
  for (unsigned other = 1; other < barrier.threads; ++other) record_call(Kind::post, semaphore);
  return PTHREAD_BARRIER_SERIAL_THREAD;
}

REPLACES FILE* fopen(const char* path, const char* mode) {
  if (std::strncmp(path, kLogPrefix, std::strlen(kLogPrefix)) != 0)
    return of_host(fopen, "fopen")(path, mode);
  FILE* log = fopencookie(nullptr, mode, {.write = take_log_line, .close = close_log});
  setvbuf(log, nullptr, _IOLBF, 0);
  return log;
}

REPLACES int system(const char* command) {
  const std::size_t length = std::strlen(kBranchCommand);
  if (std::strncmp(command, kBranchCommand, length) != 0) refuse("the shell command ", command);
  record_call(Kind::branch, 0, std::strtoll(command + length, nullptr, 10));
  return 0;
}

}  // namespace contend::guest
