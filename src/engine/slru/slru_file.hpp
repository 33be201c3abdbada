// The file behind an SLRU cache.
//
// Only recent pages are stored, in a ring, so a run of any length needs bounded memory. A page from before
// the run, or one that is older than half the ring, reads as that of transactions that ended long ago.
#pragma once

#include <span>

#include "engine/backend.hpp"

namespace contend::ON_MACHINE {

class SlruFile {
 public:
  // `ended` is the byte that fills a page of transactions that ended long ago.
  SlruFile(Core& core, std::uint32_t xids_per_page, std::size_t page_size, std::byte ended,
           std::uint32_t first_page);

  // `newest` is the log's newest page. The cache allows one I/O on a page at a time.
  std::span<const std::byte> read(std::uint32_t page, std::uint32_t newest) const;
  void write(std::uint32_t page, std::uint32_t newest, std::span<const std::byte> contents);

  std::span<const std::byte> ended_page() const { return {cell(ring_pages_), page_size_}; }

 private:
  std::uint32_t age(std::uint32_t page, std::uint32_t newest) const { return (newest - page) & last_page_; }
  std::byte* cell(std::uint32_t index) const { return cells_ + index * page_size_; }

  std::size_t page_size_;
  std::uint32_t last_page_;  // before the XIDs wrap around
  std::uint32_t first_page_;
  std::uint32_t ring_pages_;
  std::byte* cells_;
  std::uint32_t* stored_;  // for each cell, the number of its page plus 1
};

}  // namespace contend::ON_MACHINE
