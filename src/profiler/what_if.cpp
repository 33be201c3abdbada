#include "profiler/what_if.hpp"

#include <algorithm>
#include <deque>

#include "machine/simulated/simulated_machine.hpp"
#include "measure/probe.hpp"
#include "profiler/reruns.hpp"

namespace contend::profiler {
namespace {

using simulated::SimulatedMachine;
using Speed = SimulatedMachine::Speed;

// Returns the locks with the most time lost, and then those that are held longest. A lock that nobody waits
// for may still be the cause, if it is taken inside one that clients do wait for.
std::vector<LockStatistics> leading_locks(std::vector<LockStatistics> locks) {
  constexpr std::ptrdiff_t kByTimeLost = 3;
  constexpr std::size_t kInAll = 5;
  std::erase_if(locks, [](const LockStatistics& lock) { return lock.acquisitions == 0; });
  const auto time_held = [](const LockStatistics& lock) { return lock.hold.p50 * lock.acquisitions; };
  std::ranges::stable_sort(locks.begin() + std::min(kByTimeLost, std::ssize(locks)), locks.end(),
                           std::greater(), time_held);
  locks.resize(std::min(locks.size(), kInAll));
  return locks;
}

// Doubles a client's speed while it holds any lock of one name.
class HoldHalver final : public Observer {
 public:
  HoldHalver(SimulatedMachine& machine, std::string_view lock, Speed on_release)
      : machine_(machine), lock_(lock), on_release_(on_release) {}

  void lock_acquired(LockRef lock) override {
    if (lock.name == lock_ && held_++ == 0) machine_.set_speed(Speed::doubled);
  }

  void lock_released(LockRef lock) override {
    if (lock.name == lock_ && held_ > 0 && --held_ == 0) machine_.set_speed(on_release_);
  }

  void scope_entered(const char* /*name*/) override {}
  void scope_left() override {}
  void wait_began(Wait /*wait*/, LockRef /*lock*/) override {}
  void wait_ended() override {}

 private:
  SimulatedMachine& machine_;
  std::string_view lock_;
  Speed on_release_;
  int held_ = 0;
};

class HalvingProbe final : public Probe {
 public:
  explicit HalvingProbe(std::string lock) : lock_(std::move(lock)) {}

  // The engine announces a release before the write that makes it. In other code it is known only afterwards.
  std::vector<Observer*> attach(Machine& machine, const ProbedRun& run) override {
    const Speed on_release = run.engine ? Speed::doubled_until_atomic_write : Speed::normal;
    std::vector<Observer*> observers;
    while (std::ssize(observers) < run.clients)
      observers.push_back(&halvers_.emplace_back(static_cast<SimulatedMachine&>(machine), lock_, on_release));
    return observers;
  }

  bool needs_window() const override { return false; }

 private:
  std::string lock_;
  std::deque<HoldHalver> halvers_;
};

// Every column runs the profiled column's configuration, with the hold time of its own lock halved.
struct HalvingRunner final : Runner {
  HalvingRunner(ProbedSweep& profiled_sweep, Column first)
      : sweep(profiled_sweep), profiled(std::move(first)) {}

  Run run(const PlannedRun& planned) override { return run_repeats({&planned, 1}).front(); }

  bool shares_repeats() const override { return sweep.shares_repeats(); }

  std::vector<Run> run_repeats(std::span<const PlannedRun> repeats) override {
    std::vector<PlannedRun> same;
    for (const PlannedRun& planned : repeats)
      same.push_back({profiled, planned.clients, planned.repeat, planned.seed});
    const auto lock = locks.find(repeats.front().column.name);
    if (lock == locks.end()) return sweep.run_repeats(same);
    HalvingProbe probe(lock->second);
    return sweep.run_repeats_probed(same, probe);
  }

  ProbedSweep& sweep;
  Column profiled;
  std::map<std::string, std::string> locks;  // by column
};

}  // namespace

std::vector<WhatIf> halve_leading_locks(const Profile& profile, const Plan& plan, ProbedSweep& sweep) {
  Plan reruns = plan_of_reruns(profile, plan);
  HalvingRunner halving(sweep, reruns.columns.front());
  for (const LockStatistics& lock : leading_locks(profile.locks)) {
    add_rerun(reruns, lock.name + " held half as long");
    halving.locks[reruns.columns.back().name] = lock.name;
  }
  std::vector<WhatIf> ranked;
  for (const auto& [column, gain] :
       measure_gains(reruns, halving, sweep.jobs(), "what if, " + profile.variant))
    ranked.push_back({halving.locks.at(column), gain});
  std::ranges::stable_sort(ranked, std::greater(), [](const WhatIf& tried) { return tried.gain.ratio; });
  return ranked;
}

}  // namespace contend::profiler
