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
};

class Descriptors {
 public:
  explicit Descriptors(Core& core);

  std::uint32_t count() const { return static_cast<std::uint32_t>(bytes_.size()); }
  Descriptor& operator[](BufferId buffer) const {
    return *reinterpret_cast<Descriptor*>(&bytes_[index_of(buffer)]);
  }

  LWLock content_lock(BufferId buffer) const { return {kContentLock, &content_locks_[index_of(buffer)]}; }

  // Only a backend's first pin and last unpin touch shared state. Returns whether the page is known to be
  // valid.
  bool pin(Backend& me, BufferId buffer) const;
  void unpin(Backend& me, BufferId buffer) const;

  void mark_dirty(Backend& me, BufferId buffer) const { variant_->mark_dirty(me, header(buffer)); }
  void set_bits(Backend& me, BufferId buffer, std::uint32_t bits) const {
    variant_->set_bits(me, header(buffer), bits);
  }

  BufferState lock_header(Backend& me, BufferId buffer) const { return variant_->lock(me, header(buffer)); }
  void unlock_header(BufferId buffer, BufferState state) const { variant_->unlock(header(buffer), state); }

  // Adds a pin as it unlocks, and no usage. `me` must not have the buffer pinned.
  void pin_and_unlock_header(Backend& me, BufferId buffer, BufferState state) const;

  BufferState inspect(BufferId buffer) const { return variant_->inspect(header(buffer)); }

 private:
  static constexpr const char* kContentLock = "BufferContent";
  static constexpr std::size_t kHeaderOffset = round_up(sizeof(Descriptor), 8);

  void* header(BufferId buffer) const { return &bytes_[index_of(buffer)] + kHeaderOffset; }

  std::unique_ptr<PinVariant> variant_;
  Strided<std::byte> bytes_;
  Strided<std::byte> content_locks_;
};

}  // namespace contend::ON_MACHINE
