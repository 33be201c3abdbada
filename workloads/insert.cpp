// One statement that inserts many rows into a table without an index, and commits.
//
// Each row makes a WAL record. With 1000 rows of one integer the insertion into the WAL dominates, and with
// 10 the flush matters too. Four wide rows fill a page, so there the clients meet to extend the table.
#include "engine/run/workload.hpp"

namespace contend::ON_MACHINE {
namespace {

struct RowShape {
  const char* table;
  std::uint32_t record_size;
  std::uint32_t rows_per_page;
};

constexpr RowShape kInteger{"inserted", 59, 226};
constexpr RowShape kWide{"inserted_wide", 1963, 4};  // an integer and 1900 characters, just too few for TOAST

// A row takes PostgreSQL 3,900 instructions. This is the time of those that the engine's own steps leave out.
constexpr Duration kRowWork = 200ns;

template <int rows, const RowShape& shape>
class Insert final : public Workload {
 public:
  explicit Insert(WorkloadSetup& setup)
      : table_(setup.schema.append_table(shape.table, shape.rows_per_page)) {
    setup.needs.writes = true;
  }

  void run_transaction(Session& session) const override {
    session.statement([&] { session.lock(table_.heap, LockMode::row_exclusive); },
                      [&] {
                        for (int row = 1; row <= rows; ++row) {
                          session.work(kRowWork);
                          session.insert(table_, row, shape.record_size);
                        }
                      });
  }

 private:
  const AppendTable& table_;
};

const Register<Insert<10, kInteger>> ten({.name = "insert-10", .summary = "inserts 10 rows and commits"});
const Register<Insert<1000, kInteger>> thousand({.name = "insert-1000",
                                                 .summary = "inserts 1000 rows and commits"});
const Register<Insert<100, kWide>> wide({.name = "insert-wide",
                                         .summary = "inserts 100 rows of about 2 kB and commits"});

}  // namespace
}  // namespace contend::ON_MACHINE
