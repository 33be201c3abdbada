#include "measure/stall_watch.hpp"

#include <fmt/format.h>

#include "support/errors.hpp"
#include "support/interrupt.hpp"
#include "support/units.hpp"

namespace contend {

bool StallWatch::run_for(Duration slice, std::uint64_t effort) {
  constexpr std::uint64_t kMaxIdleEffort = 2'000'000'000;
  if (!progress_at_) progress_at_ = machine_.now();
  const auto run = [&] { return machine_.run_for(slice); };
  // A short stall_timeout is meant as simulated time, and the host may need longer to read debug information.
  const Machine::State state =
      watchdog_ != nullptr ? watchdog_->watch(std::max<Duration>(stall_timeout_, 3s), run) : run();
  throw_if_interrupted();
  if (watchdog_ != nullptr && watchdog_->has_fired())
    abandon(fmt::format("stalled: {} (stall_timeout is {})", kRunsOn, format_duration(stall_timeout_)));
  if (state == Machine::State::failed) abandon(machine_.failure());
  if (state == Machine::State::stuck)
    abandon("deadlock: every task is asleep and nobody is left to wake them");
  if (state == Machine::State::finished) return false;
  if (const std::uint64_t round_trips = trial_.round_trips(); round_trips != round_trips_) {
    round_trips_ = round_trips;
    progress_at_ = machine_.now();
    effort_at_progress_ = effort;
  } else if (const Duration idle = machine_.now() - *progress_at_;
             idle > stall_timeout_ || effort - effort_at_progress_ > kMaxIdleEffort) {
    abandon(fmt::format("stalled: no client has made progress for {:.1f} s (stall_timeout is {})",
                        to_seconds(idle), format_duration(stall_timeout_)));
  }
  return true;
}

void StallWatch::abandon(const std::string& why) {
  machine_.halt();
  std::string waits = trial_.describe_waits();
  waits.pop_back();
  throw Finding(why + '\n' + waits);
}

}  // namespace contend
