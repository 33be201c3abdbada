// When a client starts its next transaction: at once, after thinking, or when the transaction is due.
//
// At a fixed rate each client has a Poisson schedule of its own, as with `pgbench -R` and a thread for each
// client. A late transaction does not move the schedule, and its latency counts from when it was due.
// Counting from its start would hide the queue that a stall leaves behind.
#pragma once

#include <cmath>
#include <optional>

#include "engine/run/connection.hpp"
#include "support/distributions.hpp"

namespace contend::ON_MACHINE {

class Pacing {
 public:
  // The client's own task constructs it.
  explicit Pacing(const EngineConfig& config)
      : has_schedule_(config[kRate] > 0),
        mean_ns_(has_schedule_ ? 1e9 * config.clients / config[kRate]
                               : static_cast<double>(config[kThink].count())),
        due_(machine::now()) {}

  // `start` is when the last transaction ended, and becomes the time from which the next one's latency
  // counts. Returns false if the run ended first.
  bool await_turn(Connection& connection, Duration& start) {
    if (mean_ns_ == 0) return true;
    const Duration gap(std::llround(-std::log(random_fraction(machine::random())) * mean_ns_));
    due_ = (has_schedule_ ? due_ : start) + gap;
    ready_at_ = std::max(due_, start);
    if (due_ > start && !connection.idle_until(due_)) return false;
    start = has_schedule_ ? due_ : machine::now();
    return true;
  }

  // When the transaction was due and the last one had ended. It is empty if the client never pauses.
  std::optional<Duration> ready_at() const { return ready_at_; }

 private:
  bool has_schedule_;
  double mean_ns_;  // between arrivals, or of a pause
  Duration due_;
  std::optional<Duration> ready_at_;
};

}  // namespace contend::ON_MACHINE
