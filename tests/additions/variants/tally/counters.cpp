// `shared` adds to one counter after each statement, and `batched` after every `tally_batch` statements.
#include "../../src/engine/tally/tally.hpp"

namespace contend::ON_MACHINE {
namespace {

const Setting kBatch("tally_batch", Integer{1, 1000}, 1, "how many statements a backend counts privately");

template <bool batches>
class Tally final : public TallyVariant {
 public:
  explicit Tally(Engine& engine)
      : batch_(batches ? engine.core.config[kBatch] : 1),
        counter_(engine.core.arena.make<Counter>("Tally")),
        pending_(engine.core) {}

  void statement_ended(Backend& me) override {
    if (++pending_[me] == batch_) counter_.statements.fetch_add(std::exchange(pending_[me], 0));
  }

  void audit() const override {
    expect(counter_.statements.load(Order::relaxed) % batch_ == 0, "a batch was torn");
  }

 private:
  int batch_;
  Counter& counter_;
  PerBackend<int> pending_;
};

const Register<Tally<false>> shared({.name = "shared", .summary = "one counter"});
const Register<Tally<true>> batched({.name = "batched", .summary = "one counter, added to in batches"});

}  // namespace
}  // namespace contend::ON_MACHINE
