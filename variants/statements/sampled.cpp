// `spinlocked` for a random one in N statements, as Ilia Evdokimov proposed in 2025.
//
// The other statements touch nothing shared, so both locks are taken N times less often. The price: the
// counters are only a sample, and a rare query may not appear at all.
#include "engine/statements/statements.hpp"

namespace contend::ON_MACHINE {
namespace {

class Sampled final : public StatementCounter {
 public:
  Sampled(Engine& engine, int one_in) : StatementCounter(engine), one_in_(one_in), skipped_(engine.core) {}

 private:
  void record(Backend& me, std::uint64_t query) override {
    if (machine::random().below(one_in_) == 0) return count_under_spinlock(me, query, 1);
    ++skipped_[me];
  }

  std::uint64_t uncounted(const Backend& backend) const override { return skipped_[backend]; }

  std::uint64_t one_in_;
  PerBackend<std::uint64_t> skipped_;
};

const Register<Sampled> kSampledVariant({.name = "sampled",
                                         .summary = "spinlocked, for one in N statements (2025 proposal)",
                                         .default_parameter = 4});

}  // namespace
}  // namespace contend::ON_MACHINE
