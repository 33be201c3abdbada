// The harness: clients that run transactions and keep their own metrics, and the background tasks.
#include "engine/common/trial.hpp"

#include "engine/audit.hpp"
#include "engine/run/pacing.hpp"
#include "engine/run/tally.hpp"
#include "engine/run/workload_mix.hpp"

namespace contend::ON_MACHINE {
namespace {

// Only its own tasks write it, so clients share no cache line.
struct alignas(2 * kLineSize) Client {
  Session session;
  ClientTally tally;
};

class EngineTrial final : public Trial {
 public:
  EngineTrial(Machine& machine, const EngineConfig& config, const WarmPool& pool,
              std::span<Observer* const> observers)
      : config_(config), mix_(config_), engine_(machine, config_, mix_.schema(), mix_.needs(), pool) {
    build_clients(machine.arena());
    for (ProcNo number = 0; number < config.clients; ++number) {
      Observer* observer = number < std::ssize(observers) ? observers[number] : nullptr;
      machine.spawn([this, number] { serve(clients_[number]); }, number, observer);
    }
    machine.spawn([this] { write_wal(); }, config.wal_writer(), nullptr);
    machine.spawn([this] { checkpoint(); }, config.checkpointer(), nullptr);
    for (ProcNo number = 0; config.handoff == Handoff::wake && number < config.clients; ++number) {
      Connection& connection = clients_[number].session.connection;
      connection.set_client_task(
          machine.spawn([&connection, number] { connection.act_as_client(number); }, number, nullptr));
    }
  }

  void set_phase(Phase phase) override { phase_.set(phase); }

  std::uint64_t transactions() const override {
    return sum([](const Client& client) { return client.tally.transactions.get(); });
  }

  std::uint64_t transactions_of(std::size_t client) const override {
    return clients_[client].tally.transactions.get();
  }

  std::uint64_t round_trips() const override {
    return sum([](const Client& client) { return client.session.connection.round_trips.get(); });
  }

  LatencySums latency_sums() const override {
    return {sum([](const Client& client) { return client.tally.latency_ms.get(); }),
            sum([](const Client& client) { return client.tally.squared_latency_ms.get(); })};
  }

  void discard_measured() override {
    for (Client& client : clients_) client.tally.discard_measured();
    mix_.branches().clear();
  }

  TrialTotals totals() const override {
    TrialTotals totals{.counts = Counts(), .draws = mix_.branches().counts()};
    for (const Client& client : clients_) {
      totals.last_end_before = std::max(totals.last_end_before, client.tally.last_end_before);
      if (client.tally.latency->count() == 0) continue;
      totals.latency.merge(*client.tally.latency);
      totals.transactions += client.tally.latency->count();
      totals.service += client.tally.service;
      totals.counts->add_difference(client.tally.counts, client.tally.counts_before);
      totals.last_end = std::max(totals.last_end, client.tally.last_end);
    }
    return totals;
  }

  std::string describe_waits() const override { return ON_MACHINE::describe_waits(engine_.core); }

  std::string branch_name(std::size_t number) const override { return mix_.branches().name(number); }

  void audit() override {
    engine_.audit();
    for (const Table& table : mix_.schema().tables()) {
      const std::int64_t found = engine_.disk.totals(table.heap).sum;
      const std::int64_t added = changes_to(table.heap).sum;
      audit_that(found == added, "{} sums to {}, but the committed updates add up to {}", table.name, found,
                 added);
    }
    for (const AppendTable& table : mix_.schema().append_tables()) {
      const RowTotals found = engine_.disk.totals(table.heap);
      const RowTotals added = changes_to(table.heap);
      audit_that(found == added, "{} has {} rows that sum to {}, but {} that sum to {} were committed",
                 table.name, found.rows, found.sum, added.rows, added.sum);
    }
    mix_.audit(engine_.disk);
  }

