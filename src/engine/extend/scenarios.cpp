// The scenario of the `extend` axis: backends fill one table whose pages hold one or two rows.
#include "engine/audit.hpp"
#include "engine/engine.hpp"
#include "engine/extend/axis.hpp"
#include "engine/testing/scenario.hpp"

namespace contend::checking {
namespace {

// The model is the number and the sum of the rows. They are not logged, which keeps the schedules short.
class Appending final : public Scenario {
 public:
  explicit Appending(Harness& harness)
      : table_(schema_.append_table("appended", harness.inputs.between(1, 2))),
        engine_(harness.machine, configure(harness), schema_, {.locks_per_transaction = 1}, {}) {
    std::uint32_t target = kNoBlock;
    for (int earlier = harness.inputs.below(2) * engine_.core.config.buffers; earlier > 0; --earlier)
      insert(engine_.core.startup(), target);
    for (int i = 0; i < engine_.core.config.clients; ++i) {
      // The first backend may go on with the last of those pages, which is then a likely victim.
      harness.spawn(engine_.core, "inserter",
                    [this, first = i == 0 ? target : kNoBlock](Backend& me, Inputs& inputs) {
                      std::uint32_t own = first;
                      for (int rows = inputs.between(1, 3); rows > 0; --rows) insert(me, own);
                    });
    }
  }

  void audit() override {
    engine_.audit();
    engine_.pool.checkpoint(engine_.core.startup());
    const RowTotals found = engine_.disk.totals(table_.heap);
    audit_that(found == inserted_,
               "the table has {} rows that sum to {}, but {} that sum to {} were inserted", found.rows,
               found.sum, inserted_.rows, inserted_.sum);
  }

 private:
  static constexpr std::uint32_t kNoBlock = ~0U;

  static const EngineConfig& configure(Harness& harness) {
    const int clients = harness.inputs.between(2, 3);
    harness.config.buffers = (clients + 1) * harness.inputs.between(1, 3);
    // With PostgreSQL's 20 pages for each waiter, a correct schedule can exceed the checker's step limit and
    // be reported as a livelock.
    harness.config.settings.set(kBulkPagesPerWaiter, harness.inputs.between(1, 3));
    return harness.config_for(clients);
  }

  void insert(Backend& me, std::uint32_t& target) {
    const auto value = static_cast<std::int64_t>(++inserted_.rows);
    inserted_.sum += value;
    trace_note("inserts row {}", value);
    if (target != kNoBlock && append(me, target, value)) return;
    for (bool done = false; !done;) {
      const TargetPage next = engine_.extender.next_target(me, table_.heap, target);
      target = next.block();
      done = append(me, target, value);
    }
  }

  bool append(Backend& me, std::uint32_t block, std::int64_t value) {
    trace_note("tries block {}", block);
    const PinnedPage page(me, engine_.pool, {table_.heap, block});
    const HeldLock content = page.lock(Mode::exclusive);
    if (!engine_.pool.pages().append(page.frame(), {.value = value})) return false;
    page.mark_dirty();
    return true;
  }

  Schema schema_;
  const AppendTable& table_;
  Engine engine_;
  RowTotals inserted_;
};

const RegisterScenario<Appending> kAppending(
    {"append",
     "backends insert into one table, and extend it through a pool of 3 to 12 buffers",
     {"extend"},
     {"lwlock", "pin", "clock", "retag", "freelist"},
     100});

}  // namespace
}  // namespace contend::checking
