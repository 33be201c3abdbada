// The operations on a buffer header that is a MergedState. merged.cpp describes them.
#pragma once

#include "content_lock.hpp"

namespace contend::ON_MACHINE {

template <class ContentLock>
class MergedPin : public PinWithState<MergedState> {
 public:
  explicit MergedPin(Core& /*core*/) {}

  BufferState pin(Backend& me, void* header) override {
    return change_unlocked(me, header, [](BufferState state) { return state.used(); });
  }

  bool drop_pin(Backend& /*me*/, void* header) override {
    return (state_of(header).word.fetch_sub(BufferState::kOnePin) & BufferState::kPinCountWaiter) != 0;
  }

  // There is no JUST_DIRTIED: the writer of a page holds a lock that excludes all who could dirty it.
  void mark_dirty(Backend& me, void* header) override { set_bits(me, header, BufferState::kDirty); }

  void set_bits(Backend& me, void* header, std::uint32_t bits) override {
    change_unlocked(me, header, [&](BufferState state) { return state.with(bits); });
  }

  BufferState lock(Backend& me, void* header) override {
    const std::uint64_t bits = state_of(header).lock(me);
    state_of(header).when_locked.set(bits);
    return MergedState::lower_half(bits);
  }

  void unlock(void* header, BufferState state) override {
    MergedState& merged = state_of(header);
    const std::uint64_t before = merged.when_locked.get();
    const std::uint64_t difference = with_lower_half(before, state) - before;
    if (fault("BUF-10")) merged.word.store(before | MergedState::kLocked, Order::relaxed);
    if (difference == 0) return merged.unlock();
    merged.change_and_unlock([&](std::uint64_t bits) { return bits + difference; });
  }

  SeenHeader load(Backend& /*me*/, void* header) override {
    return split(state_of(header).word.load(Order::relaxed));
  }

  bool compare_exchange(Backend& /*me*/, void* header, SeenHeader& seen, BufferState wanted) override {
    std::uint64_t bits = std::uint64_t{seen.rest} << 32 | seen.state.bits;
    const bool changed = state_of(header).word.compare_exchange(bits, with_lower_half(bits, wanted));
    seen = split(bits);
    return changed;
  }

  const MergedContentLock* content_lock() const override { return &content_lock_; }

  BufferState inspect(const void* header) const override {
    return MergedState::lower_half(state_of(header).word.load(Order::relaxed));
  }

 protected:
  template <class Change>
  static BufferState change_unlocked(Backend& me, void* header, Change change) {
    MergedState& merged = state_of(header);
    for (std::uint64_t bits = merged.word.load(Order::relaxed);;) {
      if ((bits & MergedState::kLocked) != 0) bits = merged.await_unlocked(me);
      const BufferState wanted = change(MergedState::lower_half(bits));
      if (merged.word.compare_exchange(bits, with_lower_half(bits, wanted))) return wanted;
    }
  }

 private:
  static SeenHeader split(std::uint64_t bits) {
    return {MergedState::lower_half(bits), static_cast<std::uint32_t>(bits >> 32)};
  }

  static std::uint64_t with_lower_half(std::uint64_t bits, BufferState state) {
    return bits >> 32 << 32 | state.bits;
  }

  ContentLock content_lock_;
};

}  // namespace contend::ON_MACHINE
