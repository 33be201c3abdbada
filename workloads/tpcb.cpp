// pgbench's TPC-B-like transaction: seven round trips that update an account, a teller and a branch.
//
// Two transactions on one branch take turns, so the scale bounds the useful number of clients.
// `simple-update`, which is pgbench -N, leaves out the teller and the branch.
#include "engine/audit.hpp"
#include "engine/run/workload.hpp"

namespace contend::ON_MACHINE {
namespace {

// WAL records as PostgreSQL 15 writes them: an update within its page takes 71 to 74 bytes.
constexpr std::uint32_t kAccountRecord = 72;
constexpr std::uint32_t kTellerRecord = 74;
constexpr std::uint32_t kBranchRecord = 72;
constexpr std::uint32_t kHistoryRecord = 79;
constexpr std::uint32_t kHistoryRowsPerPage = 157;

enum class Script { tpcb, simple_update };

template <Script script>
class Tpcb final : public Workload {
 public:
  explicit Tpcb(WorkloadSetup& setup)
      : accounts_(setup.accounts()),
        tellers_(setup.schema.table("pgbench_tellers", setup.config.scale * 10, false)),
        branches_(setup.schema.table("pgbench_branches", setup.config.scale, false)),
        history_(setup.schema.append_table("pgbench_history", kHistoryRowsPerPage)),
        runs_alone_(setup.config.workloads.size() == 1) {
    setup.needs.writes = true;
  }

  void run_transaction(Session& session) const override {
    const std::uint32_t account = Session::random_below(accounts_.rows);
    const std::int64_t delta = std::int64_t{Session::random_below(10001)} - 5000;
    const auto update = [&](const Table& table, std::uint32_t key, std::uint32_t record_size) {
      session.statement([&] { session.lock(table, LockMode::row_exclusive); },
                        [&] { session.update(table, key, delta, record_size); });
    };

    session.begin();
    update(accounts_, account, kAccountRecord);
    session.statement([&] { session.lock(accounts_, LockMode::access_share); },
                      [&] { session.select(accounts_, account); });
    if (script == Script::tpcb) {
      update(tellers_, Session::random_below(tellers_.rows), kTellerRecord);
      update(branches_, Session::random_below(branches_.rows), kBranchRecord);
    }
    session.statement([&] { session.lock(history_.heap, LockMode::row_exclusive); },
                      [&] { session.insert(history_, delta, kHistoryRecord); });
    session.commit();
  }

  void sample_pages(Random& random, std::vector<PageId>& pages) const override {
    sample_lookup(accounts_, random, pages);
    // The select reads the update's pages again.
    for (std::size_t i = 0, path = accounts_.levels.size() + 1; i < path; ++i)
      pages.push_back(pages[pages.size() - path]);
    if (script != Script::tpcb) return;
    sample_lookup(tellers_, random, pages);
    sample_lookup(branches_, random, pages);
  }

  // In a mix, the other script may have changed accounts and the history without the branches.
  void audit(const Disk& disk) const override {
    const auto require_balance = [&](const Table& table, RelationId other, const std::string& other_name) {
      const std::int64_t balance = disk.totals(table.heap).sum;
      const std::int64_t moved = disk.totals(other).sum;
      audit_that(balance == moved, "the balances of {} add up to {}, but {} to {}", table.name, balance,
                 other_name, moved);
    };
    require_balance(accounts_, history_.heap, history_.name);
    require_balance(tellers_, branches_.heap, branches_.name);
    if (script == Script::tpcb && runs_alone_) require_balance(branches_, history_.heap, history_.name);
  }

 private:
  const Table& accounts_;
  const Table& tellers_;
  const Table& branches_;
  const AppendTable& history_;
  bool runs_alone_;
};

const Register<Tpcb<Script::tpcb>> tpcb(
    {.name = "tpcb", .summary = "pgbench's default: three updates, a select and an insert"});
const Register<Tpcb<Script::simple_update>> simple_update(
    {.name = "simple-update", .summary = "an update, a select and an insert, as pgbench -N"});

}  // namespace
}  // namespace contend::ON_MACHINE
