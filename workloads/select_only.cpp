// pgbench -S -M prepared: one round trip that looks up a random account.
#include "engine/run/workload.hpp"

namespace contend::ON_MACHINE {
namespace {

class SelectOnly final : public Workload {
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

const Register<SelectOnly> registration({.name = "select-only",
                                         .summary = "looks up one account by its key, as pgbench -S"});

}  // namespace
}  // namespace contend::ON_MACHINE