 private:
  template <class T>
  static Strided<T> private_rows(Arena& arena, std::size_t rows, std::size_t items_in_a_row) {
    const std::size_t stride = round_up(items_in_a_row * sizeof(T), 2 * kLineSize);
    return {arena.allocate_private(rows * stride), rows, stride};
  }

  void build_clients(Arena& arena) {
    const std::size_t count = config_.clients;
    const auto xids = private_rows<Xid>(arena, count, mix_.needs().writes ? count : 1);
    const auto changes = private_rows<Session::Changes>(arena, count, mix_.schema().relations() + 1);
    const auto latencies = private_rows<Histogram>(arena, count, 1);
    clients_ = {&private_rows<Client>(arena, count, 1)[0], count};
    for (ProcNo number = 0; number < config_.clients; ++number) {
      new (&clients_[number])
          Client{.session{engine_, engine_.core.backend(number), &xids[number], &changes[number]},
                 .tally{&latencies[number]}};
    }
  }

  void serve(Client& client) {
    Session& session = client.session;
    Random& random = machine::random();
    Pacing pacing(config_);
    client.tally.start = machine::now();
    do {
      if (!pacing.await_turn(session.connection, client.tally.start)) break;
      if (config_.reconnect) session.reconnect();
      const Workload& workload = mix_.draw(random);
      session.me.query_id = mix_.first_query_id(workload);
      workload.run_transaction(session);
    } while (client.tally.end_transaction(phase_, session.me.counts, pacing.ready_at()));
    session.connection.close();
  }

  void write_wal() {
    Backend& me = engine_.core.backend(config_.wal_writer());
    if (mix_.needs().writes) engine_.wal.run_writer(me);
  }

  // As in PostgreSQL, the checkpointer also forces the segment switches.
  void checkpoint() {
    Backend& me = engine_.core.backend(config_.checkpointer());
    const auto after = [](Duration timeout) {
      return timeout > 0ns ? machine::now() + timeout : Duration::max();
    };
    Duration next_checkpoint = after(config_.wal.checkpoint_timeout);
    Duration next_switch = after(config_.wal.archive_timeout);
    while (mix_.needs().writes) {
      const Duration next = std::min(next_checkpoint, next_switch);
      if (next == Duration::max() || !machine::rest(std::max(0ns, next - machine::now()))) return;
      if (next == next_switch) {
        engine_.wal.switch_segment(me);
        next_switch = after(config_.wal.archive_timeout);
      } else {
        engine_.checkpoint(me);
        next_checkpoint = after(config_.wal.checkpoint_timeout);
      }
    }
  }

  template <class Value>
  std::invoke_result_t<Value, Client> sum(Value value) const {
    std::invoke_result_t<Value, Client> total = 0;
    for (const Client& client : clients_) total += value(client);
    return total;
  }

  RowTotals changes_to(RelationId relation) const {
    RowTotals totals;
    for (const Client& client : clients_) {
      totals.rows += client.session.changes(relation).totals.rows;
      totals.sum += client.session.changes(relation).totals.sum;
    }
    return totals;
  }

  const EngineConfig config_;
  WorkloadMix mix_;
  Engine engine_;
  std::span<Client> clients_;
  alignas(2 * kLineSize) Gauge<Phase> phase_;
};

class Build final : public EngineBuild {
 public:
  Needs needs(const EngineConfig& config) const override { return WorkloadMix(config).needs(); }

  WarmPool warm(const EngineConfig& config) const override {
    const WorkloadMix mix(config);
    return warm_pool(mix.schema(), config.buffers, [&](Random& random, std::vector<PageId>& pages) {
      mix.draw(random).sample_pages(random, pages);
    });
  }

  std::unique_ptr<Trial> start(Machine& machine, const EngineConfig& config, const WarmPool& pool,
                               std::span<Observer* const> observers) const override {
    return std::make_unique<EngineTrial>(machine, config, pool, observers);
  }
};

}  // namespace

const EngineBuild& engine_build() {
  static const Build build;
  return build;
}

}  // namespace contend::ON_MACHINE
