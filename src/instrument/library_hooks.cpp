// An instrumented subject's replacements for the C library's heap, memory, mathematical, time,
// thread and syscall functions.
#include <fmt/format.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cmath>
#include <cstdarg>
#include <cstdlib>
#include <cstring>

#include "instrument/hooks.hpp"
#include "instrument/image.hpp"

namespace contend::instrument {
namespace {

// The C library is not instrumented, so these are estimates of the instructions that its functions run.
constexpr int kInstructionsOfHeapCall = 40;
constexpr int kInstructionsOfExpOrLog = 50;

double computed(double result, int instructions) {
  Image::current()->add_instructions(instructions);
  return result;
}

Image::TaskState& own_state() { return Image::current()->state_of(runtime().task()); }

void* allocate(std::size_t size, std::size_t alignment, CodeAddress code) {
  void* block = Image::current()->heap().allocate(runtime().task(), size, alignment, code);
  if (block == nullptr) runtime().fail("the subject has allocated more than the limit of 4 GB", code);
  Image::current()->add_instructions(kInstructionsOfHeapCall);
  runtime().allocated({block, size, code});
  return block;
}

// A block that is not on our heap was allocated inside the C library.
void release(void* address, CodeAddress code) {
  Heap& heap = Image::current()->heap();
  const Heap::Block* block = heap.block_at(address);
  if (block == nullptr) return;
  if (block->address != address)
    runtime().fail("the subject freed an address that is not the start of a block", code);
  if (!block->is_live) runtime().fail("the subject freed a block twice", code);
  Image::current()->add_instructions(kInstructionsOfHeapCall);
  runtime().freed({address, block->size, code});
  heap.free(runtime().task(), *heap.block_at(address));  // Other tasks may have allocated meanwhile.
}

void* copy(void* to, const void* from, std::size_t size, CodeAddress code) {
  if (size == 0) return to;
  runtime().touch({const_cast<void*>(from), size, code}, false);
  runtime().touch({to, size, code}, true);
  return std::memmove(to, from, size);
}

int sleep_for(Duration duration, CodeAddress code) {
  runtime().sleep(duration, code);
  return 0;
}

long futex(void* address, int command, std::uint32_t value, const timespec* time, CodeAddress code) {
  const Access word{address, 4, code};
  command &= FUTEX_CMD_MASK;
  if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET)
    return runtime().futex_wake(word, static_cast<int>(std::min<std::uint32_t>(value, INT_MAX)));
  // A requeue wakes all waiters instead. That is a spurious wake-up, which every futex user must tolerate.
  if (command == FUTEX_REQUEUE || command == FUTEX_CMP_REQUEUE) return runtime().futex_wake(word, INT_MAX);
  if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET)
    runtime().fail("contend cannot follow this futex operation; only waiting, waking and requeueing work",
                   code);
  const bool is_relative = command == FUTEX_WAIT && time != nullptr;
  const Runtime::Woken woken =
      runtime().futex_wait(word, value, is_relative ? duration_of(*time) : time_until(time));
  if (woken == Runtime::Woken::by_wake) return 0;
  errno = woken == Runtime::Woken::timed_out ? ETIMEDOUT : EAGAIN;
  return -1;
}

}  // namespace

// ---- The heap. The operators are redirected too, so that a block is known by the line that asked for it.

REDIRECT(void*, malloc, std::size_t size) { return allocate(size, 16, CALLER); }
REDIRECT(void*, _Znwm, std::size_t size) { return allocate(size, 16, CALLER); }
REDIRECT(void*, _Znam, std::size_t size) { return allocate(size, 16, CALLER); }
REDIRECT(void*, _ZnwmSt11align_val_t, std::size_t size, std::size_t alignment) {
  return allocate(size, alignment, CALLER);
}
REDIRECT(void*, aligned_alloc, std::size_t alignment, std::size_t size) {
  return allocate(size, alignment, CALLER);
}
REDIRECT(void*, memalign, std::size_t alignment, std::size_t size) {
  return allocate(size, alignment, CALLER);
}
REDIRECT(void*, calloc, std::size_t count, std::size_t size) {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes)) return nullptr;
  return std::memset(allocate(bytes, 16, CALLER), 0, bytes);
}
REDIRECT(void, free, void* block) { release(block, CALLER); }
REDIRECT(void, _ZdlPv, void* block) { release(block, CALLER); }
REDIRECT(void, _ZdlPvm, void* block) { release(block, CALLER); }

REDIRECT(int, posix_memalign, void** block, std::size_t alignment, std::size_t size) {
  *block = allocate(size, alignment, CALLER);
  return 0;
}

REDIRECT(void*, realloc, void* old, std::size_t size) {
  const Heap::Block* before = Image::current()->heap().block_at(old);
  if (old != nullptr && before == nullptr) return std::realloc(old, size);  // It came from the C library.
  const std::size_t kept = before != nullptr ? std::min(size, before->size) : 0;
  void* block = copy(allocate(size, 16, CALLER), old, kept, CALLER);
  release(old, CALLER);
  return block;
}

