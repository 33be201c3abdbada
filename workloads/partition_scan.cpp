// A prepared query on a table with many empty children, each of which it must lock.
//
// The locks never conflict. But all beyond the fast path's 16 go through the shared tables, so clients meet
// on the lock manager's partitions and on its free lists.
#include "engine/run/workload.hpp"

namespace contend::ON_MACHINE {
namespace {

// 500 children take PostgreSQL 6 ms. A cached plan locks them all before it starts on any.
constexpr Duration kLockWork = 200ns;
constexpr Duration kScanWork = 11300ns;

class PartitionScan final : public Workload {
 public:
  explicit PartitionScan(WorkloadSetup& setup)
      : relations_(setup.config.children + 1), parent_(setup.schema.empty_relations(relations_)) {
    setup.needs.locks_per_transaction = std::max(setup.needs.locks_per_transaction, relations_);
  }

  void run_transaction(Session& session) const override {
    session.statement(
        [&] {
          for (std::uint32_t i = 0; i < relations_; ++i) {
            session.work(kLockWork);
            session.lock(parent_ + i, LockMode::access_share);
          }
        },
        [&] { session.work(kScanWork * (relations_ - 1)); });
  }

 private:
  std::uint32_t relations_;
  RelationId parent_;
};

const Register<PartitionScan> registration({.name = "partition-scan",
                                            .summary = "queries a table with `children` empty partitions"});

}  // namespace
}  // namespace contend::ON_MACHINE
