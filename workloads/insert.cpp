// One statement that inserts many rows of one integer into a table without an index, and commits.
//
// Each row makes a WAL record. With 1000 rows the insertion dominates, and with 10 the flush matters too.
#include "engine/run/workload.hpp"

namespace contend::ON_MACHINE {
namespace {

constexpr std::uint32_t kRecordSize = 59;
constexpr std::uint32_t kRowsPerPage = 226;

// A row takes PostgreSQL 763 ns. This is what the engine's own steps leave of that.
constexpr Duration kRowWork = 100ns;

template <int rows>
class Insert final : public Workload {
 public:
  explicit Insert(WorkloadSetup& setup) : table_(setup.schema.append_table("inserted", kRowsPerPage)) {
    setup.needs.writes = true;
  }

  void run_transaction(Session& session) const override {
    session.statement([&] { session.lock(table_.heap, LockMode::row_exclusive); },
                      [&] {
                        for (int row = 1; row <= rows; ++row) {
                          session.work(kRowWork);
                          session.insert(table_, row, kRecordSize);
                        }
                      });
  }

 private:
  const AppendTable& table_;
};

const Register<Insert<10>> ten({.name = "insert-10", .summary = "inserts 10 rows and commits"});
const Register<Insert<1000>> thousand({.name = "insert-1000", .summary = "inserts 1000 rows and commits"});

}  // namespace
}  // namespace contend::ON_MACHINE
