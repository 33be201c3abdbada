// The saved contents of a range of memory, which can be put back quickly.
//
// A run writes to few of a large subject's pages. So the pages are protected, each is saved when a write to
// it first faults, and only those are put back. A system call that is given a protected page fails.
#pragma once

#include <span>
#include <vector>

#include "machine/mapping.hpp"

namespace contend::instrument {

// It belongs to the thread that made it, and must be destroyed before its memory is unmapped.
class Snapshot {
 public:
  explicit Snapshot(std::span<std::byte> memory);
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;
  ~Snapshot();

  void restore();

 private:
  static bool handle_fault(void* address);
  void keep(std::span<std::byte> part);
  void protect();

  std::span<std::byte> memory_;
  std::span<std::byte> pages_{};  // the part that is protected
  Mapping copy_;
  std::vector<std::span<std::byte>> kept_;  // the parts that are saved, and may have been written
  std::size_t restored_ = 0;                // bytes, since the pages were last protected
};

}  // namespace contend::instrument
