// Counts privately, and adds the counts to the table later. This follows the first half of Sami Imseih's
// proposal of 2026, which also partitions the table.
//
//  1. Count the statement in a private slot that its query hashes to.
//  2. When the slot has N calls, or another query needs it, add its calls to the table as `spinlocked` does.
//
// Each call is in one slot or in the table, so none is lost. The price: the table lags by up to N calls for
// each backend and query, and nothing is gained when a backend seldom repeats a query.
#include "engine/statements/statements.hpp"

namespace contend::ON_MACHINE {
namespace {

struct Pending {
  std::uint64_t query = 0;
  std::uint64_t calls = 0;
};

class Deferred final : public StatementCounter {
 public:
  Deferred(Engine& engine, int batch) : StatementCounter(engine), batch_(batch), pending_(engine.core) {}

 private:
  static constexpr std::size_t kSlots = 16;

  void record(Backend& me, std::uint64_t query) override {
    Pending& slot = pending_[me][(query + mix(query / kSlots)) % kSlots];  // consecutive ids do not collide
    if (slot.query != query && slot.calls > 0) flush(me, slot);
    slot.query = query;
    if (++slot.calls == batch_) flush(me, slot);
  }

  void flush(Backend& me, Pending& slot) {
    count_under_spinlock(me, slot.query, std::exchange(slot.calls, 0));
  }

  std::uint64_t uncounted(const Backend& backend) const override {
    std::uint64_t calls = 0;
    for (const Pending& slot : pending_[backend]) calls += slot.calls;
    return calls;
  }

  std::uint64_t batch_;
  PerBackend<std::array<Pending, kSlots>> pending_;
};

const Register<Deferred> kDeferredVariant(
    {.name = "deferred",
     .summary = "private counters, added to the table every N calls (2026 proposal)",
     .default_parameter = 64});

}  // namespace
}  // namespace contend::ON_MACHINE
