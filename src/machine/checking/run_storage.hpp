// Containers that are emptied in constant time, because a run may take less than a microsecond.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace contend::checking {

// Objects that never move. One that is taken is either new, or as its last user left it.
template <class T>
class Pool {
 public:
  T& take() {
    if (!returned_.empty()) {
      T* last = returned_.back();
      returned_.pop_back();
      return *last;
    }
    if (used_ == all_.size()) [[unlikely]]
      grow();
    return *all_[used_++];
  }

  void give_back(T& object) { returned_.push_back(&object); }
  std::span<const std::unique_ptr<T>> ever_taken() const { return {all_.data(), used_}; }

  void clear() {
    used_ = 0;
    returned_.clear();
  }

 private:
  [[gnu::noinline]] void grow() { all_.push_back(std::make_unique<T>()); }

  std::vector<std::unique_ptr<T>> all_;
  std::vector<T*> returned_;
  std::size_t used_ = 0;
};

// A hash table with open addressing. A reference lasts until the next key is added.
template <class Value>
class RunTable {
 public:
  Value& operator[](std::uint64_t key) {
    Slot* slot = &probe(key);
    if (slot->generation == generation_) return slot->value;
    if (2 * ++count_ > mask_) [[unlikely]]
      slot = &grow(key);
    *slot = {key, generation_, {}};
    return slot->value;
  }

  Value* find(std::uint64_t key) {
    Slot& slot = probe(key);
    return slot.generation == generation_ ? &slot.value : nullptr;
  }

  void clear() {
    ++generation_;
    count_ = 0;
  }

 private:
  struct Slot {
    std::uint64_t key = 0;
    std::uint64_t generation = 0;
    Value value{};
  };

  Slot& probe(std::uint64_t key) {
    for (std::size_t index = key * 0x9E3779B97F4A7C15U >> 36;; ++index) {
      Slot& slot = slots_[index & mask_];
      if (slot.key == key || slot.generation != generation_) return slot;
    }
  }

  [[gnu::noinline]] Slot& grow(std::uint64_t key) {
    mask_ = 2 * mask_ + 1;
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(mask_ + 1))) {
      if (slot.generation == generation_) probe(slot.key) = slot;
    }
    return probe(key);
  }

  std::size_t mask_ = 63;
  std::vector<Slot> slots_ = std::vector<Slot>(mask_ + 1);
  std::uint64_t generation_ = 1;
  std::size_t count_ = 0;
};

}  // namespace contend::checking
