// The `statements` axis: how pg_stat_statements counts each statement. It is an extension, and is off in
// every release.
#pragma once

#include "engine/audit.hpp"
#include "engine/engine.hpp"
#include "engine/statements/statement_table.hpp"

namespace contend::ON_MACHINE {

class StatementsVariant : public Extension {
 public:
  static constexpr const char* kAxis = "statements";
};

// What a variant that counts derives from. It checks that no statement is lost or counted twice.
class StatementCounter : public StatementsVariant {
 public:
  explicit StatementCounter(Engine& engine) : table_(engine.core), core_(engine.core), ended_(engine.core) {}

  // The next statement of the transaction is another query, unless the workload says which it is.
  void statement_ended(Backend& me) final {
    const Scope scope("pgss_store");
    ++ended_[me];
    record(me, me.query_id++);
  }

  void audit() const final {
    std::uint64_t expected = 0;
    for (ProcNo number = 0; number < core_.config.backends(); ++number)
      expected += ended_[core_.backend(number)] - uncounted(core_.backend(number));
    const std::uint64_t counted = table_.audit(core_);
    audit_that(counted == expected, "pg_stat_statements has counted {} calls, not {}", counted, expected);
  }

 protected:
  virtual void record(Backend& me, std::uint64_t query) = 0;

  // At rest: how many of the backend's statements the variant has kept out of the table on purpose.
  virtual std::uint64_t uncounted(const Backend& /*backend*/) const { return 0; }

  // PostgreSQL's own way to add calls, which variants/statements/spinlocked.cpp describes.
  void count_under_spinlock(Backend& me, std::uint64_t query, std::uint64_t calls) const {
    StatementTable::Use entry(me, table_, query);
    if (fault("STAT-1")) entry.release();
    const SpinGuard guard(me, entry.spinlock());
    entry.add_calls(calls);
  }

  const StatementTable table_;

 private:
  const Core& core_;
  PerBackend<std::uint64_t> ended_;
};

}  // namespace contend::ON_MACHINE
