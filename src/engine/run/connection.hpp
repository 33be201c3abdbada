// A backend's link to its client, and the local work on both sides of it.
#pragma once

#include "engine/backend.hpp"
#include "engine/common/run_settings.hpp"

namespace contend::ON_MACHINE {

// The local work of one round trip, at the default `work`. Unless a workload knows better, a third of it is
// the client's.
struct RoundTrip {
  Duration server = kRoundTripWork - kRoundTripWork / 3;
  Duration client = kRoundTripWork / 3;
};

// BEGIN and COMMIT run no plan.
inline constexpr RoundTrip kBeginTrip{.server = 7500ns};
inline constexpr RoundTrip kCommitTrip{.server = 12us};

class Connection {
 public:
  explicit Connection(const EngineConfig& config);

  // Local work that takes `nominal` at the default `work`, give or take `work_jitter`.
  Duration draw(Duration nominal) const {
    if (work_ == 0ns) return 0ns;
    const std::int64_t scaled = nominal.count() * work_.count() / kRoundTripWork.count();
    const std::uint64_t above_least = machine::random().below(scaled * 2 * jitter_percent_ / 100 + 1);
    return Duration(scaled * (100 - jitter_percent_) / 100 + static_cast<std::int64_t>(above_least));
  }

  static constexpr Duration kClientWork = RoundTrip().client;
  static constexpr Duration kServerWork = RoundTrip().server;

  // In the backend: sends a reply and waits for the next request.
  void turn_around(Duration client_work = kClientWork) {
    round_trips.set(round_trips.get() + 1);
    if (handoff_ == Handoff::wake) {
      client_work_.set(client_work);
      machine::send(client_task_);
      const Waiting waiting(Wait::for_client, {"ClientRead", this});
      machine::receive();
      return;
    }
    machine::work(draw(client_work));
    if (handoff_ == Handoff::yield) machine::yield();
  }

  // In the backend: waits for a client that is pausing. Returns false, early if need be, when the run is
  // ending. A long pause counts as a round trip now and then, so that it is not taken for a stall.
  bool idle_until(Duration end) {
    const Waiting waiting(Wait::for_client, {"ClientRead", this});
    for (Duration left = end - machine::now(); left > 0ns; left = end - machine::now()) {
      if (!machine::rest(std::min(left, longest_rest_))) return false;
      round_trips.set(round_trips.get() + 1);
    }
    return true;
  }

  // With Handoff::wake, the client is a task of its own, as one thread of pgbench is.
  void set_client_task(TaskId task) { client_task_ = task; }

  void act_as_client(TaskId backend) const {
    for (machine::receive(); !closed_.get(); machine::receive()) {
      machine::work(draw(client_work_.get()));
      machine::send(backend);
    }
  }

  void close() {
    closed_.set(true);
    if (handoff_ == Handoff::wake) machine::send(client_task_);
  }

  Gauge<std::uint64_t> round_trips;

 private:
  Duration work_;
  int jitter_percent_;
  Handoff handoff_;
  Duration longest_rest_;
  TaskId client_task_ = kNoProc;
  Gauge<Duration> client_work_;
  Gauge<bool> closed_;
};

}  // namespace contend::ON_MACHINE