// ---- The compiler leaves these to the sanitizer's library.

REDIRECT(void*, memcpy, void* to, const void* from, std::size_t size) { return copy(to, from, size, CALLER); }
REDIRECT(void*, memmove, void* to, const void* from, std::size_t size) {
  return copy(to, from, size, CALLER);
}

REDIRECT(void*, memset, void* to, int byte, std::size_t size) {
  if (size > 0) runtime().touch({to, size, CALLER}, true);
  return std::memset(to, byte, size);
}

REDIRECT(int, memcmp, void* a, void* b, std::size_t size) {
  if (size == 0) return 0;
  for (void* side : {a, b}) runtime().touch({side, size, CALLER}, false);
  return std::memcmp(a, b, size);
}

REDIRECT(std::size_t, strlen, char* text) {
  runtime().touch({text, std::strlen(text) + 1, CALLER}, false);
  return std::strlen(text);
}

REDIRECT(int, strcmp, char* a, char* b) {
  std::size_t same = 0;
  while (a[same] != '\0' && a[same] == b[same]) ++same;
  for (char* side : {a, b}) runtime().touch({side, same + 1, CALLER}, false);
  return std::strcmp(a, b);
}

// ---- Mathematics

REDIRECT(double, exp, double x) { return computed(std::exp(x), kInstructionsOfExpOrLog); }
REDIRECT(double, log, double x) { return computed(std::log(x), kInstructionsOfExpOrLog); }
REDIRECT(double, log2, double x) { return computed(std::log2(x), kInstructionsOfExpOrLog); }
REDIRECT(double, pow, double x, double y) { return computed(std::pow(x, y), 2 * kInstructionsOfExpOrLog); }

// ---- Time

REDIRECT(int, clock_gettime, clockid_t /*clock*/, timespec* time) {
  const Duration now = runtime().now() + kClockOffset;
  *time = {now / 1s, (now % 1s).count()};
  return 0;
}

REDIRECT(int, gettimeofday, timeval* time) {
  const Duration now = runtime().now() + kClockOffset;
  *time = {now / 1s, now % 1s / 1us};
  return 0;
}

REDIRECT(int, nanosleep, const timespec* time) { return sleep_for(duration_of(*time), CALLER); }
REDIRECT(int, usleep, unsigned microseconds) { return sleep_for(microseconds * 1us, CALLER); }
REDIRECT(int, sleep, unsigned seconds) { return sleep_for(seconds * 1s, CALLER); }

REDIRECT(int, clock_nanosleep, clockid_t /*clock*/, int flags, const timespec* time) {
  return sleep_for((flags & TIMER_ABSTIME) != 0 ? *time_until(time) : duration_of(*time), CALLER);
}

REDIRECT(int, sched_yield, void) {
  runtime().yield(CALLER);
  return 0;
}

// ---- Threads

REDIRECT(pthread_t, pthread_self, void) { return static_cast<pthread_t>(runtime().task() + 2) << 12; }
REDIRECT(pid_t, gettid, void) { return runtime().task() + 2; }
REDIRECT(int, sched_getcpu, void) { return runtime().cpu(); }
REDIRECT(int, get_nprocs, void) { return Image::current()->cpus; }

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

// Static destructors never run, because an image is discarded whole and may be corrupt after a finding.
REDIRECT(int, __cxa_atexit, void) { return 0; }

REDIRECT(int, pthread_key_create, pthread_key_t* key, void (*destructor)(void*)) {
  *key = static_cast<pthread_key_t>(Image::current()->key_destructors.size());
  Image::current()->key_destructors.push_back(destructor);
  return 0;
}

REDIRECT(int, pthread_key_delete, pthread_key_t key) {
  Image::current()->key_destructors.at(key) = nullptr;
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

REDIRECT(long, syscall, long number, long first, long second, long third, long fourth) {
  if (number == SYS_futex) {
    return futex(reinterpret_cast<void*>(first), static_cast<int>(second), static_cast<std::uint32_t>(third),
                 reinterpret_cast<const timespec*>(fourth), CALLER);
  }
  if (number == SYS_gettid) return __wrap_gettid();
  if (number == SYS_sched_yield) return __wrap_sched_yield();
  runtime().fail("contend cannot follow this system call; only futex, gettid and sched_yield work", CALLER);
  __builtin_unreachable();
}

// ---- Giving up

REDIRECT(void, abort, void) { runtime().fail("the subject aborted", CALLER); }
REDIRECT(void, exit, void) { runtime().fail("the subject called exit", CALLER); }

REDIRECT(void, __assert_fail, const char* condition) {
  std::array<char, 200> message{};
  fmt::format_to_n(message.data(), message.size() - 1, "the assertion `{}` failed", condition);
  runtime().fail(message.data(), CALLER);
}

}  // namespace contend::instrument
