// The heap of an instrumented subject. It has the same layout on every host, and can be saved and restored.
//
// As in glibc, blocks lie 16 bytes apart or more, so that small ones share cache lines, and each task reuses
// the block that it freed last.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "instrument/runtime.hpp"
#include "instrument/snapshot.hpp"

namespace contend::instrument {

class Heap {
 public:
  // It is 4 GB, unless the address space is limited.
  static std::size_t capacity();
  // Such as "the limit of 4 GB".
  static const std::string& describe_limit();

  struct Block {
    std::byte* address;
    std::size_t size;
    CodeAddress allocated_at;
    bool is_live;
  };

  // Returns null if the heap is full. `task` is -1 outside any task.
  void* allocate(int task, std::size_t size, std::size_t alignment, CodeAddress code);
  // The same, from memory that has never been used.
  void* allocate_zeroed(std::size_t size, std::size_t alignment, CodeAddress code);
  void free(int task, const Block& block);

  // The block that holds this address, live or freed, or null.
  const Block* block_at(const void* address) const;
  bool covers(const void* address) const;

  void save();
  void restore();
  std::size_t saved_size() const { return saved_.used; }

 private:
  struct State {
    std::size_t used = 0;
    std::vector<Block> blocks;  // in order of address
    // The indexes of the free blocks, by task and size.
    std::map<std::pair<int, std::size_t>, std::vector<std::size_t>> free;
  };

  void note_change(std::size_t block) {
    if (block < saved_.blocks.size()) changed_.push_back(block);
  }

  Mapping memory_;
  State state_;
  State saved_;
  std::vector<std::size_t> changed_;  // the saved blocks that have been freed or reused
  std::optional<Snapshot> saved_bytes_;
};

}  // namespace contend::instrument
