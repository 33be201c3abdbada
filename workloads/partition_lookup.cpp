// A prepared lookup in a partitioned table, by an indexed column that is not the partition key.
//
// No partition can be pruned, so the query locks every one with all its indexes, and searches an index of
// each. One of them has the row. The table has as many rows as pgbench_accounts.
#include "engine/described/described_workload.hpp"

namespace contend::ON_MACHINE {
namespace {

const Setting kLookupIndexes("lookup_indexes", Integer{1, 16}, 1,
                             "the number of indexes on each partition in partition-lookup");

// What an index scan of one partition takes PostgreSQL, beyond the engine's own steps.
constexpr Duration kPartitionWork = 5us;

std::shared_ptr<const WorkloadDescription> describe(const EngineConfig& config) {
  const TableDescription table{.name = "accounts",
                               .rows = config.scale * 100000,
                               .indexes = static_cast<std::uint32_t>(config[kLookupIndexes]),
                               .partitions = config.children};
  const Step search{.action = Step::Action::select,
                    .pages = 1.0 / config.children,
                    .partitions = static_cast<double>(config.children)};
  const Statement query{.time = RoundTrip().server + kPartitionWork * config.children, .steps = {search}};
  return std::make_shared<WorkloadDescription>(WorkloadDescription{{table}, {{.statements = {query}}}});
}

class PartitionLookup final : public Workload {
 public:
  explicit PartitionLookup(WorkloadSetup& setup)
      : described_(make_described_workload(setup, "partition-lookup", describe(setup.config))) {}

  void run_transaction(Session& session) const override { described_->run_transaction(session); }
  void sample_pages(Random& random, std::vector<PageId>& pages) const override {
    described_->sample_pages(random, pages);
  }

 private:
  std::unique_ptr<Workload> described_;
};

const Register<PartitionLookup> kPartitionLookupWorkload(
    {.name = "partition-lookup",
     .summary = "looks for one row in the index of each of `children` partitions"});

}  // namespace
}  // namespace contend::ON_MACHINE
