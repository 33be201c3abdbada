// The scenario of the `pin` axis, on one bare descriptor.
#include "engine/audit.hpp"
#include "engine/engine.hpp"
#include "engine/testing/scenario.hpp"

namespace contend::checking {
namespace {

// Everything that can happen to one buffer's header, at once. The model knows a pin or a flag for certain
// between two calls, and as possible during them.
class OneHeader final : public Scenario {
 public:
  explicit OneHeader(Harness& harness)
      : core_(harness.machine, configure(harness)),
        buffers_(core_),
        usage_(harness.inputs.one_of({0U, kMaxUsage - 1})) {
    buffers_.set_bits(core_.startup(), kBuffer, usage_ * BufferState::kOneUsage);
    for (int i = 0; i < core_.config.clients; ++i) {
      harness.spawn(core_, "backend", [this](Backend& me, Inputs& inputs) {
        for (int uses = inputs.between(1, 2); uses > 0; --uses)
          inputs.one_in(3) ? sweep(me) : use(me, inputs);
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
    const std::uint32_t most = std::min(usage_ - lowered_, kMaxUsage);
    audit_that(state.usage() == most || (usage_ > kMaxUsage && state.usage() < most),
               "the usage count is {}, not {}", state.usage(), most);
  }

 private:
  static constexpr BufferId kBuffer{0};

  static const EngineConfig& configure(Harness& harness) {
    harness.config.buffers = 1;
    harness.config.content_lock_inside = harness.inputs.one_in(2);
    return harness.config_for(3);
  }

  void use(Backend& me, Inputs& inputs) {
    trace_note("PinBuffer");
    const bool was_valid = (flags_ & BufferState::kValid) != 0;
    ++possible_pins_;
    const bool valid = buffers_.pin(me, kBuffer);
    expect(valid || !was_valid, "a pin did not see that the buffer was valid");
    ++certain_pins_;
    ++usage_;
    const std::uint32_t flag =
        inputs.one_of({0U, BufferState::kDirty, BufferState::kTagValid, BufferState::kValid});
    if (flag != 0) trace_note("sets the flag {:#x}", flag);
    if (flag == BufferState::kDirty) {
      buffers_.mark_dirty(me, kBuffer);
    } else if (flag != 0) {
      buffers_.set_bits(me, kBuffer, flag);
    }
    flags_ |= flag;
    take_long_step();
    trace_note("UnpinBuffer");
    --certain_pins_;
    buffers_.unpin(me, kBuffer);
    --possible_pins_;
  }

  void sweep(Backend& me) {
    trace_note("LockBufHdr, as the clock sweep does");
    BufferState state = buffers_.lock_header(me, kBuffer);
    expect(!std::exchange(locked_, true), "two backends hold one header's lock");
    // True at the moment of locking. A variant may let pins come and go afterwards, if none is lost.
    expect(certain_pins_ <= state.pins() && state.pins() <= possible_pins_,
           "a locked header's pin count is not the number of backends that pin it");
    buffers_[kBuffer].tag.set({});
    take_long_step();
    expect(state.usage() <= kMaxUsage, "a usage count is above 5");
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

const RegisterScenario<OneHeader> kOneHeader(
    {"header", "pins, flags and the header lock meet on one buffer", {"pin"}, {}, 30});

}  // namespace
}  // namespace contend::checking
