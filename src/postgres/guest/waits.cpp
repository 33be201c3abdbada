// Clocks, timers, sleeps, semaphores and waits for descriptors, in virtual time.
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "postgres/guest/checked.hpp"

namespace contend::guest {
namespace {

constexpr std::int64_t kMicrosecond = 1000;
constexpr std::int64_t kMillisecond = 1000 * kMicrosecond;
constexpr std::int64_t kSecond = 1000 * kMillisecond;

// What reading the clock takes in the kernel's shared library.
constexpr std::uint64_t kClockInstructions = 80;
std::uint64_t own_instructions = 0;
[[gnu::constructor(101)]] void count_own_instructions() { contend_guest_counter(&own_instructions); }

std::int64_t read_clock() {
  own_instructions += kClockInstructions;
  return board().epoch + now();
}

std::int64_t nanoseconds(const timespec& time) { return time.tv_sec * kSecond + time.tv_nsec; }
std::int64_t nanoseconds(const timeval& time) { return time.tv_sec * kSecond + time.tv_usec * kMicrosecond; }

int interrupted() {
  errno = EINTR;
  return -1;
}

// The descriptors are the host's, so `look` asks it whether one is ready. A negative `timeout` is none.
template <class Look>
int wait_until_ready(std::int64_t timeout, Look look) {
  const std::int64_t deadline = timeout < 0 ? kNever : now() + timeout;
  record_call(Kind::system_call);
  for (bool is_late = timeout == 0;;) {
    if (const long ready = look(); ready != 0 || is_late) return static_cast<int>(ready);
    const Answer answer = request_call(Kind::poll, latch_flag(), deadline);
    if (answer.was_interrupted) return interrupted();
    is_late = answer.now >= deadline;
  }
}

int sleep_for(std::int64_t length, timespec* left = nullptr) {
  const std::int64_t deadline = now() + length;
  record_call(Kind::system_call);
  for (;;) {
    const Answer answer = request_call(Kind::sleep, 0, deadline);
    if (answer.now >= deadline) return 0;
    if (!answer.was_interrupted) continue;
    if (left != nullptr) *left = {(deadline - answer.now) / kSecond, (deadline - answer.now) % kSecond};
    return interrupted();
  }
}

void set_alarm(std::int64_t delay) { record_call(Kind::set_alarm, 0, delay == 0 ? kNever : now() + delay); }

std::uint64_t address_of(const sem_t* semaphore) { return reinterpret_cast<std::uint64_t>(semaphore); }

}  // namespace

REPLACES int clock_gettime(clockid_t /*clock*/, timespec* time) noexcept {
  const std::int64_t reading = read_clock();
  *time = {reading / kSecond, reading % kSecond};
  return 0;
}

REPLACES int gettimeofday(timeval* time, void* /*zone*/) noexcept {
  const std::int64_t reading = read_clock();
  *time = {reading / kSecond, reading % kSecond / kMicrosecond};
  return 0;
}

REPLACES time_t time(time_t* also) noexcept {
  const time_t seconds = read_clock() / kSecond;
  if (also != nullptr) *also = seconds;
  return seconds;
}

// The host's figures would differ from run to run.
REPLACES int getrusage(int /*whose*/, rusage* usage) noexcept {
  *usage = {};
  return 0;
}

REPLACES int setitimer(int which, const itimerval* timer, itimerval* before) noexcept {
  if (which != ITIMER_REAL || nanoseconds(timer->it_interval) != 0 || before != nullptr)
    refuse("a timer that repeats, counts CPU time or is read back");
  set_alarm(nanoseconds(timer->it_value));
  return 0;
}

REPLACES unsigned alarm(unsigned seconds) noexcept {
  set_alarm(seconds * kSecond);
  return 0;
}

REPLACES int nanosleep(const timespec* length, timespec* left) {
  return sleep_for(nanoseconds(*length), left);
}
REPLACES int usleep(useconds_t microseconds) { return sleep_for(microseconds * kMicrosecond); }
REPLACES unsigned sleep(unsigned seconds) { return sleep_for(seconds * kSecond) == 0 ? 0 : seconds; }

REPLACES int clock_nanosleep(clockid_t /*clock*/, int flags, const timespec* time, timespec* left) {
  const std::int64_t from = (flags & TIMER_ABSTIME) != 0 ? read_clock() : 0;
  return sleep_for(std::max<std::int64_t>(0, nanoseconds(*time) - from), left) == 0 ? 0 : EINTR;
}

REPLACES int sched_yield() noexcept {
  request_call(Kind::give_up_cpu);
  return 0;
}

REPLACES int epoll_wait(int set, epoll_event* events, int max, int milliseconds) {
  return wait_until_ready(milliseconds * kMillisecond,
                          [&] { return host(SYS_epoll_wait, set, events, max, 0); });
}

REPLACES int poll(pollfd* descriptors, nfds_t count, int milliseconds) {
  return wait_until_ready(milliseconds * kMillisecond, [&] { return host(SYS_poll, descriptors, count, 0); });
}

REPLACES int ppoll(pollfd* descriptors, nfds_t count, const timespec* timeout, const sigset_t* mask) {
  if (mask != nullptr) refuse("ppoll with a mask of signals");
  return wait_until_ready(timeout != nullptr ? nanoseconds(*timeout) : -1,
                          [&] { return host(SYS_poll, descriptors, count, 0); });
}

REPLACES int select(int count, fd_set* reads, fd_set* writes, fd_set* errors, timeval* timeout) {
  if (count == 0 && timeout != nullptr) return sleep_for(nanoseconds(*timeout));
  const std::array sets{reads, writes, errors};
  std::array<fd_set, 3> wanted{};
  for (std::size_t i = 0; i < sets.size(); ++i) wanted[i] = sets[i] != nullptr ? *sets[i] : fd_set{};
  return wait_until_ready(timeout != nullptr ? nanoseconds(*timeout) : -1, [&] {
    for (std::size_t i = 0; i < sets.size(); ++i) {
      if (sets[i] != nullptr) *sets[i] = wanted[i];
    }
    timeval at_once{};
    return host(SYS_select, count, reads, writes, errors, &at_once);
  });
}

REPLACES int sem_init(sem_t* semaphore, int /*is_shared*/, unsigned count) noexcept {
  record_call(Kind::set_semaphore, address_of(semaphore), count);
  return 0;
}

REPLACES int sem_post(sem_t* semaphore) noexcept {
  record_call(Kind::post, address_of(semaphore));
  return 0;
}

REPLACES int sem_wait(sem_t* semaphore) {
  for (;;) {
    const Answer answer = request_call(Kind::take, address_of(semaphore), 1);
    if (answer.value != 0) return 0;
    if (answer.was_interrupted) return interrupted();
  }
}

REPLACES int sem_trywait(sem_t* semaphore) noexcept {
  if (request_call(Kind::take, address_of(semaphore), 0).value != 0) return 0;
  errno = EAGAIN;
  return -1;
}

}  // namespace contend::guest
