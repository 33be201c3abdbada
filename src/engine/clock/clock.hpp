// The `clock` axis: how backends share the clock hand and the list of free buffers when they seek a victim.
// The rule for choosing is the same in every variant, and is here.
#pragma once

#include <optional>

#include "engine/pin/descriptors.hpp"
#include "machine/waiting/spinlock.hpp"

namespace contend::ON_MACHINE {

// A buffer that nobody was using, now pinned by the caller, with its state at that moment.
struct Claim {
  BufferId buffer;
  BufferState state;
};

class VictimSearch {
 public:
  VictimSearch(Core& engine_core, const Descriptors& descriptors, std::uint32_t filled = 0)
      : core(engine_core), buffers(descriptors), first_unused(filled) {}

  // Claims a buffer from the free list, unless it has been used since it was put there.
  std::optional<Claim> claim_if_unused(Backend& me, BufferId buffer) const {
    const BufferState state = buffers.lock_header(me, buffer);
    if (state.pins() == 0 && state.usage() == 0) return claim(me, buffer, state);
    buffers.unlock_header(buffer, state);
    return std::nullopt;
  }

  // Visits the buffers that `tick` names, lowering usage counts, until it meets one that it can claim.
  template <class Tick>
  Claim sweep(Backend& me, Tick tick) const {
    return sweep(me, tick, [&](BufferId buffer) { return visit_under_lock(me, buffer); });
  }

  // `visit` leaves a pinned buffer alone, lowers a usage count that is above 0, or else pins the buffer. It
  // returns the state that it found.
  template <class Tick, class Visit>
  Claim sweep(Backend& me, Tick tick, Visit visit) const {
    std::optional<SpinDelay> all_pinned;
    for (std::uint32_t budget = buffers.count();;) {
      const auto buffer = static_cast<BufferId>(tick());
      ++me.counts[Count::clock_ticks];
      const BufferState state = visit(buffer);
      if (state.pins() == 0 && state.usage() == 0) return {buffer, state};
      budget = state.pins() == 0 ? buffers.count() : budget - 1;
      if (budget > 0) continue;
      // PostgreSQL raises an error here. But other backends may have drawn the ticks of all the unpinned
      // buffers, so we wait and keep sweeping.
      if (!all_pinned) all_pinned.emplace(me, LockRef{"no unpinned buffers", &buffers[buffer]});
      all_pinned->wait();
      budget = buffers.count();
    }
  }

  Core& core;
  const Descriptors& buffers;
  // How many buffers hold a page at the start. Without a free list, filling them has moved the hand this far.
  const std::uint32_t first_unused;

 private:
  BufferState visit_under_lock(Backend& me, BufferId buffer) const {
    const BufferState state = buffers.lock_header(me, buffer);
    if (state.pins() == 0 && state.usage() == 0) return claim(me, buffer, state).state;
    buffers.unlock_header(buffer, state.pins() == 0 ? state.aged() : state);
    return state;
  }

  Claim claim(Backend& me, BufferId buffer, BufferState state) const {
    buffers.pin_and_unlock_header(me, buffer, state);
    return {buffer, state};
  }
};

// Buffers that hold no page. The variant's lock protects the list, except in `looks_empty`.
class FreeBuffers {
 public:
  bool looks_empty() const { return first_.load(Order::relaxed) == BufferId::none; }

  BufferId pop(const Descriptors& buffers) {
    const BufferId buffer = first_.load(Order::relaxed);
    if (buffer == BufferId::none) return buffer;
    first_.store(buffers[buffer].next_free.get(), Order::relaxed);
    buffers[buffer].next_free.set(Descriptor::kNotFree);
    return buffer;
  }

  void push(const Descriptors& buffers, BufferId buffer) {
    if (buffers[buffer].next_free.get() != Descriptor::kNotFree) return;
    buffers[buffer].next_free.set(first_.load(Order::relaxed));
    first_.store(buffer, Order::relaxed);
  }

 private:
  Atomic<BufferId> first_{"firstFreeBuffer", BufferId::none};
};

// A hand for the variants that keep it under a lock.
class LockedHand {
 public:
  std::uint32_t tick(std::uint32_t buffers) {
    const std::uint32_t victim = next_.get();
    next_.set(victim + 1 < buffers ? victim + 1 : 0);
    if (victim + 1 == buffers) passes_.add(1);
    return victim;
  }

  std::uint64_t ticks(std::uint32_t buffers) const {
    return std::uint64_t{passes_.get()} * buffers + next_.get();
  }

 private:
  Plain<std::uint32_t> next_{"nextVictimBuffer"};
  Plain<std::uint32_t> passes_{"completePasses"};
};

// The hand starts at buffer 0, and the free list empty.
class ClockVariant : public Pluggable<ClockVariant, const VictimSearch> {
 public:
  static constexpr const char* kAxis = "clock";

  virtual Claim take_victim(Backend& me) = 0;
  // A variant without a free list leaves the buffer for the hand to find.
  virtual void add_free(Backend& me, BufferId buffer) = 0;

  // At rest: how many ticks the variant has handed out, give or take whole laps.
  virtual std::uint64_t ticks() const = 0;
};

}  // namespace contend::ON_MACHINE
