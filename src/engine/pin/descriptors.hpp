// The buffers' descriptors, and each backend's pins on them.
#pragma once

#include "engine/lwlock/lwlock.hpp"
#include "engine/pin/pin.hpp"

namespace contend::ON_MACHINE {

struct BufferTag {
  std::uint32_t tablespace = 0;
  std::uint32_t database = 0;
  std::uint32_t fork = 0;
  PageId page;

  bool operator==(const BufferTag&) const = default;
};
static_assert(sizeof(BufferTag) == 20);

// The pin variant's state follows it, and then the content lock if that lies inside.
struct Descriptor {
  static constexpr BufferId kNotFree{-2};

  Plain<BufferTag> tag{"tag"};                      // changed only by the one who holds the only pin
  Plain<BufferId> next_free{"freeNext", kNotFree};  // under the clock variant's lock
  Atomic<ProcNo> cleanup_waiter{"wait_backend_pgprocno", kNoProc};  // changed under the header lock
  // Stands in for reading the tag without a pin or a lock, which C++ does not allow. It may be out of date.
  Atomic<std::uint16_t> tag_hash{"tag_hash"};
  Plain<std::uint16_t> number{"buf_id"};  // only its low half, since it shares its room with the hash
};

class Descriptors {
 public:
  explicit Descriptors(Core& core);

  std::uint32_t count() const { return static_cast<std::uint32_t>(bytes_.size()); }
  Descriptor& operator[](BufferId buffer) const {
    return *reinterpret_cast<Descriptor*>(&bytes_[index_of(buffer)]);
  }

  LWLock content_lock(BufferId buffer) const {
    return {kContentLock, &content_locks_[index_of(buffer)], merged_};
  }

  // The mode of the content lock in which a page is written out.
  Mode mode_for_writing() const { return merged_ != nullptr ? Mode::share_exclusive : Mode::shared; }

  // PostgreSQL reads the buffer's number or tag from the descriptor before it pins or unpins, and to find the
  // page. Those fields share a cache line with the state, so on a busy buffer each such read is a miss.
  void look_at(Backend& me, BufferId buffer) const {
    expect((*this)[buffer].number.get() == static_cast<std::uint16_t>(buffer),
           "a buffer's descriptor has been overwritten");
    machine::work(me.costs.descriptor_step);
  }

  // Only a backend's first pin and last unpin of a buffer touch shared state. `pin` returns whether the page
  // is known to be valid.
  bool pin(Backend& me, BufferId buffer) const;
  void unpin(Backend& me, BufferId buffer) const;

  // Pins the buffer only if it holds a valid page, so it needs no partition lock.
  bool pin_if_valid(Backend& me, BufferId buffer) const;

  // Releases the content lock and a pin, in one step where the variant can.
  void unlock_and_unpin(Backend& me, BufferId buffer, Mode mode) const;

  // The cleanup lock is the exclusive content lock, taken at a moment when the caller's one pin is the only
  // one. Only one backend at a time may wait for a buffer's cleanup lock.
  bool try_lock_for_cleanup(Backend& me, BufferId buffer) const;
  void lock_for_cleanup(Backend& me, BufferId buffer) const;

  void mark_dirty(Backend& me, BufferId buffer) const { variant_->mark_dirty(me, header(buffer)); }
  void set_bits(Backend& me, BufferId buffer, std::uint32_t bits) const {
    variant_->set_bits(me, header(buffer), bits);
  }

  BufferState lock_header(Backend& me, BufferId buffer) const { return variant_->lock(me, header(buffer)); }
  void unlock_header(BufferId buffer, BufferState state) const { variant_->unlock(header(buffer), state); }

  // Adds a pin as it unlocks, and no usage. `me` must not have the buffer pinned.
  void pin_and_unlock_header(Backend& me, BufferId buffer, BufferState state) const;

  // These change a header without its lock. If it has kLocked, call `await_unlocked` first.
  SeenHeader load_header(Backend& me, BufferId buffer) const { return variant_->load(me, header(buffer)); }
  SeenHeader await_unlocked(Backend& me, BufferId buffer) const;
  bool compare_exchange(Backend& me, BufferId buffer, SeenHeader& seen, BufferState wanted) const {
    return variant_->compare_exchange(me, header(buffer), seen, wanted);
  }
  // The same, where `wanted` has one more pin, which becomes the caller's first on this buffer.
  bool compare_and_pin(Backend& me, BufferId buffer, SeenHeader& seen, BufferState wanted) const;

  // Asserts from now on that a buffer without a tag is pinned only as a victim, so that its evictor has the
  // only pin.
  void forbid_untagged_pins() { required_to_pin_ = BufferState::kTagValid; }

  BufferState inspect(BufferId buffer) const { return variant_->inspect(header(buffer)); }

 private:
  static constexpr const char* kContentLock = "BufferContent";
  static constexpr std::size_t kHeaderOffset = round_up(sizeof(Descriptor), 8);

  void* header(BufferId buffer) const { return &bytes_[index_of(buffer)] + kHeaderOffset; }

  ProcNo take_cleanup_waiter(Backend& me, BufferId buffer) const;
  void wake_cleanup_waiter(Backend& me, BufferId buffer) const;

  std::unique_ptr<PinVariant> variant_;
  const MergedContentLock* merged_;
  std::uint32_t required_to_pin_ = 0;
  Strided<std::byte> bytes_;
  Strided<std::byte> content_locks_;
};

}  // namespace contend::ON_MACHINE
