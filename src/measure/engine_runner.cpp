#include "measure/engine_runner.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/storage/page.hpp"
#include "host/host.hpp"
#include "machine/native/native_machine.hpp"
#include "machine/simulated/simulated_machine.hpp"
#include "support/errors.hpp"
#include "support/units.hpp"

namespace contend {
namespace {

// An estimate from above of the memory that a run touches.
std::uint64_t memory_of(const EngineConfig& engine, const Needs& needs, bool simulated) {
  const std::uint64_t pages = simulated ? 0 : std::uint64_t{engine.buffers} * kPageSize;
  const std::uint64_t log = needs.writes ? engine.wal.retained_bytes + engine.wal.ring_pages * kPageSize : 0;
  const std::uint64_t per_client = (32 << 10) + std::uint64_t{needs.locks_per_transaction} * 128;
  return pages + 2 * log + std::uint64_t{engine.buffers} * (simulated ? 400 : 160) +
         engine.clients * per_client + (32 << 20);
}

}  // namespace

EngineRunner::EngineRunner(Plan plan, RunOptions options)
    : plan_(std::move(plan)), options_(std::move(options)) {
  for (const Column& column : plan_.columns) {
    const EngineConfig engine = options_.columns.at(column.name).engine(plan_.clients.back());
    check_resources(engine);
    max_connections_ = std::max(max_connections_, engine.clients + engine.idle);
  }
  if (!options_.profile) host_.emplace(options_.affinity);
}

void EngineRunner::check_resources(const EngineConfig& engine) {
  const std::uint64_t needed = memory_of(engine, build().needs(engine), options_.profile.has_value());
  const std::uint64_t available = available_memory();
  const std::uint64_t pool = std::uint64_t{engine.buffers} * kPageSize;
  if (needed > available) {
    throw InputError(fmt::format(
        "shared_buffers={} with {} clients needs {} MB of memory, and {} MB are available; lower either{}",
        format_bytes(pool), engine.clients, needed >> 20, available >> 20,
        options_.profile ? "" : ", or use a simulated --machine, which keeps no pages"));
  }
  max_jobs_ = static_cast<int>(std::min<std::uint64_t>(max_jobs_, available / needed));
  if (options_.profile) return;
  const int threads = engine.clients * (engine.handoff == Handoff::wake ? 2 : 1) + 2;
  if (const ThreadLimit limit = thread_limit(); threads > limit.threads) {
    throw HostError(fmt::format("{} clients need {} threads, and only {} can be started; {}", engine.clients,
                                threads, limit.threads, limit.remedy));
  }
}

const WarmPool& EngineRunner::warm_pool_for(const EngineConfig& engine) {
  const Choices key = engine.settings.texts();
  const std::scoped_lock lock(warming_);
  const auto found = warm_pools_.find(key);
  return found != warm_pools_.end() ? found->second : warm_pools_[key] = build().warm(engine);
}

Run EngineRunner::run(const Task& task, Probe* probe) {
  const RunConfig& column = options_.columns.at(task.column.name);
  EngineConfig engine = column.engine(task.clients);
  // Natively, the same capacity everywhere keeps the layout of memory from differing between points. A
  // simulated point must not depend on what else is in the sweep, and unused capacity changes none of its
  // costs.
  if (!options_.profile) engine.max_connections = max_connections_;
  const std::size_t arena_bytes = engine.arena_bytes(build().needs(engine));
  if (!options_.profile) return run_native(task, engine, arena_bytes, probe);

  simulated::SimulatedMachine machine(column.profile->parameters, arena_bytes, task.seed);
  Run run = run_on(machine, task, engine,
                   {.effort = [&] { return machine.effort(); }, .max_effort = options_.max_effort}, probe);
  if (!options_.counters) run.details.counters.clear();
  return run;
}

Run EngineRunner::run_native(const Task& task, const EngineConfig& engine, std::size_t arena_bytes,
                             Probe* probe) {
  native::NativeMachine machine(*host_, arena_bytes, task.seed);
  if (!options_.counters) return run_on(machine, task, engine, {}, probe);

  std::optional<Counters> counters;
  const auto start = [&] {
    std::vector<pid_t> threads(task.clients);
    for (TaskId client = 0; client < task.clients; ++client) threads[client] = machine.thread_id(client);
    counters.emplace(*options_.counters, threads).start();
  };
  Run run = run_on(machine, task, engine, {.on_start = start, .on_end = [&] { counters->stop(); }}, probe);
  if (run.tps) {
    const CounterMetrics metrics = counters->metrics(run.transactions);
    run.details.counters = metrics.per_transaction;
    run.details.counter_coverage = metrics.coverage;
  }
  return run;
}

Run EngineRunner::run_on(Machine& machine, const Task& task, const EngineConfig& engine, RunTiming timing,
                         Probe* probe) {
  timing.clients = task.clients;
  timing.warmup = plan_.warmup;
  timing.duration = plan_.duration;
  timing.stall_timeout = engine[kStallTimeout];
  timing.progress_every = options_.progress_every;
  if (options_.progress_every)
    fmt::print(stderr, "{}, number of clients: {}\n", task.column.name, task.clients);

  std::vector<Observer*> observers;
  if (probe != nullptr) {
    observers = probe->attach(machine, options_.columns.at(task.column.name), engine);
    timing.on_start = [probe, inner = timing.on_start] {
      if (inner) inner();
      probe->start();
    };
    timing.on_end = [probe, inner = timing.on_end] {
      probe->end();
      if (inner) inner();
    };
  }
  std::unique_ptr<Trial> trial;
  try {
    trial = build().start(machine, engine, warm_pool_for(engine), observers);
  } catch (const Finding& finding) {
    return {.failure = finding.what()};
  }
  Run run = measure(machine, *trial, timing);
  if (probe != nullptr) probe->finish(machine);
  return run;
}

}  // namespace contend
