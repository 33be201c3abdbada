// A few clients wrap each of many updates in a savepoint, as an ORM or an exception block does. The others
// run `simple-update`.
//
// From its 65th savepoint until it commits, such a client has overflowed, and every snapshot with it. That
// costs little until `long_transaction` makes the XIDs in use outgrow the cache of pg_subtrans.
#include "engine/run/workload.hpp"

namespace contend::ON_MACHINE {
namespace {

const Setting kSavepoints("savepoints", Integer{1, kMaxSavepoints}, 70,
                          "the savepoints in a transaction of the savepoints workload, up to 1,000");
const Setting kSavepointShare("savepoint_share", Integer{0, 100}, 1,
                              "the percentage of that workload's clients that use savepoints, rounded up to "
                              "a whole client");

constexpr std::uint32_t kUpdateRecord = 72;

class Savepoints final : public Workload {
 public:
  explicit Savepoints(WorkloadSetup& setup)
      : others_(Registry<Workload>::make({"simple-update"}, setup)),
        accounts_(setup.accounts()),
        savepoints_(setup.config[kSavepoints]),
        clients_((setup.config.clients * setup.config[kSavepointShare] + 99) / 100) {
    setup.needs.savepoints_per_transaction = std::max(setup.needs.savepoints_per_transaction, savepoints_);
  }

  // Keys ascend, so that two transactions cannot deadlock. The last account receives what the others pay.
  void run_transaction(Session& session) const override {
    if (session.me.number >= clients_) return others_->run_transaction(session);
    const std::uint32_t range = accounts_.rows / savepoints_;
    session.begin();
    for (std::uint32_t i = 0; i < savepoints_; ++i) {
      const std::uint32_t key = i * range + Session::random_below(range);
      const std::int64_t delta = i + 1 < savepoints_ ? -1 : std::int64_t{i};
      session.savepoint();
      session.statement([&] { session.lock(accounts_, LockMode::row_exclusive); },
                        [&] { session.update(accounts_, key, delta, kUpdateRecord); });
      session.release_savepoint();
    }
    session.commit();
  }

  void sample_pages(Random& random, std::vector<PageId>& pages) const override {
    others_->sample_pages(random, pages);
  }

  void audit(const Disk& disk) const override { others_->audit(disk); }

 private:
  std::unique_ptr<Workload> others_;
  const Table& accounts_;
  std::uint32_t savepoints_;
  int clients_;
};

const Register<Savepoints> kSavepointsWorkload(
    {.name = "savepoints",
     .summary = "simple-update, while a few clients make 70 updates, each in a savepoint"});

}  // namespace
}  // namespace contend::ON_MACHINE
