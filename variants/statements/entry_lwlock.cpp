// `spinlocked`, with an LWLock for each entry in place of the spinlock, as Nathan Bossart proposed in 2024.
//
// The table's lock is held as before, so the entry keeps its query. A waiter now sleeps until the holder
// wakes it, and never backs off for a millisecond. The price: a sleep and a wake-up for a very short critical
// section, during which the waiter still holds the table's lock.
#include "engine/statements/statements.hpp"

namespace contend::ON_MACHINE {
namespace {

class EntryLWLock final : public StatementCounter {
 public:
  using StatementCounter::StatementCounter;

 private:
  void record(Backend& me, std::uint64_t query) override {
    const StatementTable::Use entry(me, table_, query);
    const HeldLock counters(me, entry.lwlock(), Mode::exclusive);
    entry.add_calls(1);
  }
};

const Register<EntryLWLock> kEntryLwlockVariant(
    {.name = "entry-lwlock", .summary = "an LWLock for each entry in place of the spinlock (2024 proposal)"});

}  // namespace
}  // namespace contend::ON_MACHINE
