#include "profiler/profiling.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "catalog/combination.hpp"
#include "host/host.hpp"
#include "machine/native/native_machine.hpp"
#include "machine/simulated/simulated_machine.hpp"
#include "profiler/line_recorder.hpp"
#include "profiler/summary.hpp"
#include "support/errors.hpp"
#include "support/names.hpp"

namespace contend::profiler {
namespace {

constexpr std::size_t kMaxProfiles = 64;

// A trace holds this many slices at most, of this many clients of each run.
constexpr std::size_t kMaxSlices = 150000;
constexpr int kMaxTracedClients = 32;

class ProfilingProbe final : public Probe {
 public:
  ProfilingProbe(Profile& profile, std::size_t most_slices) : profile_(profile), most_slices_(most_slices) {}

  std::vector<Observer*> attach(Machine& machine, const RunConfig& run, int clients) override {
    constexpr int kMaxSetsOfTimes = 128;
    machine_ = &machine;
    run.profile ? attach_simulated(run.profile->parameters)
                : recording_.sample_natively(machine, run.engine(clients));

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

 private:
  void attach_simulated(const MachineParameters& parameters) {
    auto& machine = static_cast<simulated::SimulatedMachine&>(*machine_);
    recording_.clock = [&machine] { return Instant{machine.now(), machine.waited_for_cpu()}; };
    machine.observe_lines(
        &lines_.emplace(machine.arena(), recording_.window, 1 / parameters.overlapped_misses));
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
  ProfilingRunner(EngineRunner& engine, std::vector<Profile>& profiles, std::size_t most_slices)
      : engine_(engine), profiles_(profiles), most_slices_(most_slices) {}

  // Each task has a profile of its own, so several may run at once.
  Run run(const Task& task) override {
    Profile& profile = *std::find_if(profiles_.begin(), profiles_.end(), [&](const Profile& other) {
      return other.variant == task.column.name && other.clients == task.clients;
    });
    ProfilingProbe probe(profile, most_slices_);
    Run run = engine_.run(task, &probe);
    profile.tps = run.tps;
    profile.failure = run.failure;
    profile.transactions = run.transactions;
    return run;
  }

 private:
  EngineRunner& engine_;
  std::vector<Profile>& profiles_;
  std::size_t most_slices_;
};

}  // namespace

void default_to_profiling(Plan& plan, const RunOptions& options) {
  const RunConfig& run = options.columns.at(plan.columns.front().name);
  if (!run.subject.empty() && !run.profile) {
    throw InputError(
        "the profile of a subject needs to see each access, which only a simulation can; add --machine NAME, "
        "such as xeon-8354h-2s");
  }
  // A subject gets one client per CPU, because a user's lock is seldom meant for more threads than CPUs.
  plan.clients = {(run.subject.empty() ? 2 : 1) *
                  (run.profile ? run.profile->parameters.total_threads() : usable_cpus())};
  plan.repeats = 1;
  if (!options.profile) plan.duration = 1s;
}

std::vector<std::string> default_pair(const std::string& experiment_name) {
  if (instrument::names_subjects(experiment_name)) return {};
  const Experiment& experiment = find_named("experiment", experiment_name, experiments());
  if (experiment.axis == nullptr) return {releases().back().base, releases().back().name};
  std::vector<std::string> pair = experiment.variants;
  pair.resize(std::min<std::size_t>(pair.size(), 2));
  return pair;
}

Profiles take_profiles(const Plan& plan, EngineRunner& runner, int jobs, bool with_timelines) {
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
  ProfilingRunner profiling(runner, profiles.runs, with_timelines ? kMaxSlices / count : 0);
  profiles.sweep = execute(plan, profiling, {.jobs = jobs});
  return profiles;
}

}  // namespace contend::profiler
