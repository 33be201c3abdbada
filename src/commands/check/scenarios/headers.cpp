// The scenarios of the `pin` and `clock` axes, on bare descriptors.
#include "commands/check/scenario.hpp"
#include "engine/audit.hpp"
#include "engine/engine.hpp"

namespace contend::checking {
namespace {

// Everything that can happen to one buffer's header, at once. The model knows a pin or a flag for certain
// between two calls, and as possible during them.
class OneHeader final : public Scenario {
 public:
  explicit OneHeader(Stage& stage)
      : core_(stage.machine, configure(stage)),
        buffers_(core_),
        usage_(stage.plot.one_of({0U, kMostUsage - 1})) {
    buffers_.set_bits(core_.startup(), kBuffer, usage_ * BufferState::kOneUsage);
    for (int i = 0; i < core_.config.clients; ++i) {
      stage.cast(core_, "backend", [this](Backend& me, Plot& plot) {
        for (int uses = plot.between(1, 2); uses > 0; --uses) plot.one_in(3) ? sweep(me) : use(me, plot);
      });
    }
  }

  void audit() override {
    audit_backends(core_);
    const BufferState state = buffers_.inspect(kBuffer);
    audit_that(!state.has(BufferState::kLocked), "the header is left locked");
    audit_that(state.pins() == 0, "the buffer is left with {} pins", state.pins());
    audit_that((state.bits & flags_) == flags_, "the flags {:#x} were set and are lost",
               flags_ & ~state.bits);
    const std::uint32_t most = std::min(usage_ - lowered_, kMostUsage);
    audit_that(state.usage() == most || (usage_ > kMostUsage && state.usage() < most),
               "the usage count is {}, not {}", state.usage(), most);
  }

 private:
  static constexpr BufferId kBuffer{0};

  static const EngineConfig& configure(Stage& stage) {
    stage.config.buffers = 1;
    stage.config.content_lock_inside = stage.plot.one_in(2);
    return stage.config_for(3);
  }

  void use(Backend& me, Plot& plot) {
    narrate("PinBuffer");
    const bool was_valid = (flags_ & BufferState::kValid) != 0;
    ++possible_pins_;
    const bool valid = buffers_.pin(me, kBuffer);
    expect(valid || !was_valid, "a pin did not see that the buffer was valid");
    ++certain_pins_;
    ++usage_;
    const std::uint32_t flag =
        plot.one_of({0U, BufferState::kDirty, BufferState::kTagValid, BufferState::kValid});
    if (flag != 0) narrate("sets the flag {:#x}", flag);
    if (flag == BufferState::kDirty) {
      buffers_.mark_dirty(me, kBuffer);
    } else if (flag != 0) {
      buffers_.set_bits(me, kBuffer, flag);
    }
    flags_ |= flag;
    linger();
    narrate("UnpinBuffer");
    --certain_pins_;
    buffers_.unpin(me, kBuffer);
    --possible_pins_;
  }

  void sweep(Backend& me) {
    narrate("LockBufHdr, as the clock sweep does");
    BufferState state = buffers_.lock_header(me, kBuffer);
    expect(!std::exchange(locked_, true), "two backends hold one header's lock");
    // True at the moment of locking. A variant may let pins come and go afterwards, if none is lost.
    expect(certain_pins_ <= state.pins() && state.pins() <= possible_pins_,
           "a locked header's pin count is not the number of backends that pin it");
    buffers_[kBuffer].tag.set({});
    linger();
    expect(state.usage() <= kMostUsage, "a usage count is above 5");
    if (state.pins() == 0 && state.usage() > 0) {
      state.bits -= BufferState::kOneUsage;
      ++lowered_;
    }
    locked_ = false;
    buffers_.unlock_header(kBuffer, state);
  }

  Core core_;
  Descriptors buffers_;
  std::uint32_t usage_;  // as if it had no limit and were never lowered
  std::uint32_t lowered_ = 0;
  std::uint32_t certain_pins_ = 0;
  std::uint32_t possible_pins_ = 0;
  std::uint32_t flags_ = 0;
  bool locked_ = false;
};

// Backends take victims from a pool so small that the hand laps it and finds it all pinned.
class Sweeping final : public Scenario {
 public:
  explicit Sweeping(Stage& stage)
      : core_(stage.machine, configure(stage)),
        buffers_(core_),
        search_(core_, buffers_),
        clock_(Registry<ClockVariant>::make(core_.config.variant(Axis::clock), search_)) {
    for (std::uint32_t i = 0; i < buffers_.count(); ++i) {
      const auto buffer = static_cast<BufferId>(i);
      if (stage.plot.one_in(4)) {
        clock_->add_free(core_.startup(), buffer);
      } else {
        buffers_.set_bits(core_.startup(), buffer, stage.plot.below(2) * BufferState::kOneUsage);
      }
    }
    for (int i = 0; i < core_.config.clients; ++i) {
      stage.cast(core_, "backend", [this](Backend& me, Plot& plot) {
        for (int uses = plot.between(1, 3); uses > 0; --uses)
          plot.one_in(5) ? visit(me, plot) : evict(me, plot);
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
  static constexpr std::uint32_t kMostBuffers = 4;

  static const EngineConfig& configure(Stage& stage) {
    stage.config.buffers = stage.plot.between(2, kMostBuffers);
    return stage.config_for(3);
  }

  void evict(Backend& me, Plot& plot) {
    narrate("StrategyGetBuffer");
    const Claim claim = clock_->take_victim(me);
    const std::size_t victim = index_of(claim.buffer);
    narrate("has buffer {} as its victim", victim);
    expect(victim < buffers_.count() && me.pins.find(claim.buffer) != nullptr, "a victim is not pinned");
    expect(claim.state.pins() == 0 && claim.state.usage() == 0, "a buffer in use was chosen as a victim");
    expect(!std::exchange(claimed_[victim], true), "two backends have the same victim");
    linger();
    claimed_[victim] = false;
    buffers_.unpin(me, claim.buffer);
    if (!plot.one_in(3)) return;
    narrate("StrategyFreeBuffer");
    clock_->add_free(me, claim.buffer);
  }

  void visit(Backend& me, Plot& plot) {
    const auto buffer = static_cast<BufferId>(plot.below(buffers_.count()));
    narrate("uses buffer {}", index_of(buffer));
    buffers_.pin(me, buffer);
    buffers_.unpin(me, buffer);
  }

  Core core_;
  Descriptors buffers_;
  VictimSearch search_;
  std::unique_ptr<ClockVariant> clock_;
  std::array<bool, kMostBuffers> claimed_{};
};

const RegisterScenario<OneHeader> kOneHeader(
    {"header", "pins, flags and the header lock meet on one buffer", {Axis::pin}, {}, 30});
const RegisterScenario<Sweeping> kSweeping({"sweep",
                                            "backends take and free victims in a pool of 2 to 4 buffers",
                                            {Axis::clock, Axis::pin},
                                            {Axis::lwlock},
                                            40});

}  // namespace
}  // namespace contend::checking
