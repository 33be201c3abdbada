// The scenarios of a buffer's content lock and cleanup lock, on one bare descriptor.
#include "engine/audit.hpp"
#include "engine/pin/descriptors.hpp"
#include "engine/testing/scenario.hpp"

namespace contend::checking {
namespace {

// Backends pin the buffer and lock it in every mode. One that has seen the page may keep pointing into it for
// as long as it has its pin, and no cleanup lock may be granted meanwhile.
class OnePage final : public Scenario {
 public:
  OnePage(Harness& harness, bool has_vacuum)
      : harness_(harness),
        core_(harness.machine, configure(harness, has_vacuum)),
        buffers_(core_),
        page_(core_.arena.make<Page>("Page")) {
    for (int i = 0; i < core_.config.clients; ++i) {
      const bool is_vacuum = has_vacuum && i == 0;
      harness.spawn(core_, is_vacuum ? "vacuum" : "backend", [this, is_vacuum](Backend& me, Inputs& inputs) {
        for (int uses = inputs.between(1, 2); uses > 0; --uses) {
          buffers_.pin(me, kBuffer);
          is_vacuum || inputs.one_in(8) ? clean_up(me, is_vacuum) : use(me, inputs);
        }
      });
    }
  }

  void audit() override {
    audit_backends(core_);
    buffers_.content_lock(kBuffer).audit(core_);
    const BufferState state = buffers_.inspect(kBuffer);
    audit_that(state.pins() == 0, "the buffer is left with {} pins", state.pins());
    audit_that(!state.has(BufferState::kLocked | BufferState::kPinCountWaiter),
               "the header is left locked, or with a waiter for the cleanup lock");
  }

 private:
  static constexpr BufferId kBuffer{0};

  struct Page {
    Plain<int> rows{"rows"};
    Plain<int> hint_bits{"hint_bits"};
  };

  static const EngineConfig& configure(Harness& harness, bool has_vacuum) {
    harness.config.buffers = 1;
    return harness.config_for(has_vacuum ? harness.inputs.between(2, 3) : harness.inputs.between(3, 4));
  }

  // This and `clean_up` end by unpinning the buffer.
  void use(Backend& me, Inputs& inputs) {
    const Mode mode = inputs.one_of({Mode::shared, Mode::exclusive, buffers_.mode_for_writing()});
    const bool waits = !inputs.one_in(5);
    trace_note("{}, {}", waits ? "LockBuffer" : "ConditionalLockBuffer", name_of_mode(mode));
    const LWLock content = buffers_.content_lock(kBuffer);
    if (waits) content.acquire(me, mode);
    if (!waits && !content.try_acquire(me, mode)) return buffers_.unpin(me, kBuffer);
    if (inputs.one_in(8)) harness_.post_spuriously(me, inputs);
    stay_inside(mode);
    if (inputs.one_in(2)) {
      trace_note("UnlockReleaseBuffer");
      return buffers_.unlock_and_unpin(me, kBuffer, mode);
    }
    trace_note("unlocks the buffer, and goes on reading a row");
    ++pointers_into_page_;
    content.release(me, mode);
    take_long_step();
    --pointers_into_page_;
    trace_note("UnpinBuffer");
    buffers_.unpin(me, kBuffer);
  }

  void clean_up(Backend& me, bool waits) {
    trace_note("{}", waits ? "LockBufferForCleanup" : "ConditionalLockBufferForCleanup");
    if (waits) buffers_.lock_for_cleanup(me, kBuffer);
    if (!waits && !buffers_.try_lock_for_cleanup(me, kBuffer)) return buffers_.unpin(me, kBuffer);
    expect(pointers_into_page_ == 0, "a cleanup lock was granted while another backend was reading a row");
    stay_inside(Mode::exclusive);
    buffers_.unlock_and_unpin(me, kBuffer, Mode::exclusive);
  }

  int& holders(Mode mode) { return holders_[static_cast<std::size_t>(mode)]; }

  void stay_inside(Mode mode) {
    const int conflicting = holders(Mode::exclusive) +
                            (mode != Mode::shared ? holders(Mode::share_exclusive) : 0) +
                            (mode == Mode::exclusive ? holders(Mode::shared) : 0);
    expect(conflicting == 0, "a content lock was granted while it was held in a conflicting mode");
    ++holders(mode);
    mode == Mode::exclusive ? page_.rows.add(1) : page_.rows.get();
    if (mode != Mode::shared) page_.hint_bits.add(1);
    take_long_step();
    --holders(mode);
  }

  Harness& harness_;
  Core core_;
  Descriptors buffers_;
  Page& page_;
  std::array<int, 4> holders_{};
  int pointers_into_page_ = 0;
};

const RegisterScenario<OnePage, false> kContent(
    {"content", "backends pin one buffer and take its content lock in every mode", {"pin"}, {"lwlock"}, 30});
const RegisterScenario<OnePage, true> kCleanup(
    {"cleanup", "a vacuum waits for the cleanup lock of a buffer that others use", {"pin"}, {"lwlock"}, 20});

}  // namespace
}  // namespace contend::checking
