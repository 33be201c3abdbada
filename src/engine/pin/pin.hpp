// The `pin` axis: how a buffer's pin count, usage count and flags are changed.
#pragma once

#include "engine/lwlock/lwlock.hpp"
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
  static constexpr std::uint32_t kPinCountWaiter = 1U << 29;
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
  BufferState claimed() const { return {bits + kOnePin}; }
  BufferState aged() const { return {bits - kOneUsage}; }
  BufferState dirtied() const { return with(kDirty | kJustDirtied); }
  BufferState only_pins() const { return {pins()}; }
};

// A header as a load or a failed CAS has found it.
struct SeenHeader {
  BufferState state;
  std::uint32_t rest = 0;  // the upper half of a 64-bit state
};

// A content lock that lies in the header's word, as in PostgreSQL 19. The lock's address is the header's.
class MergedContentLock : public CustomLockProtocol {
 public:
  // Releases the lock and a pin in one step. Returns the new state.
  virtual BufferState release_and_unpin(Backend& me, LockRef lock, Mode mode) const = 0;

 protected:
  ~MergedContentLock() = default;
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

  // Lowers the pin count. Returns whether a backend may be waiting for the cleanup lock, as kPinCountWaiter
  // says. A variant may define `unpin` instead, at the price of another load for each unpin.
  virtual bool drop_pin(Backend& me, void* header);
  virtual void unpin(Backend& me, void* header);

  virtual void mark_dirty(Backend& me, void* header) = 0;

  // Sets bits, without the header lock where the variant can.
  virtual void set_bits(Backend& me, void* header, std::uint32_t bits) = 0;

  // The header lock also covers the rest of the descriptor. Unlocking installs the new state.
  virtual BufferState lock(Backend& me, void* header) = 0;
  virtual void unlock(void* header, BufferState state) = 0;

  // For protocols that change the state by CAS. The defaults take the header lock. `load` may see kLocked,
  // and such a header must not be changed. A failed CAS updates `seen`.
  virtual SeenHeader load(Backend& me, void* header);
  virtual bool compare_exchange(Backend& me, void* header, SeenHeader& seen, BufferState wanted);

  // Null if content locks are LWLocks.
  virtual const MergedContentLock* content_lock() const { return nullptr; }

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
