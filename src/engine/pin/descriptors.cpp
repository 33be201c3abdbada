#include "engine/pin/descriptors.hpp"

#include "machine/waiting/spinlock.hpp"

namespace contend::ON_MACHINE {
namespace {

const Setting kAligned("align_descriptors", OnOff{}, true,
                       "whether each buffer descriptor starts a cache line");
const Setting kIoReference("descriptor_io_reference", OnOff{}, false,
                           "whether a buffer descriptor has room for a reference to an asynchronous I/O");

// The sizes of other fields in PostgreSQL's descriptors. Before 9.6 they point to the content lock and the
// I/O lock. The I/O reference has 12 bytes, of which 4 lie where the engine pads a 32-bit state.
constexpr std::size_t kLockPointersSize = 16;
constexpr std::size_t kIoReferenceSize = 8;

// A backend that holds a pin already has seen the page become valid.
bool pin_again(Backend& me, BufferId buffer) {
  Backend::Pin* held = me.pins.find(buffer);
  if (held != nullptr) ++held->count;
  return held != nullptr;
}

Backend::Pin& held_pin(Backend& me, BufferId buffer) {
  Backend::Pin* held = me.pins.find(buffer);
  expect(held != nullptr, "a backend unpinned a buffer that it had not pinned");
  return *held;
}

void remember_pin(Backend& me, BufferId buffer) {
  expect(!me.pins.full(), "a backend pinned more than 8 buffers at once");
  me.pins.add({buffer, 1});
}

}  // namespace

Descriptors::Descriptors(Core& core)
    : variant_(core.make_variant<PinVariant>(core)), merged_(variant_->content_lock()) {
  const std::size_t buffers = core.config.buffers;
  const bool separate = merged_ == nullptr && !core.config.content_lock_inside;
  const std::size_t lock_size = merged_ == nullptr ? core.lwlocks().state_size() : 0;
  const std::size_t lock_offset = kHeaderOffset + (merged_ == nullptr ? variant_->state_size() : 0);
  const std::size_t size = kHeaderOffset + variant_->state_size() +
                           (separate ? kLockPointersSize : lock_size) +
                           (core.config[kIoReference] ? kIoReferenceSize : 0);
  bytes_ = core.arena.allocate("BufferDescriptors", buffers,
                               core.config[kAligned] ? round_up(size, kLineSize) : size);
  for (std::size_t i = 0; i < buffers; ++i) {
    (new (&bytes_[i]) Descriptor())->number.set(static_cast<std::uint16_t>(i));
    variant_->construct(&bytes_[i] + kHeaderOffset);
  }
  content_locks_ = separate ? core.arena.allocate(kContentLock, buffers, round_up(lock_size, 32))
                            : Strided<std::byte>(&bytes_[0] + lock_offset, buffers, bytes_.stride());
  if (merged_ != nullptr) return;
  for (std::size_t i = 0; i < buffers; ++i) core.lwlocks().construct(&content_locks_[i]);
}

bool Descriptors::pin(Backend& me, BufferId buffer) const {
  if (pin_again(me, buffer)) return true;
  const Scope scope("PinBuffer");
  remember_pin(me, buffer);
  const BufferState state = variant_->pin(me, header(buffer));
  expect((state.bits & required_to_pin_) == required_to_pin_,
         "a buffer without a tag was pinned, although its evictor must have the only pin");
  return state.has(BufferState::kValid);
}

bool Descriptors::pin_if_valid(Backend& me, BufferId buffer) const {
  if (pin_again(me, buffer)) return true;
  const Scope scope("PinBuffer");
  for (SeenHeader seen = load_header(me, buffer); seen.state.has(BufferState::kValid);) {
    if (seen.state.has(BufferState::kLocked)) {
      // The holder of the lock may be an evictor, so the buffer must be judged again.
      seen = await_unlocked(me, buffer);
      if (!fault("BUF-9")) continue;
    }
    if (!compare_and_pin(me, buffer, seen, seen.state.used())) continue;
    expect(seen.state.has(BufferState::kValid),
           "a remembered buffer was pinned while its page was being replaced");
    return true;
  }
  return false;
}

void Descriptors::unpin(Backend& me, BufferId buffer) const {
  Backend::Pin& held = held_pin(me, buffer);
  if (--held.count > 0) return;
  const Scope scope("UnpinBuffer");
  me.pins.remove(held);
  if (variant_->drop_pin(me, header(buffer))) wake_cleanup_waiter(me, buffer);
}

void Descriptors::unlock_and_unpin(Backend& me, BufferId buffer, Mode mode) const {
  if (merged_ == nullptr || held_pin(me, buffer).count > 1) {
    content_lock(buffer).release(me, mode);
    look_at(me, buffer);
    return unpin(me, buffer);
  }
  const Scope scope("UnlockReleaseBuffer");
  me.pins.remove(held_pin(me, buffer));
  BufferState state;
  content_lock(buffer).release_by(me, [&] {
    state = merged_->release_and_unpin(me, {kContentLock, header(buffer)}, mode);
  });
  if (state.has(BufferState::kPinCountWaiter)) wake_cleanup_waiter(me, buffer);
}

SeenHeader Descriptors::await_unlocked(Backend& me, BufferId buffer) const {
  for (SpinDelay delay(me, {PinVariant::kLockName, header(buffer)});; delay.wait()) {
    const SeenHeader seen = load_header(me, buffer);
    if (!seen.state.has(BufferState::kLocked)) return seen;
  }
}

bool Descriptors::compare_and_pin(Backend& me, BufferId buffer, SeenHeader& seen, BufferState wanted) const {
  if (!compare_exchange(me, buffer, seen, wanted)) return false;
  remember_pin(me, buffer);
  return true;
}

void Descriptors::pin_and_unlock_header(Backend& me, BufferId buffer, BufferState state) const {
  unlock_header(buffer, state.claimed());
  remember_pin(me, buffer);
}

}  // namespace contend::ON_MACHINE
