#include "measure/subject.hpp"

#include <mutex>

#include "engine/storage/page.hpp"
#include "host/host.hpp"
#include "instrument/simulated/stand_ins.hpp"
#include "subjects/trial.hpp"

namespace contend {
namespace {

// Filling a simulated buffer and auditing it cost the host as much as this many accesses.
constexpr std::uint64_t kStartEffortOfBuffer = 4;

Pace pace_of(const EngineConfig& engine, bool writes) {
  Pace pace{.clients_pause = engine[kRate] > 0 || engine[kThink] > 0ns,
            .think = engine[kThink],
            .rate = engine[kRate]};
  if (!writes) return pace;
  pace.writes_log = true;
  pace.timer = std::max(engine.wal.checkpoint_timeout, engine.wal.archive_timeout);
  pace.log_bytes_per_second = engine.wal.bytes_per_second;
  return pace;
}

// With about one client for each hardware thread, a die that got a client too few at the start has an idle
// CPU for good. Woken tasks keep moving to that CPU, which costs a few percent.
bool keeps_imbalance(const RunConfig& column, int clients) {
  if (!column.profile) return false;
  const MachineParameters& machine = column.profile->parameters;
  return machine.sockets * machine.dies > 1 && 10 * std::abs(clients - machine.total_threads()) <= clients;
}

class EngineSubject final : public Subject {
 public:
  Demands demands(const RunConfig& column, int clients) const override {
    const EngineConfig engine = config_of(column, clients);
    const Needs needs = build(column).needs(engine);
    const std::uint64_t per_buffer = column.profile ? 400 : kPageSize + 160;
    const std::uint64_t log =
        needs.writes ? engine.wal.retained_bytes + engine.wal.ring_pages * kPageSize : 0;
    const std::uint64_t per_client = (32 << 10) + std::uint64_t{needs.locks_per_transaction} * 128;
    return {.arena_bytes = engine.arena_bytes(needs),
            .memory = 2 * log + engine.buffers * per_buffer + clients * per_client + (32 << 20),
            .threads = clients * (engine.handoff == Handoff::wake ? 2 : 1) + 2,
            .pace = pace_of(engine, needs.writes),
            .preparation = 500ns * engine.buffers,
            .start_effort = kStartEffortOfBuffer * engine.buffers,
            .forgets_start = engine.handoff == Handoff::wake && !keeps_imbalance(column, clients)};
  }

  void expect(const RunConfig& column, int clients) override {
    max_connections_ = std::max(max_connections_, clients + column.settings[kIdle]);
  }

  Duration first_step() const override { return 500us; }

  std::unique_ptr<Trial> start(Machine& machine, const RunConfig& column, int clients,
                               std::span<Observer* const> observers) override {
    const EngineConfig engine = config_of(column, clients);
    return build(column).start(machine, engine, warm_pool_for(column, engine), observers);
  }

 private:
  static const EngineBuild& build(const RunConfig& column) {
    return column.profile ? simulated::engine_build() : native::engine_build();
  }

  // Native points all get the same max_connections, so that they have the same memory layout.
  // Simulated points do not: they must not depend on what else is in the sweep, and unused
  // capacity costs nothing there.
  EngineConfig config_of(const RunConfig& column, int clients) const {
    EngineConfig engine = column.engine(clients);
    engine.counts_branches = column.profile.has_value();
    if (!column.profile) engine.max_connections = max_connections_;
    return engine;
  }

  const WarmPool& warm_pool_for(const RunConfig& column, const EngineConfig& engine) {
    const Choices key = engine.settings.texts();
    const std::scoped_lock lock(warming_);
    const auto found = warm_pools_.find(key);
    return found != warm_pools_.end() ? found->second : warm_pools_[key] = build(column).warm(engine);
  }

  int max_connections_ = 0;
  std::mutex warming_;
  std::map<Choices, WarmPool> warm_pools_;  // by all settings, since a workload may read any of them
};

class CompiledSubject final : public Subject {
 public:
  CompiledSubject(instrument::CompiledFile file, std::function<instrument::CompiledFile()> compile_plainly)
      : file_(std::move(file)), empty_operations_(std::move(compile_plainly)) {}

  Demands demands(const RunConfig& column, int clients) const override {
    return {.arena_bytes = column.profile ? share_of_address_space(instrument::kLargestArena, 12) : 1,
            .memory = std::uint64_t{32 << 10} * clients + (128 << 20),
            .threads = clients,
            .heap_bytes = instrument::Heap::capacity()};
  }

  Duration first_step() const override { return 40us; }
  bool counts_instructions() const override { return instrument::kRewritesAssembly; }

  std::unique_ptr<Trial> start(Machine& machine, const RunConfig& column, int clients,
                               std::span<Observer* const> observers) override {
    const int cpus = column.profile ? column.profile->parameters.total_threads() : usable_cpus();
    const subjects::SubjectRun run{.file = file_,
                                   .name = column.subject,
                                   .clients = clients,
                                   .cpus = cpus,
                                   .observers = observers,
                                   .stall_timeout = column.settings[kStallTimeout],
                                   .empty_operations = empty_operations_};
    std::unique_ptr<Trial> trial;
    subjects::run_outside_tasks(run.stall_timeout, [&] {
      trial = column.profile ? subjects::start_simulated(machine, column.profile->parameters, run)
                             : subjects::start_natively(machine, run);
    });
    return trial;
  }

 private:
  instrument::CompiledFile file_;
  subjects::EmptyOperations empty_operations_;
};

}  // namespace

std::shared_ptr<Subject> engine_subject() { return std::make_shared<EngineSubject>(); }
std::shared_ptr<Subject> compiled_subject(instrument::CompiledFile file,
                                          std::function<instrument::CompiledFile()> compile_plainly) {
  return std::make_shared<CompiledSubject>(std::move(file), std::move(compile_plainly));
}

}  // namespace contend
