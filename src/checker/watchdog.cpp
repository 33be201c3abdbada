#include "checker/watchdog.hpp"

#include <unistd.h>

#include <csignal>

#include "machine/crashes.hpp"
#include "support/errors.hpp"

namespace contend::checking {
namespace {

constinit thread_local Watchdog* this_watchdog = nullptr;

}  // namespace

Watchdog::Watchdog(const std::uint64_t& progress, Deadline deadline)
    : progress_(progress), deadline_(deadline) {
  this_watchdog = this;
  // The handler may leave by a jump, so the signal must not be blocked inside it.
  struct sigaction action {};
  action.sa_handler = on_tick;
  action.sa_flags = SA_RESTART | SA_NODEFER | SA_ONSTACK;
  sigaction(SIGVTALRM, &action, nullptr);
  sigevent event{.sigev_signo = SIGVTALRM, .sigev_notify = SIGEV_THREAD_ID};
  event._sigev_un._tid = gettid();
  constexpr itimerspec kTicking{{0, kTick.count()}, {0, kTick.count()}};
  if (timer_create(CLOCK_MONOTONIC, &event, &timer_) != 0)
    throw HostError("cannot create a timer; raise `ulimit -i`, or lower --jobs");
  timer_settime(timer_, 0, &kTicking, nullptr);
}

Watchdog::~Watchdog() {
  this_watchdog = nullptr;
  timer_delete(timer_);
}

void Watchdog::on_tick(int /*signal*/) {
  Watchdog* self = this_watchdog;
  if (self == nullptr || self->patience_.load() == 0ns) return;
  const std::uint64_t progress = self->progress_;
  const Duration silence =
      std::exchange(self->last_progress_, progress) != progress ? 0ns : self->silence_.load() + kTick;
  self->silence_ = silence;
  const bool is_late = std::chrono::steady_clock::now() >= self->deadline_;
  if (silence < self->patience_.load() && (!is_late || silence < 500ms)) return;
  self->patience_ = 0ns;
  self->has_fired_ = true;
  report_crash("the code runs on and does not finish");
}

}  // namespace contend::checking
