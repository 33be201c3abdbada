// The scenario of the `clock` axis, on bare descriptors.
#include "engine/audit.hpp"
#include "engine/clock/clock.hpp"
#include "engine/testing/scenario.hpp"

namespace contend::checking {
namespace {

// Backends take victims from a pool so small that the hand laps it and finds it all pinned.
class Sweeping final : public Scenario {
 public:
  explicit Sweeping(Harness& harness)
      : core_(harness.machine, configure(harness)),
        buffers_(core_),
        search_(core_, buffers_),
        clock_(core_.make_variant<ClockVariant>(search_)) {
    for (std::uint32_t i = 0; i < buffers_.count(); ++i) {
      const auto buffer = static_cast<BufferId>(i);
      if (harness.inputs.one_in(4)) {
        clock_->add_free(core_.startup(), buffer);
      } else {
        buffers_.set_bits(core_.startup(), buffer, harness.inputs.below(2) * BufferState::kOneUsage);
      }
    }
    for (int i = 0; i < core_.config.clients; ++i) {
      harness.spawn(core_, "backend", [this](Backend& me, Inputs& inputs) {
        for (int uses = inputs.between(1, 3); uses > 0; --uses)
          inputs.one_in(5) ? visit(me, inputs) : evict(me, inputs);
      });
    }
  }

  void audit() override {
    audit_backends(core_);
    for (std::uint32_t i = 0; i < buffers_.count(); ++i) {
      const BufferState state = buffers_.inspect(static_cast<BufferId>(i));
      audit_that(state.pins() == 0 && !state.has(BufferState::kLocked), "buffer {} is left pinned or locked",
                 i);
    }
    const std::uint64_t ticks = core_.total(Count::clock_ticks);
    audit_that(ticks % buffers_.count() == clock_->ticks() % buffers_.count(),
               "{} ticks were taken, but the hand and its laps add up to {}", ticks, clock_->ticks());
  }

 private:
  static constexpr std::uint32_t kMaxBuffers = 4;

  static const EngineConfig& configure(Harness& harness) {
    harness.config.buffers = harness.inputs.between(2, kMaxBuffers);
    return harness.config_for(3);
  }

  void evict(Backend& me, Inputs& inputs) {
    trace_note("StrategyGetBuffer");
    const Claim claim = clock_->take_victim(me);
    const std::size_t victim = index_of(claim.buffer);
    trace_note("has buffer {} as its victim", victim);
    expect(victim < buffers_.count() && me.pins.find(claim.buffer) != nullptr, "a victim is not pinned");
    expect(claim.state.pins() == 0 && claim.state.usage() == 0, "a buffer in use was chosen as a victim");
    expect(!std::exchange(claimed_[victim], true), "two backends have the same victim");
    take_long_step();
    claimed_[victim] = false;
    buffers_.unpin(me, claim.buffer);
    if (!inputs.one_in(3)) return;
    trace_note("StrategyFreeBuffer");
    clock_->add_free(me, claim.buffer);
  }

  void visit(Backend& me, Inputs& inputs) {
    const auto buffer = static_cast<BufferId>(inputs.below(buffers_.count()));
    trace_note("uses buffer {}", index_of(buffer));
    buffers_.pin(me, buffer);
    buffers_.unpin(me, buffer);
  }

  Core core_;
  Descriptors buffers_;
  VictimSearch search_;
  std::unique_ptr<ClockVariant> clock_;
  std::array<bool, kMaxBuffers> claimed_{};
};

const RegisterScenario<Sweeping> kSweeping({"sweep",
                                            "backends take and free victims in a pool of 2 to 4 buffers",
                                            {"clock", "pin"},
                                            {"lwlock"},
                                            40});

}  // namespace
}  // namespace contend::checking
