#include "measure/engine_runner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/host.hpp"
#include "machine/native/native_machine.hpp"
#include "machine/simulated/simulated_machine.hpp"
#include "machine/stacks.hpp"
#include "machine/watchdog.hpp"
#include "support/errors.hpp"
#include "support/units.hpp"

namespace contend {
namespace {

// A simulation's part of its point's budget, if it may serve so many of the planned repeats. A point has the
// effort of one repeat more than it plans, because few repeats average out little noise.
Budget budget_for(int served, int planned, const RunOptions& options) {
  constexpr std::uint64_t kWarmUpEffort = 12'000'000;
  constexpr std::uint64_t kLeastEffortOfRepeat = 300'000;
  constexpr std::uint64_t kUnsettledEffort = 60'000'000;
  planned = std::clamp(planned, served, kSharedRepeats);
  return {.warm_up = kWarmUpEffort,
          .least = kLeastEffortOfRepeat * served,
          .steady = options.effort_of_repeat * (planned + 1) * served / planned,
          .unsettled = kUnsettledEffort * (served + 1) / (planned + 1)};
}

}  // namespace

EngineRunner::EngineRunner(Plan plan, RunOptions options)
    : plan_(std::move(plan)), options_(std::move(options)) {
  for (const Column& column : plan_.columns) {
    options_.subject->expect(options_.columns.at(column.name), plan_.clients.back());
    check_resources(options_.columns.at(column.name), plan_.clients.back());
  }
  if (!options_.profile) host_.emplace(options_.affinity);
}

void EngineRunner::check_resources(const RunConfig& column, int clients) {
  const Subject::Demands demands = options_.subject->demands(column, clients);
  const std::uint64_t available = available_memory();
  if (demands.memory > available) {
    throw InputError(
        fmt::format("a run with {} clients needs {} MB of memory, and {} MB are available; lower --clients "
                    "or shared_buffers{}",
                    clients, demands.memory >> 20, available >> 20,
                    options_.profile ? "" : ", or use a simulated --machine, which keeps no pages"));
  }
  max_jobs_ = static_cast<int>(std::min<std::uint64_t>(max_jobs_, available / demands.memory));
  // The simulator keeps a record for each cache line of the arena, which is up to as large as the line.
  max_jobs_ = std::min(max_jobs_, jobs_in_address_space(2 * demands.arena_bytes + demands.heap_bytes +
                                                        demands.threads * Stacks::kSize));
  if (options_.profile) return;
  if (const ThreadLimit limit = thread_limit(); demands.threads > limit.threads) {
    throw HostError(fmt::format("{} clients need {} threads, and only {} can be started; {}", clients,
                                demands.threads, limit.threads, limit.remedy));
  }
}

Run EngineRunner::run(const PlannedRun& planned, Probe* probe) {
  return options_.profile ? simulate(planned, 1, probe).front() : run_native(planned, probe);
}

// What a simulation does depends on how many repeats the plan has left, and not on how many are wanted now.
std::vector<Run> EngineRunner::run_repeats(std::span<const PlannedRun> repeats) {
  if (!shares_repeats()) return {run(repeats.front())};
  std::vector<Run> runs;
  while (runs.size() < repeats.size()) {
    const PlannedRun& next = repeats[runs.size()];
    const RunConfig& column = options_.columns.at(next.column.name);
    const int left = std::min(plan_.repeats - next.repeat, kSharedRepeats);
    const int served = options_.subject->demands(column, next.clients).forgets_start ? left : 1;
    std::ranges::move(simulate(next, served, nullptr), std::back_inserter(runs));
  }
  runs.resize(repeats.size());
  return runs;
}

std::vector<Run> EngineRunner::simulate(const PlannedRun& planned, int repeats, Probe* probe) {
  const RunConfig& column = options_.columns.at(planned.column.name);
  const Subject::Demands demands = options_.subject->demands(column, planned.clients);
  simulated::SimulatedMachine machine(column.profile->parameters, demands.arena_bytes, planned.seed,
                                      options_.affinity, options_.exact);
  const SimulationCost cost{[&] { return machine.effort(); }, budget_for(repeats, plan_.repeats, options_),
                            demands.start_effort};
  Watchdog watchdog([&] { return machine.effort() + static_cast<std::uint64_t>(machine.now().count()); });
  std::vector<Run> runs =
      run_on(machine, planned, {.repeats = repeats, .simulation = cost, .watchdog = &watchdog}, probe);
  for (Run& run : runs) {
    if (!options_.counters) run.details.counters.clear();
  }
  return runs;
}

Run EngineRunner::run_native(const PlannedRun& planned, Probe* probe) {
  const RunConfig& column = options_.columns.at(planned.column.name);
  native::NativeMachine machine(*host_, options_.subject->demands(column, planned.clients).arena_bytes,
                                planned.seed);
  if (!options_.counters) return run_on(machine, planned, {}, probe).front();

  std::optional<Counters> counters;
  const auto start = [&](const Trial& trial) {
    std::vector<pid_t> threads(planned.clients);
    for (TaskId client = 0; client < planned.clients; ++client) threads[client] = machine.thread_id(client);
    counters.emplace(*options_.counters, threads).start(std::bind_front(&Trial::transactions_of, &trial));
  };
  const auto stop = [&](const Trial& trial) {
    counters->stop(std::bind_front(&Trial::transactions_of, &trial));
  };
  Run run = run_on(machine, planned, {.before_start = start, .before_end = stop}, probe).front();
  if (run.tps) {
    const CounterMetrics metrics =
        counters->metrics([](CountedSpan span) { return static_cast<double>(span.end - span.start); });
    run.details.counters = metrics.per_transaction;
    run.details.counter_coverage = metrics.coverage;
  }
  return run;
}

std::vector<Run> EngineRunner::run_on(Machine& machine, const PlannedRun& planned, RunTiming timing,
                                      Probe* probe) {
  const RunConfig& column = options_.columns.at(planned.column.name);
  timing.first_step = options_.subject->first_step();
  timing.clients = planned.clients;
  timing.pace = options_.subject->demands(column, planned.clients).pace;
  timing.warmup = plan_.warmup;
  timing.duration = plan_.duration;
  timing.stall_timeout = column.settings[kStallTimeout];
  timing.progress_every = options_.progress_every;
  if (options_.progress_every)
    fmt::print(stderr, "{}, number of clients: {}\n", planned.column.name, planned.clients);

  std::vector<Observer*> observers;
  if (probe != nullptr) {
    ProbedRun probed{planned.clients, column.profile ? &column.profile->parameters : nullptr};
    if (column.subject.empty()) probed.engine = column.engine(planned.clients);
    observers = probe->attach(machine, probed);
  }
  if (probe != nullptr && probe->needs_window()) {
    timing.on_start = [probe] { probe->start(); };
    timing.on_end = [probe] { probe->end(); };
  }
  std::unique_ptr<Trial> trial;
  try {
    trial = options_.subject->start(machine, column, planned.clients, observers);
  } catch (const Finding& finding) {
    return {Run{.failure = finding.what()}};
  }
  std::vector<Run> runs = measure(machine, *trial, timing);
  if (probe != nullptr) probe->finish(machine);
  return runs;
}

}  // namespace contend
