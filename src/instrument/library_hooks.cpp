// An instrumented subject's replacements for the C library's mathematics, time, system calls and ways to end.
#include <fmt/format.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cmath>
#include <cstdarg>
#include <cstdlib>
#include <cstring>

#include "instrument/guard.hpp"
#include "instrument/hooks.hpp"
#include "instrument/image.hpp"
#include "machine/crashes.hpp"
#include "support/random.hpp"

namespace contend::instrument {
namespace {

// The C library is not instrumented, so this is an estimate of the instructions that it runs.
constexpr int kInstructionsOfExpOrLog = 50;

double computed(double result, int instructions) {
  Image::current()->add_instructions(instructions);
  return result;
}

timespec time_of_day() {
  const Duration now = runtime().now() + kClockOffset;
  return {now / 1s, (now % 1s).count()};
}

int sleep_for(Duration duration, CodeAddress code) {
  runtime().sleep(duration, code);
  return 0;
}

// `time` is a count for the requeueing commands.
long futex(void* address, int command, std::uint32_t value, const timespec* time, void* other,
           std::uint32_t last, CodeAddress code) {
  const auto fail_with = [](int error) {
    own_errno() = error;
    return -1;
  };
  const Access word{address, 4, code};
  command &= FUTEX_CMD_MASK;
  const bool has_bits = command == FUTEX_WAIT_BITSET || command == FUTEX_WAKE_BITSET;
  const std::uint32_t bits = has_bits ? last : kAllFutexBits;
  if (bits == 0) return fail_with(EINVAL);
  // Linux counts a sleeper after it has woken it, so even a count of 0 or less wakes one.
  if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET)
    return runtime().futex_wake(word, std::max(1, static_cast<int>(value)), bits);
  if (command == FUTEX_REQUEUE || command == FUTEX_CMP_REQUEUE) {
    const int count = runtime().futex_requeue(
        word, {static_cast<int>(value), static_cast<int>(reinterpret_cast<std::intptr_t>(time)), other,
               command == FUTEX_CMP_REQUEUE ? std::optional(last) : std::nullopt});
    return count < 0 ? fail_with(EAGAIN) : count;
  }
  if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET)
    runtime().fail("contend cannot follow this futex operation; only waiting, waking and requeueing work",
                   code);
  const bool is_relative = command == FUTEX_WAIT && time != nullptr;
  const Runtime::Woken woken =
      runtime().futex_wait(word, value, is_relative ? duration_of(*time) : time_until(time), bits);
  return woken == Runtime::Woken::by_wake
             ? 0
             : fail_with(woken == Runtime::Woken::timed_out ? ETIMEDOUT : EAGAIN);
}

}  // namespace

// ---- Mathematics

REDIRECT(double, exp, double x) { return computed(std::exp(x), kInstructionsOfExpOrLog); }
REDIRECT(double, log, double x) { return computed(std::log(x), kInstructionsOfExpOrLog); }
REDIRECT(double, log2, double x) { return computed(std::log2(x), kInstructionsOfExpOrLog); }
REDIRECT(double, pow, double x, double y) { return computed(std::pow(x, y), 2 * kInstructionsOfExpOrLog); }

// The C library's own state would not be restored between runs.
REDIRECT(int, rand, void) {
  return static_cast<int>(mix(++Image::current()->process.random) % (RAND_MAX + 1UL));
}
REDIRECT(long, random, void) { return __wrap_rand(); }
REDIRECT(void, srand, unsigned seed) { Image::current()->process.random = mix(seed); }
REDIRECT(void, srandom, unsigned seed) { __wrap_srand(seed); }

// ---- Time

REDIRECT(time_t, time, time_t* result) {
  const time_t now = time_of_day().tv_sec;
  return result != nullptr ? *result = now : now;
}

REDIRECT(int, timespec_get, timespec* time, int base) {
  *time = time_of_day();
  return base;
}

// Without files to watch, it is a way to sleep.
REDIRECT(int, poll, void* /*files*/, unsigned long count, int milliseconds) {
  if (count > 0) runtime().fail("contend cannot follow a wait for a file or a socket", CALLER);
  return sleep_for(milliseconds < 0 ? Duration(24h) : milliseconds * 1ms, CALLER);
}

REDIRECT(int, clock_gettime, clockid_t /*clock*/, timespec* time) {
  *time = time_of_day();
  return 0;
}

REDIRECT(int, gettimeofday, timeval* time) {
  const timespec now = time_of_day();
  *time = {now.tv_sec, now.tv_nsec / 1000};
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

// ---- The kernel

REDIRECT(pid_t, gettid, void) { return own_state().id; }
REDIRECT(int, sched_getcpu, void) { return runtime().cpu(); }
REDIRECT(int, get_nprocs, void) { return Image::current()->cpus; }

REDIRECT(long, sysconf, int name) {
  return name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF ? Image::current()->cpus
                                                                      : sysconf(name);
}

REDIRECT(long, syscall, long number, long first, long second, long third, long fourth, long fifth,
         long sixth) {
  if (number == SYS_futex) {
    return futex(reinterpret_cast<void*>(first), static_cast<int>(second), static_cast<std::uint32_t>(third),
                 reinterpret_cast<const timespec*>(fourth), reinterpret_cast<void*>(fifth),
                 static_cast<std::uint32_t>(sixth), CALLER);
  }
  if (number == SYS_gettid) return __wrap_gettid();
  if (number == SYS_sched_yield) return __wrap_sched_yield();
  runtime().fail("contend cannot follow this system call; only futex, gettid and sched_yield work", CALLER);
  __builtin_unreachable();
}

// ---- Ending

// Only a program runs these. A subject's image is discarded whole, and may be corrupt after a finding.
REDIRECT(int, __cxa_atexit, void (*destructor)(void*), void* object) {
  Image::current()->process.exit_handlers.push_back({destructor, object});
  return 0;
}

REDIRECT(void, _ZN9__gnu_cxx27__verbose_terminate_handlerEv, void) {
  runtime().fail(
      "std::terminate was called: an exception was not caught, or a std::thread was destroyed unjoined",
      CALLER);
}

REDIRECT(void, abort, void) { runtime().fail("the subject aborted", CALLER); }

// Native code and files for --load call these four too.
REDIRECT(void, exit, int status) {
  if (!is_contends_process()) std::exit(status);
  if (Image::current() == nullptr) report_crash("the code called exit");
  Image::current()->exit(status, CALLER);
}

REDIRECT(void, _exit, int status) {
  if (!is_contends_process()) _exit(status);
  if (Image::current() == nullptr) report_crash("the code called exit");
  own_state().destructors.clear();
  Image::current()->process.exit_handlers.clear();
  Image::current()->exit(status, CALLER);
}
REDIRECT(void, _Exit, int status) { __wrap__exit(status); }
REDIRECT(void, quick_exit, int status) { __wrap__exit(status); }

REDIRECT(void, __assert_fail, const char* condition) {
  std::array<char, 200> message{};
  fmt::format_to_n(message.data(), message.size() - 1, "the assertion `{}` failed", condition);
  runtime().fail(message.data(), CALLER);
}

}  // namespace contend::instrument
