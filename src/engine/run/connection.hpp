// A backend's link to its client, and the local work on both sides of it.
#pragma once

#include "engine/backend.hpp"

namespace contend::ON_MACHINE {

class Connection {
 public:
  explicit Connection(const EngineConfig& config) : work_(config.work), handoff_(config.handoff) {}

  // Local work that takes `nominal` at the default `work`, give or take a fifth so that clients drift apart.
  Duration draw(Duration nominal) const {
    if (work_ == 0ns) return 0ns;
    const std::int64_t scaled = nominal.count() * work_.count() / kRoundTripWork.count();
    return Duration(scaled * 4 / 5 + static_cast<std::int64_t>(machine::random().below(scaled * 2 / 5 + 1)));
  }

  // A third of a round trip's work is the client's.
  static constexpr Duration kClientWork = kRoundTripWork / 3;
  static constexpr Duration kServerWork = kRoundTripWork - kClientWork;

  // In the backend: sends a reply and waits for the next request.
  void turn_around() {
    round_trips.set(round_trips.get() + 1);
    if (handoff_ == Handoff::wake) {
      machine::send(client_task_);
      const Waiting waiting(Wait::for_client, {"ClientRead", this});
      machine::receive();
      return;
    }
    machine::work(draw(kClientWork));
    if (handoff_ == Handoff::yield) machine::yield();
  }

  // With Handoff::wake, the client is a task of its own, as one thread of pgbench is.
  void set_client_task(TaskId task) { client_task_ = task; }

  void act_as_client(TaskId backend) const {
    for (machine::receive(); !closed_.get(); machine::receive()) {
      machine::work(draw(kClientWork));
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
  Handoff handoff_;
  TaskId client_task_ = kNoProc;
  Gauge<bool> closed_;
};

}  // namespace contend::ON_MACHINE
