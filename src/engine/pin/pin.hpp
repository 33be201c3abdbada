// The `pin` axis: how a buffer's pin count, usage count and flags are changed.
#pragma once

#include "engine/backend.hpp"
#include "engine/registry.hpp"
#include "engine/storage/warm_pool.hpp"

namespace contend::ON_MACHINE {

// The value of a buffer's header, laid out as PostgreSQL's state word.
struct BufferState {
  static constexpr std::uint32_t kOnePin = 1;
  static constexpr std::uint32_t kOneUsage = 1U << 18;
  static constexpr std::uint32_t kLocked = 1U << 22;  // for a variant that keeps the header lock in the word
  static constexpr std::uint32_t kDirty = 1U << 23;
  static constexpr std::uint32_t kValid = 1U << 24;
  static constexpr std::uint32_t kTagValid = 1U << 25;
  static constexpr std::uint32_t kIoInProgress = 1U << 26;
  static constexpr std::uint32_t kIoAwaited = 1U << 27;
  static constexpr std::uint32_t kJustDirtied = 1U << 28;
  static_assert(kMaxUsage * kOneUsage < kLocked);

  // What a buffer has besides its one pin when it has just got a new tag.
  static constexpr std::uint32_t kNewlyTagged = kTagValid | kOneUsage;

  std::uint32_t bits = 0;

  std::uint32_t pins() const { return bits & (kOneUsage - 1); }
  std::uint32_t usage() const { return (bits & (kLocked - 1)) / kOneUsage; }
  bool has(std::uint32_t flags) const { return (bits & flags) != 0; }

  BufferState with(std::uint32_t flags) const { return {bits | flags}; }
  BufferState without(std::uint32_t flags) const { return {bits & ~flags}; }
  BufferState used() const { return {bits + kOnePin + (usage() < kMaxUsage ? kOneUsage : 0)}; }
  BufferState unpinned() const { return {bits - kOnePin}; }
  BufferState dirtied() const { return with(kDirty | kJustDirtied); }
  BufferState only_pins() const { return {pins()}; }
};

// `header` is the variant's state, inline in the descriptor.
class PinVariant : public Pluggable<PinVariant, Core> {
 public:
  static constexpr const char* kAxis = "pin";

  static constexpr const char* kLockName = "buf_hdr_lock";

  virtual std::size_t state_size() const = 0;
  virtual void construct(void* header) const = 0;

  // Raises the pin count and the usage count. Returns the new state.
  virtual BufferState pin(Backend& me, void* header) = 0;
  virtual void unpin(Backend& me, void* header) = 0;
  virtual void mark_dirty(Backend& me, void* header) = 0;

  // Sets bits, without the header lock where the variant can.
  virtual void set_bits(Backend& me, void* header, std::uint32_t bits) = 0;

  // The header lock also covers the rest of the descriptor. Unlocking installs the new state.
  virtual BufferState lock(Backend& me, void* header) = 0;
  virtual void unlock(void* header, BufferState state) = 0;

  // At rest. A header that is still locked has kLocked.
  virtual BufferState inspect(const void* header) const = 0;
};

// What a variant derives from.
template <class State>
class PinWithState : public PinVariant {
  static_assert(alignof(State) <= 8);

 public:
  std::size_t state_size() const override { return round_up(sizeof(State), 8); }
  void construct(void* header) const override { new (header) State(); }

 protected:
  static State& state_of(const void* header) { return *static_cast<State*>(const_cast<void*>(header)); }
};

}  // namespace contend::ON_MACHINE
