#include "measure/engine_runner.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "machine/native/native_machine.hpp"
#include "machine/simulated/simulated_machine.hpp"
#include "host/host.hpp"
#include "support/errors.hpp"
#include "support/units.hpp"

namespace contend {
namespace {

// An estimate from above of the memory that a run touches.
std::uint64_t memory_of(const Setup& setup, const Needs& needs) {
  const EngineConfig& engine = setup.engine;

  const std::uint64_t pages = setup.profile ? 0 : std::uint64_t{engine.buffers} * kPageSize;
  const std::uint64_t log = needs.writes ? engine.wal.retained_bytes + engine.wal.ring_pages * kPageSize : 0;
  const std::uint64_t per_client = (32 << 10) + std::uint64_t{needs.locks_per_transaction} * 128;
  return pages + 2 * log + std::uint64_t{engine.buffers} * (setup.profile ? 400 : 160) +
         engine.clients * per_client + (32 << 20);
}

}  // namespace

EngineRunner::EngineRunner(Plan plan, RunOptions options)
    : plan_(std::move(plan)), options_(std::move(options)) {
  for (const Column& column : plan_.columns) {
    const Setup setup = make_setup(column, plan_.clients.back(), options_.profile);
    check_resources(setup);
    max_connections_ = std::max(max_connections_, setup.engine.clients + setup.engine.idle);
  }
  if (!options_.profile) host_.emplace(options_.affinity);
}

void EngineRunner::check_resources(const Setup& setup) {
  const EngineConfig& engine = setup.engine;
  const std::uint64_t needed = memory_of(setup, build().needs(engine));
  const std::uint64_t available = available_memory();
  const std::uint64_t pool = std::uint64_t{engine.buffers} * kPageSize;
  if (needed > available) {
    throw InputError(fmt::format(
        "shared_buffers={} with {} clients needs {} MB of memory, and {} MB are available; lower either{}",
        format_bytes(pool), engine.clients, needed >> 20, available >> 20,
        setup.profile ? "" : ", or use a simulated --machine, which keeps no pages"));
  }
  most_jobs_ = static_cast<int>(std::min<std::uint64_t>(most_jobs_, available / needed));
  if (setup.profile) return;
  const int threads = engine.clients * (engine.handoff == Handoff::wake ? 2 : 1) + 2;
  if (const ThreadLimit limit = thread_limit(); threads > limit.threads) {
    throw HostError(fmt::format("{} clients need {} threads, and only {} can be started; {}", engine.clients,
                                threads, limit.threads, limit.remedy));
  }
}

const WarmPool& EngineRunner::warm_pool_for(const Column& column, const EngineConfig& config) {
  const std::string key = fmt::format("{} {} {} {}", column.settings.at("workload"), config.scale,
                                      config.children, config.buffers);
  const std::scoped_lock lock(warming_);
  const auto found = warm_pools_.find(key);
  return found != warm_pools_.end() ? found->second : warm_pools_[key] = build().warm(config);
}

Run EngineRunner::run(const Task& task, Probe* probe) {
  Setup setup = make_setup(task.column, task.clients, options_.profile);
  // Natively, the same capacity everywhere keeps the layout of memory from differing between points. A
  // simulated point must not depend on what else is in the sweep, and unused capacity changes none of its
  // costs.
  if (!setup.profile) setup.engine.max_connections = max_connections_;
  const std::size_t arena_bytes = setup.engine.arena_bytes(build().needs(setup.engine));
  if (!setup.profile) return run_native(task, setup, arena_bytes, probe);

  simulated::SimulatedMachine machine(setup.profile->figures, arena_bytes, task.seed);
  Run run = run_on(machine, task, setup,
                   {.effort = [&] { return machine.effort(); }, .most_effort = options_.most_effort}, probe);
  if (!options_.counters) run.details.counters.clear();
  return run;
}

Run EngineRunner::run_native(const Task& task, const Setup& setup, std::size_t arena_bytes, Probe* probe) {
  native::NativeMachine machine(*host_, arena_bytes, task.seed);
  if (!options_.counters) return run_on(machine, task, setup, {}, probe);

  std::optional<Counters> counters;
  const auto start = [&] {
    std::vector<pid_t> threads(task.clients);
    for (TaskId client = 0; client < task.clients; ++client) threads[client] = machine.thread_id(client);
    counters.emplace(*options_.counters, threads).start();
  };
  Run run = run_on(machine, task, setup, {.on_start = start, .on_end = [&] { counters->stop(); }}, probe);
  if (run.tps) {
    const CounterFigures figures = counters->figures(run.transactions);
    run.details.counters = figures.per_transaction;
    run.details.counter_coverage = figures.coverage;
  }
  return run;
}

Run EngineRunner::run_on(Machine& machine, const Task& task, const Setup& setup, Schedule schedule,
                         Probe* probe) {
  schedule.clients = task.clients;
  schedule.warmup = plan_.warmup;
  schedule.duration = plan_.duration;
  schedule.stall_timeout = setup.stall_timeout;
  schedule.progress_every = options_.progress_every;
  if (options_.progress_every)
    fmt::print(stderr, "{}, number of clients: {}\n", task.column.name, task.clients);

  std::vector<Observer*> observers;
  if (probe != nullptr) {
    observers = probe->attach(machine, setup);
    schedule.on_start = [probe, inner = schedule.on_start] {
      if (inner) inner();
      probe->start();
    };
    schedule.on_end = [probe, inner = schedule.on_end] {
      probe->end();
      if (inner) inner();
    };
  }
  std::unique_ptr<Trial> trial;
  try {
    trial = build().start(machine, setup.engine, warm_pool_for(task.column, setup.engine), observers);
  } catch (const Finding& finding) {
    return {.failure = finding.what()};
  }
  Run run = measure(machine, *trial, schedule);
  if (probe != nullptr) probe->finish(machine);
  return run;
}

}  // namespace contend
