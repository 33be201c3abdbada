// A prepared query on a table with many empty children. It must lock each child and each of its indexes.
//
// The queries' locks never conflict. But those that find no fast-path slot go through the shared tables, so
// clients meet on the lock manager's partitions and on its free lists.
//
// In `partition-ddl` a rare transaction locks one child exclusively instead, as TRUNCATE does. That shows the
// price of the fast path: the strong locker has to visit every connection's slots.
#include "engine/run/workload.hpp"

namespace contend::ON_MACHINE {
namespace {

const Setting kIndexes("child_indexes", Integer{0, 16}, 0,
                       "the number of indexes on each partition; a query locks them all");
const Setting kDdlInterval("ddl_interval", Integer{1, 1000000000}, 1000,
                           "in partition-ddl, one in this many transactions locks a partition exclusively");

// A child takes PostgreSQL 7,300 instructions and a system call. A cached plan locks them all before it
// starts on any.
constexpr Duration kLockWork = 200ns;
constexpr Duration kScanWork = 1500ns;

class PartitionScan : public Workload {
 public:
  explicit PartitionScan(WorkloadSetup& setup)
      : children_(setup.config.children),
        relations_(1 + children_ * (1 + setup.config[kIndexes])),
        parent_(setup.schema.empty_relations(relations_)) {
    setup.needs.locks_per_transaction = std::max(setup.needs.locks_per_transaction, relations_);
  }

  void run_transaction(Session& session) const override {
    session.statement(
        [&] {
          for (std::uint32_t i = 0; i < relations_; ++i) lock(session, parent_ + i, LockMode::access_share);
        },
        [&] {
          Session::visit_partitions(children_);
          session.work(kScanWork * children_);
        });
  }

 protected:
  static void lock(Session& session, RelationId relation, LockMode mode) {
    session.work(kLockWork);
    session.lock(relation, mode);
  }

  RelationId random_child() const { return parent_ + 1 + Session::random_below(children_); }

 private:
  std::uint32_t children_;
  std::uint32_t relations_;  // the parent, then the children, then their indexes
  RelationId parent_;
};

class PartitionDdl final : public PartitionScan {
 public:
  explicit PartitionDdl(WorkloadSetup& setup) : PartitionScan(setup), interval_(setup.config[kDdlInterval]) {}

  void run_transaction(Session& session) const override {
    if (Session::random_below(interval_) != 0) return PartitionScan::run_transaction(session);
    session.statement([&] { lock(session, random_child(), LockMode::access_exclusive); }, [] {});
  }

 private:
  std::uint32_t interval_;
};

const Register<PartitionScan> scan({.name = "partition-scan",
                                    .summary = "queries a table with `children` empty partitions"});
const Register<PartitionDdl> ddl({.name = "partition-ddl",
                                  .summary = "partition-scan, and a rare exclusive lock on one partition"});

}  // namespace
}  // namespace contend::ON_MACHINE
