// The scenario that every variant gets: whole transactions on the whole engine.
#include "commands/check/scenario.hpp"
#include "engine/audit.hpp"
#include "engine/run/session.hpp"

namespace contend::checking {
namespace {

// Writers move an amount from one account to another and note it in a history table, as in TPC-B. Whatever
// a reader sees under one snapshot must add up to nothing.
class Transfers final : public Scenario {
 public:
  explicit Transfers(Stage& stage)
      : engine_(stage.machine, configure(stage), tables().schema,
                {.writes = true, .locks_per_transaction = 4}, {}) {
    cast(stage, "writer", &Transfers::transfer);
    cast(stage, "writer", &Transfers::transfer);
    cast(stage, "reader", &Transfers::add_up);
    if (engine_.core.config.clients > 3) cast(stage, "checkpointer", &Transfers::checkpoint);
  }

  void audit() override {
    engine_.audit();
    const std::int64_t balance = engine_.disk.totals(tables().accounts.heap).sum;
    audit_that(balance == 0, "the accounts add up to {} after transfers only", balance);
    const std::uint64_t noted = engine_.disk.totals(tables().history.heap).rows;
    audit_that(noted == committed_, "the history has {} of {} transfers", noted, committed_);
  }

 private:
  static constexpr std::uint32_t kPayer = 1;
  static constexpr std::uint32_t kPayee = Table::kRowsPerPage;  // on the second page
  static constexpr std::uint32_t kRecordSize = 64;

  struct Tables {
    Schema schema;
    const Table& accounts = schema.table("accounts", kPayee + 1, true);
    const AppendTable& history = schema.append_table("history", 1);
  };

  static const Tables& tables() {
    static const Tables made;
    return made;
  }

  // An image of a page would fill this ring many times over.
  static const EngineConfig& configure(Stage& stage) {
    stage.config.buffers = 4;
    stage.config.wal.page_size = 256;
    stage.config.wal.full_page_writes = false;
    stage.config.wal.synchronous_commit = !stage.plot.one_in(4);
    stage.config.group_clear = stage.plot.one_in(2);
    return stage.config_for(stage.plot.between(3, 4));
  }

  void cast(Stage& stage, const char* role, void (Transfers::*act)(Session&)) {
    stage.cast(engine_.core, role, [this, act](Backend& me, Plot& plot) {
      std::array<Xid, kMostTasks> xids{};
      std::array<Session::Changes, 4> changes{};
      Session session(engine_, me, xids.data(), changes.data());
      (this->*act)(session);
      if (!plot.one_in(2)) return;
      if (plot.one_in(4)) session.reconnect();
      (this->*act)(session);
    });
  }

  void transfer(Session& session) {
    const Tables& in = tables();
    narrate("BEGIN, and updates two accounts");
    session.begin();
    session.statement(
        [&] {
          session.lock(in.accounts, LockMode::row_exclusive);
          session.lock(in.history.heap, LockMode::row_exclusive);
        },
        [&] {
          session.update(in.accounts, kPayer, -1, kRecordSize);
          session.update(in.accounts, kPayee, +1, kRecordSize);
          session.insert(in.history, 1, kRecordSize);
        });
    narrate("COMMIT");
    session.commit();
    ++committed_;
  }

  // A select takes a new snapshot if its row has changed twice since, and then the sum means nothing.
  void add_up(Session& session) {
    const Table& accounts = tables().accounts;
    const auto acknowledged = static_cast<std::int64_t>(committed_);
    CheckingMachine::current().hear_news();
    narrate("selects both accounts");
    session.statement([&] { session.lock(accounts, LockMode::access_share); },
                      [&] {
                        const std::uint64_t snapshots = session.me.counts[Count::snapshots];
                        const std::int64_t paid = -session.select(accounts, kPayer);
                        const std::int64_t received = session.select(accounts, kPayee);
                        expect(paid >= acknowledged,
                               "a select missed a transaction that was acknowledged before it");
                        expect(paid == received || session.me.counts[Count::snapshots] != snapshots,
                               "one snapshot saw half of a transaction");
                      });
  }

  void checkpoint(Session& session) {
    narrate("CHECKPOINT");
    engine_.checkpoint(session.me);
  }

  Engine engine_;
  std::uint64_t committed_ = 0;
};

const RegisterScenario<Transfers> kTransfers(
    {"sessions",
     "two sessions move money beside a reader and a checkpointer, on the whole engine",
     {Axis::lwlock, Axis::pin, Axis::clock, Axis::retag, Axis::freelist, Axis::wal, Axis::snapshot},
     {},
     15});

}  // namespace
}  // namespace contend::checking
