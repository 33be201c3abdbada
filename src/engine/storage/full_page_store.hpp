// The contents of the buffer pool on the native machine: real 8 kB pages, reached by row or by key.
//
// A frame is named by its buffer's number. The caller holds the content lock, or does the buffer's one I/O.
#pragma once

#include <span>

#include "engine/storage/disk.hpp"
#include "machine/control.hpp"

namespace contend {

class FullPageStore {
 public:
  FullPageStore(Machine& machine, Disk& disk, std::size_t frames);

  // Before a run. The frames outlive a run, and one that already holds the generated page is left alone.
  void restore(std::size_t frame, PageId page, const PageShape& shape);

  // Generates the page, as if it had never been written.
  void format(std::size_t frame, PageId page, const PageShape& shape);

  // An append page that is read back has lost its rows and takes no more.
  void read(std::size_t frame, PageId page, const PageShape& shape);
  void write(std::size_t frame);

  PageId page(std::size_t frame) const { return header(frame).page; }
  PageHead head(std::size_t frame) const { return header(frame).head; }
  void set_head(std::size_t frame, const PageHead& head);

  // This needs only a pin, and may be out of date.
  PruneHint prune_hint(std::size_t frame) const;

  // For an index page, returns the block to which the last entry at or below `key` leads.
  std::uint32_t child(std::size_t frame, std::uint32_t key) const;

  Row row(std::size_t frame, std::uint32_t slot) const { return items<HeapItem>(frame)[slot].row; }
  // The same, after passing the row's old versions.
  Row follow_chain(std::size_t frame, std::uint32_t slot) const;
  void set_row(std::size_t frame, std::uint32_t slot, const Row& row);

  // False if the page is full.
  bool append(std::size_t frame, const Row& row);

  std::span<const std::byte> image(std::size_t frame) const {
    return {frames_ + frame * kPageSize, kPageSize};
  }

 private:
  struct alignas(kLineSize) Header {
    PageId page;
    PageShape shape;
    PageHead head;
    std::uint64_t changed_rows = 0;  // a bit for each row that differs from the generated one
    std::uint16_t appended = 0;
    std::uint16_t written = 0;
    bool as_generated = true;
  };

  struct alignas(16) IndexItem {
    std::uint32_t key;
    std::uint32_t child;
  };

  struct HeapItem {
    Row row;
    char filler[96];
  };

  static_assert(sizeof(Header) == 2 * kLineSize);
  static_assert(sizeof(Header) + kMaxHeapRows * sizeof(HeapItem) <= kPageSize);
  static_assert(sizeof(Header) + kMaxAppendedRows * sizeof(Row) <= kPageSize);

  Header& header(std::size_t frame) const { return *reinterpret_cast<Header*>(frames_ + frame * kPageSize); }

  template <class Item>
  Item* items(std::size_t frame) const {
    return reinterpret_cast<Item*>(&header(frame) + 1);
  }

  Disk& disk_;
  std::byte* frames_;
};

}  // namespace contend
