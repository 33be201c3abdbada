// The statistics that a client updates after each transaction. They are the only measuring overhead.
#pragma once

#include "engine/common/trial.hpp"
#include "machine/machine.hpp"

namespace contend::ON_MACHINE {

struct ClientTally {
  Histogram* latency;  // in memory that is touched only where it is used
  Duration start{};    // of the transaction that is running
  Gauge<std::uint64_t> transactions{};
  Gauge<double> latency_ms{};
  Gauge<double> squared_latency_ms{};
  Duration last_end_before{};
  Duration last_end{};
  Duration service{};  // see TrialTotals
  Counts counts_before{};
  Counts counts{};

  void discard_measured() {
    if (latency->count() == 0) return;
    *latency = {};
    service = {};
    counts_before = counts;
    last_end_before = last_end;
  }

  // False once the run is stopping. `ready_at` is as in Pacing.
  bool end_transaction(const Gauge<Phase>& current_phase, const Counts& so_far,
                       std::optional<Duration> ready_at = {}) {
    const Duration end = machine::now();
    const Phase phase = current_phase.get();
    if (phase == Phase::stopping) return false;
    if (phase == Phase::measuring) {
      latency->add(end - start);
      if (ready_at) service += end - *ready_at;
      counts = so_far;
      last_end = end;
    } else {
      counts_before = so_far;
      last_end_before = end;
    }
    transactions.set(transactions.get() + 1);
    const double ms = static_cast<double>((end - start).count()) * 1e-6;
    latency_ms.set(latency_ms.get() + ms);
    squared_latency_ms.set(squared_latency_ms.get() + ms * ms);
    start = end;
    return true;
  }
};

}  // namespace contend::ON_MACHINE
