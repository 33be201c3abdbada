#include "machine/watchdog.hpp"

#include <unistd.h>

#include <utility>

#include "machine/crashes.hpp"
#include "support/errors.hpp"

namespace contend {

Watchdog::Watchdog(std::function<std::uint64_t()> progress, Time deadline, Duration tick)
    : progress_(std::move(progress)), deadline_(deadline), tick_(tick) {
  // The handler may leave by a jump, so the signal must not be blocked inside it.
  struct sigaction action {};
  action.sa_sigaction = on_tick;
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_NODEFER | SA_ONSTACK;
  sigaction(SIGVTALRM, &action, nullptr);
  sigevent event{
      .sigev_value = {.sival_ptr = this}, .sigev_signo = SIGVTALRM, .sigev_notify = SIGEV_THREAD_ID};
  event._sigev_un._tid = gettid();
  const timespec period{tick / 1s, (tick % 1s).count()};
  const itimerspec ticking{period, period};
  if (timer_create(CLOCK_MONOTONIC, &event, &timer_) != 0)
    throw HostError("cannot create a timer; raise `ulimit -i`, or lower --jobs");
  timer_settime(timer_, 0, &ticking, nullptr);
}

Watchdog::~Watchdog() { timer_delete(timer_); }

void Watchdog::on_tick(int /*signal*/, siginfo_t* info, void* /*context*/) {
  auto* self = static_cast<Watchdog*>(info->si_value.sival_ptr);
  if (info->si_code != SI_TIMER || self->patience_.load() == 0ns) return;
  const std::uint64_t progress = self->progress_();
  const Duration silence =
      std::exchange(self->last_progress_, progress) != progress ? 0ns : self->silence_.load() + self->tick_;
  self->silence_ = silence;
  const bool is_late = std::chrono::steady_clock::now() >= self->deadline_;
  if (silence < self->patience_.load() && (!is_late || silence < 500ms)) return;
  self->patience_ = 0ns;
  self->has_fired_ = any_has_fired = true;
  report_crash("the code runs on and does not finish");
}

}  // namespace contend
