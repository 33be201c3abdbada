// pgbench -S -M prepared: one round trip that looks up a random account.
//
// `distinct-queries` does the same with many query texts, which only pg_stat_statements tells apart.
#include "engine/run/workload.hpp"

namespace contend::ON_MACHINE {
namespace {

const Setting kQueries("distinct_queries", Integer{1, 1000000000}, 100000,
                       "how many different query texts the workload distinct-queries draws from");

class SelectOnly : public Workload {
 public:
  explicit SelectOnly(WorkloadSetup& setup) : accounts_(setup.accounts()) {}

  void run_transaction(Session& session) const override {
    session.statement([&] { session.lock(accounts_, LockMode::access_share); },
                      [&] { session.select(accounts_, Session::random_below(accounts_.rows)); });
  }

  void sample_pages(Random& random, std::vector<PageId>& pages) const override {
    sample_lookup(accounts_, random, pages);
  }

 private:
  const Table& accounts_;
};

class DistinctQueries final : public SelectOnly {
 public:
  explicit DistinctQueries(WorkloadSetup& setup) : SelectOnly(setup), queries_(setup.config[kQueries]) {}

  void run_transaction(Session& session) const override {
    session.me.query_id += Session::random_below(queries_);
    SelectOnly::run_transaction(session);
  }

 private:
  std::uint32_t queries_;
};

const Register<DistinctQueries> distinct(
    {.name = "distinct-queries", .summary = "select-only, with `distinct_queries` different query texts"});
const Register<SelectOnly> kSelectOnlyWorkload({.name = "select-only",
                                                .summary = "looks up one account by its key, as pgbench -S"});

}  // namespace
}  // namespace contend::ON_MACHINE
