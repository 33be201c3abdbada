// The scenario that every variant gets: whole transactions on the whole engine.
#include "engine/audit.hpp"
#include "engine/extend/axis.hpp"
#include "engine/run/session.hpp"
#include "engine/testing/scenario.hpp"

namespace contend::checking {
namespace {

// Writers move an amount from one account to another and note it in a history table, as in TPC-B. The
// balances that a reader sees under one snapshot must add up to 0.
class Transfers final : public Scenario {
 public:
  explicit Transfers(Harness& harness)
      : engine_(harness.machine, configure(harness), tables().schema,
                {.writes = true, .locks_per_transaction = 4, .savepoints_per_transaction = 2}, {}),
        uses_savepoints_(harness.inputs.one_in(4)) {
    spawn(harness, "writer", &Transfers::transfer);
    spawn(harness, "writer", &Transfers::transfer);
    spawn(harness, "reader", &Transfers::add_up);
    if (engine_.core.config.clients > 3) spawn(harness, "checkpointer", &Transfers::checkpoint);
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
  static const EngineConfig& configure(Harness& harness) {
    harness.config.buffers = 4;
    harness.config.settings.set(kBulkPagesPerWaiter, 2);
    harness.config.wal.page_size = 256;
    harness.config.wal.full_page_writes = false;
    harness.config.wal.synchronous_commit = !harness.inputs.one_in(4);
    harness.config.group_clear = harness.config.group_status = harness.inputs.one_in(2);
    harness.config.linear_dequeue = harness.inputs.one_in(2);
    harness.config.content_lock_inside = harness.inputs.one_in(2);
    return harness.config_for(harness.inputs.between(3, 4));
  }

  void spawn(Harness& harness, const char* role, void (Transfers::*act)(Session&)) {
    harness.spawn(engine_.core, role, [this, act](Backend& me, Inputs& inputs) {
      std::array<Xid, CheckingMachine::kMaxEngineTasks> xids{};
      std::array<Session::Changes, 4> changes{};
      Session session(engine_, me, xids.data(), changes.data());
      (this->*act)(session);
      if (!inputs.one_in(2)) return;
      if (inputs.one_in(4)) session.reconnect();
      (this->*act)(session);
    });
  }

  void transfer(Session& session) {
    const Tables& in = tables();
    trace_note("BEGIN, and updates two accounts");
    session.begin();
    const auto lock = [&] {
      session.lock(in.accounts, LockMode::row_exclusive);
      session.lock(in.history.heap, LockMode::row_exclusive);
    };
    const auto pay = [&] { session.update(in.accounts, kPayer, -1, kRecordSize); };
    const auto receive = [&] {
      session.update(in.accounts, kPayee, +1, kRecordSize);
      session.insert(in.history, 1, kRecordSize);
    };
    if (uses_savepoints_) {
      // The second savepoint overflows.
      session.savepoint();
      session.statement(lock, pay);
      session.release_savepoint();
      session.savepoint();
      session.statement(lock, receive);
    } else {
      session.statement(lock, [&] {
        pay();
        receive();
      });
    }
    trace_note("COMMIT");
    session.commit();
    ++committed_;
  }

  // A select takes a new snapshot if its row has changed twice since, and then the sum means nothing.
  void add_up(Session& session) {
    const Table& accounts = tables().accounts;
    const auto acknowledged = static_cast<std::int64_t>(committed_);
    CheckingMachine::current().see_fenced_stores();
    trace_note("selects both accounts");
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
    trace_note("CHECKPOINT");
    engine_.checkpoint(session.me);
  }

  Engine engine_;
  bool uses_savepoints_;
  std::uint64_t committed_ = 0;
};

const RegisterScenario<Transfers> kTransfers(
    {"sessions",
     "two sessions move money beside a reader and a checkpointer, on the whole engine",
     kEveryAxis,
     {},
     15});

}  // namespace
}  // namespace contend::checking
