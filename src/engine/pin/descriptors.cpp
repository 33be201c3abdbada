#include "engine/pin/descriptors.hpp"

namespace contend::ON_MACHINE {
namespace {

void remember_pin(Backend& me, BufferId buffer) {
  expect(!me.pins.full(), "a backend pinned more than 8 buffers at once");
  me.pins.add({buffer, 1});
}

}  // namespace

Descriptors::Descriptors(Core& core) : variant_(core.make_variant<PinVariant>(core)) {
  const std::size_t buffers = core.config.buffers;
  const bool inside = core.config.content_lock_inside;
  const std::size_t lock_offset = kHeaderOffset + variant_->state_size();
  const std::size_t lock_size = core.lwlocks().state_size();
  bytes_ = core.arena.allocate("BufferDescriptors", buffers,
                               round_up(lock_offset + (inside ? lock_size : 0), kLineSize));
  for (std::size_t i = 0; i < buffers; ++i) {
    new (&bytes_[i]) Descriptor();
    variant_->construct(&bytes_[i] + kHeaderOffset);
  }
  content_locks_ = inside ? Strided<std::byte>(&bytes_[0] + lock_offset, buffers, bytes_.stride())
                          : core.arena.allocate(kContentLock, buffers, round_up(lock_size, 32));
  for (std::size_t i = 0; i < buffers; ++i) core.lwlocks().construct(&content_locks_[i]);
}

bool Descriptors::pin(Backend& me, BufferId buffer) const {
  if (Backend::Pin* held = me.pins.find(buffer)) {
    ++held->count;
    return false;
  }
  const Scope scope("PinBuffer");
  remember_pin(me, buffer);
  return variant_->pin(me, header(buffer)).has(BufferState::kValid);
}

void Descriptors::unpin(Backend& me, BufferId buffer) const {
  Backend::Pin* held = me.pins.find(buffer);
  expect(held != nullptr, "a backend unpinned a buffer that it had not pinned");
  if (--held->count > 0) return;
  const Scope scope("UnpinBuffer");
  me.pins.remove(*held);
  variant_->unpin(me, header(buffer));
}

void Descriptors::pin_and_unlock_header(Backend& me, BufferId buffer, BufferState state) const {
  unlock_header(buffer, {state.bits + BufferState::kOnePin});
  remember_pin(me, buffer);
}

}  // namespace contend::ON_MACHINE
