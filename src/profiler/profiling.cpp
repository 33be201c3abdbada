#include "profiler/profiling.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "machine/native/native_machine.hpp"
#include "machine/simulated/simulated_machine.hpp"
#include "measure/probe.hpp"
#include "profiler/line_recorder.hpp"
#include "profiler/summary.hpp"
#include "support/errors.hpp"

namespace contend::profiler {
namespace {

constexpr std::size_t kMaxProfiles = 64;

// A trace holds this many slices at most, of this many clients of each run.
constexpr std::size_t kMaxSlices = 150000;
constexpr int kMaxTracedClients = 32;

class ProfilingProbe final : public Probe {
 public:
  ProfilingProbe(Profile& profile, std::size_t most_slices) : profile_(profile), most_slices_(most_slices) {}

  std::vector<Observer*> attach(Machine& machine, const ProbedRun& run) override {
    constexpr int kMaxSetsOfTimes = 128;
    const int clients = run.clients;
    machine_ = &machine;
    run.parameters != nullptr ? attach_simulated(run)
                              : recording_.sample_natively(machine, run.engine.value());

    const int traced = std::min(clients, kMaxTracedClients);
    times_.resize(recording_.exact ? 1 : std::min(clients, kMaxSetsOfTimes));
    std::vector<Observer*> observers;
    for (int client = 0; client < clients; ++client) {
      observers.push_back(&recorders_.emplace_back(recording_, times_[client % times_.size()], client,
                                                   client < traced ? most_slices_ / traced : 0));
    }
    return observers;
  }

  void start() override {
    if (recording_.window.is_open()) {
      for (Recorder& recorder : recorders_) recorder.discard();
      for (LockTimes& times : times_) times.discard();
      if (lines_) lines_->discard();
    }
    on_cpu_ = time_on_cpu();
    recording_.window.open(machine_->now());
  }

  void end() override {
    recording_.window.close(machine_->now());
    on_cpu_ = time_on_cpu() - on_cpu_;
  }

  void finish(Machine& /*machine*/) override {
    profile_.window = recording_.window.length();
    std::optional<HostTimes> host;
    if (!recording_.exact && !recording_.window.is_open())
      host = {profile_.window * profile_.clients, on_cpu_};
    const double client_time = summarize(recorders_, times_, host, profile_);
    if (lines_) profile_.lines = lines_->hottest(client_time);
  }

  simulated::LineObserver* line_observer() override { return lines_ ? &*lines_ : nullptr; }
  Profile* profile() override { return &profile_; }

 private:
  void attach_simulated(const ProbedRun& run) {
    auto& machine = static_cast<simulated::SimulatedMachine&>(*machine_);
    recording_.clock = [&machine] { return Instant{machine.now(), machine.waited_for_cpu()}; };
    machine.observe_lines(&lines_.emplace(machine.arena(), recording_.window,
                                          1 / run.parameters->overlapped_misses, run.line_names));
  }

  Duration time_on_cpu() const {
    Duration sum{};
    for (TaskId client = 0; !recording_.exact && client < profile_.clients; ++client)
      sum += static_cast<const native::NativeMachine&>(*machine_).cpu_time(client);
    return sum;
  }

  Recording recording_;
  Profile& profile_;
  std::size_t most_slices_;
  Machine* machine_ = nullptr;
  std::deque<LockTimes> times_;
  std::deque<Recorder> recorders_;
  std::optional<LineRecorder> lines_;
  Duration on_cpu_{};
};

class ProfilingRunner final : public Runner {
 public:
  ProfilingRunner(ProbedSweep& sweep, std::vector<Profile>& profiles, std::size_t most_slices)
      : sweep_(sweep), profiles_(profiles), most_slices_(most_slices) {}

  // Each run has a profile of its own, so several may run at once.
  Run run(const PlannedRun& planned) override {
    Profile& profile = *std::find_if(profiles_.begin(), profiles_.end(), [&](const Profile& other) {
      return other.variant == planned.column.name && other.clients == planned.clients;
    });
    ProfilingProbe probe(profile, most_slices_);
    Run run = sweep_.run_probed(planned, probe);
    profile.tps = run.tps;
    profile.failure = run.failure;
    profile.transactions = run.transactions;
    profile.unsteady_because = run.unsteady_because;
    return run;
  }

 private:
  ProbedSweep& sweep_;
  std::vector<Profile>& profiles_;
  std::size_t most_slices_;
};

}  // namespace

Profiles take_profiles(const Plan& plan, ProbedSweep& sweep, bool with_timelines) {
  const std::size_t count = plan.columns.size() * plan.clients.size();
  if (count > kMaxProfiles) {
    throw InputError(
        fmt::format("that is {} profiles, and the limit is {}; list fewer clients, variants or settings",
                    count, kMaxProfiles));
  }
  Profiles profiles;
  for (const int clients : plan.clients) {
    for (const Column& column : plan.columns)
      profiles.runs.push_back({column.name, column.baseline, clients});
  }
  ProfilingRunner profiling(sweep, profiles.runs, with_timelines ? kMaxSlices / count : 0);
  sweep.prepare();
  profiles.sweep = execute_watching_host(plan, profiling, {.jobs = sweep.jobs()});
  return profiles;
}

}  // namespace contend::profiler
