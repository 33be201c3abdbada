// Counts each statement under its entry's spinlock: pg_stat_statements up to PostgreSQL 19.
//
//  1. Take the table's lock shared, and look the query up.
//  2. If it is not there, store its text, take the lock exclusively instead, and add it unless somebody has.
//     A full table first evicts its least used 5%.
//  3. Update the counters under the entry's spinlock.
//  4. Release the table's lock.
//
// Eviction needs the table's lock exclusively, so the entry keeps its query until step 4. The price: backends
// that run one query all spin for one entry, and backends that run new queries all queue for the LWLock.
#include "engine/statements/statements.hpp"

namespace contend::ON_MACHINE {
namespace {

class Spinlocked final : public StatementCounter {
 public:
  using StatementCounter::StatementCounter;

 private:
  void record(Backend& me, std::uint64_t query) override { count_under_spinlock(me, query, 1); }
};

const Register<Spinlocked> kSpinlockedVariant(
    {.name = "spinlocked", .summary = "one LWLock for the table, and a spinlock for each entry (up to 19)"});

}  // namespace
}  // namespace contend::ON_MACHINE
