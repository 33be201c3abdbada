// The scenario of the `statements` axis. Its model is the variant's own count of ended statements.
#include "engine/statements/statements.hpp"
#include "engine/testing/scenario.hpp"

namespace contend::checking {
namespace {

// Backends repeat a few queries that they share, among enough others to overflow the table.
class Counting final : public Scenario {
 public:
  explicit Counting(Harness& harness)
      : engine_(harness.machine, configure(harness), schema_, {.locks_per_transaction = 1}, {}) {
    for (int i = 0; i < kBackends; ++i) {
      harness.spawn(engine_.core, "backend", [this](Backend& me, Inputs& inputs) {
        for (int statements = inputs.between(1, 4); statements > 0; --statements) {
          me.query_id = inputs.below(inputs.one_in(2) ? 2 : 64);
          trace_note("ends a statement of query {}", me.query_id);
          for (const auto& extension : engine_.extensions) extension->statement_ended(me);
        }
      });
    }
  }

  void audit() override { engine_.audit(); }

 private:
  static constexpr int kBackends = 3;

  static const EngineConfig& configure(Harness& harness) {
    harness.config.buffers = 2;
    harness.config.max_statements = harness.inputs.between(2, 3);
    return harness.config_for(kBackends);
  }

  Schema schema_;
  Engine engine_;
};

const RegisterScenario<Counting> kCounting(
    {"statements",
     "three backends count more queries than pg_stat_statements has room for",
     {"statements"},
     {"lwlock"},
     100});

}  // namespace
}  // namespace contend::checking
