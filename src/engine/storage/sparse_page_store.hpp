// The contents of the buffer pool on the simulated and checking machines. A frame keeps only what was
// changed, and one cache line of the arena stands in for its page. full_page_store.hpp describes the methods.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <utility>
#include <vector>

#include "engine/storage/disk.hpp"
#include "machine/machine.hpp"

namespace contend::ON_MACHINE {

class SparsePageStore {
 public:
  SparsePageStore(Machine& machine, Disk& disk, std::size_t frames)
      : disk_(disk), frames_(machine.arena().zeroed_array<Frame>("BufferBlocks", frames)), changes_(1) {}

  void restore(std::size_t index, PageId page, const PageShape& shape) { format(index, page, shape); }

  void format(std::size_t index, PageId page, const PageShape& shape, Site site = Site::current()) {
    Frame& frame = frames_[index];
    machine::port::copy_block(&frame, kPageSize, Touch::write, site);
    changes_[frame.changes].rows.clear();
    changes_[frame.changes].unwritten_sum = 0;
    frame = {page, shape, {}, frame.changes};
  }

  void read(std::size_t index, PageId page, const PageShape& shape, Site site = Site::current()) {
    format(index, page, shape, site);
    Frame& frame = frames_[index];
    if (shape.kind == PageShape::Kind::append)
      frame.appended = frame.written = static_cast<std::uint16_t>(shape.entries);
    if (shape.kind != PageShape::Kind::heap) return;
    disk_.load(page, [&](const PageHead& head, std::uint32_t slot, const Row& row) {
      frame.head = head;
      change(frame, slot, row);
    });
  }

  void write(std::size_t index, Site site = Site::current()) {
    Frame& frame = frames_[index];
    machine::port::copy_block(&frame, kPageSize, Touch::read, site);
    for (const Change& changed : changes_[frame.changes].rows)
      disk_.save(frame.page, frame.head, changed.slot, changed.row);
    if (frame.appended == frame.written) return;
    disk_.add_appended(frame.page.relation, {static_cast<std::uint64_t>(frame.appended - frame.written),
                                             std::exchange(changes_of(frame).unwritten_sum, 0)});
    frame.written = frame.appended;
  }

  PageId page(std::size_t index) const { return frames_[index].page; }

  PageHead head(std::size_t index, Site site = Site::current()) const {
    return touch(index, 1, Touch::read, site).head;
  }

  void set_head(std::size_t index, const PageHead& head, Site site = Site::current()) {
    touch(index, 1, Touch::write, site).head = head;
  }

  // The machine is not told of this read. It is an intended race, and the read of a row that follows it pays
  // for the same cache line.
  PruneHint prune_hint(std::size_t index) const { return frames_[index].head.hint; }

  std::uint32_t child(std::size_t index, std::uint32_t key, Site site = Site::current()) const {
    const int lines = static_cast<int>(std::bit_width(frames_[index].shape.entries / 16)) + 1;
    const PageShape& shape = touch(index, lines, Touch::read, site).shape;
    return shape.child(std::min((key - shape.first_key) / shape.key_step, shape.entries - 1));
  }

  Row row(std::size_t index, std::uint32_t slot, Site site = Site::current()) const {
    return find_row(touch(index, kLinesToRow, Touch::read, site), slot);
  }

  Row follow_chain(std::size_t index, std::uint32_t slot, Site site = Site::current()) const {
    const auto passed = static_cast<int>(chain_lines(frames_[index].shape, frames_[index].head));
    return find_row(touch(index, kLinesToRow + passed, Touch::read, site), slot);
  }

  void set_row(std::size_t index, std::uint32_t slot, const Row& row, Site site = Site::current()) {
    change(touch(index, 1, Touch::write, site), slot, row);
  }

  bool append(std::size_t index, const Row& row, Site site = Site::current()) {
    Frame& frame = touch(index, 1, Touch::write, site);
    if (frame.appended == frame.shape.entries) return false;
    ++frame.appended;
    changes_of(frame).unwritten_sum += row.value;
    return true;
  }

  std::span<const std::byte> image(std::size_t /*index*/) const {
    static constexpr std::array<std::byte, kPageSize> kBlank{};
    return kBlank;
  }

 private:
  static constexpr int kLinesToRow = 2;  // the page's header and the row

  struct Change {
    std::uint32_t slot;
    Row row;
  };

  struct Changes {
    std::vector<Change> rows;
    std::int64_t unwritten_sum = 0;  // of the appended rows
  };

  struct Frame {
    PageId page{0, 0};
    PageShape shape{{}, 0, 0, 0, 0, 0};
    PageHead head{0, 0, {0, 0}};
    std::uint32_t changes = 0;  // an index into changes_, whose first element stays empty
    std::uint16_t appended = 0;
    std::uint16_t written = 0;
  };
  static_assert(sizeof(Frame) == kLineSize);

  Frame& touch(std::size_t index, int lines, Touch how, Site site) const {
    machine::port::touch_block(&frames_[index], lines, how, site);
    return frames_[index];
  }

  Row find_row(const Frame& frame, std::uint32_t slot) const {
    for (const Change& changed : changes_[frame.changes].rows) {
      if (changed.slot == slot) return changed.row;
    }
    return generated_row(frame.shape, slot);
  }

  Changes& changes_of(Frame& frame) {
    if (frame.changes == 0) {
      frame.changes = static_cast<std::uint32_t>(changes_.size());
      changes_.emplace_back();
    }
    return changes_[frame.changes];
  }

  void change(Frame& frame, std::uint32_t slot, const Row& row) {
    std::vector<Change>& list = changes_of(frame).rows;
    const auto found =
        std::find_if(list.begin(), list.end(), [&](const Change& other) { return other.slot == slot; });
    (found == list.end() ? list.emplace_back() : *found) = {slot, row};
  }

  Disk& disk_;
  Strided<Frame> frames_;
  std::vector<Changes> changes_;
};

}  // namespace contend::ON_MACHINE
