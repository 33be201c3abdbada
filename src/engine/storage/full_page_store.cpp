#include "engine/storage/full_page_store.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>

namespace contend {

FullPageStore::FullPageStore(Machine& machine, Disk& disk, std::size_t frames)
    : disk_(disk), frames_(machine.lasting_memory(frames * kPageSize)) {}

void FullPageStore::restore(std::size_t frame, PageId page, const PageShape& shape) {
  const Header& held = header(frame);
  if (!held.as_generated || held.page != page || held.shape != shape) format(frame, page, shape);
}

void FullPageStore::format(std::size_t frame, PageId page, const PageShape& shape) {
  std::memset(frames_ + frame * kPageSize, 0, kPageSize);
  header(frame) = {page, shape};
  if (shape.kind == PageShape::Kind::heap) {
    for (std::uint32_t slot = 0; slot < shape.entries; ++slot)
      items<HeapItem>(frame)[slot].row = generated_row(shape, slot);
  } else if (shape.kind == PageShape::Kind::index) {
    // PageShape::child, without a division for each entry.
    IndexItem item{shape.first_key, shape.child(0)};
    std::uint32_t inside_child = shape.first_key % shape.child_span;
    for (IndexItem& entry : std::span(items<IndexItem>(frame), shape.entries)) {
      entry = item;
      item.key += shape.key_step;
      inside_child += shape.key_step;
      if (inside_child >= shape.child_span) {
        inside_child = 0;
        ++item.child;
      }
    }
  }
}

void FullPageStore::read(std::size_t frame, PageId page, const PageShape& shape) {
  format(frame, page, shape);
  if (shape.kind == PageShape::Kind::append) {
    header(frame).appended = header(frame).written = static_cast<std::uint16_t>(shape.entries);
  } else if (shape.kind == PageShape::Kind::heap) {
    disk_.load(page, [&](const PageHead& head, std::uint32_t slot, const Row& row) {
      set_head(frame, head);
      set_row(frame, slot, row);
    });
  }
}

void FullPageStore::write(std::size_t frame) {
  Header& held = header(frame);
  for (std::uint64_t left = held.changed_rows; left != 0; left &= left - 1) {
    const auto slot = static_cast<std::uint32_t>(std::countr_zero(left));
    disk_.save(held.page, held.head, slot, row(frame, slot));
  }
  if (held.written == held.appended) return;
  RowTotals unwritten;
  for (; held.written < held.appended; ++held.written) {
    ++unwritten.rows;
    unwritten.sum += items<Row>(frame)[held.written].value;
  }
  disk_.add_appended(held.page.relation, unwritten);
}

void FullPageStore::set_head(std::size_t frame, const PageHead& head) {
  Header& held = header(frame);
  held.head.lsn = head.lsn;
  held.head.rows_with_older = head.rows_with_older;
  std::atomic_ref(held.head.hint).store(head.hint, std::memory_order_relaxed);
  held.as_generated = false;
}

PruneHint FullPageStore::prune_hint(std::size_t frame) const {
  return std::atomic_ref(header(frame).head.hint).load(std::memory_order_relaxed);
}

// The old versions are not stored, so this reads as many cache lines from the end of the page.
Row FullPageStore::follow_chain(std::size_t frame, std::uint32_t slot) const {
  const volatile std::byte* end = frames_ + (frame + 1) * kPageSize;
  for (std::size_t line = chain_lines(header(frame).shape, header(frame).head); line > 0; --line) {
    [[maybe_unused]] const std::byte passed = *(end - line * kLineSize);
  }
  return row(frame, slot);
}

std::uint32_t FullPageStore::child(std::size_t frame, std::uint32_t key) const {
  const IndexItem* found = items<IndexItem>(frame);
  for (std::uint32_t left = header(frame).shape.entries; left > 1; left -= left / 2) {
    found += found[left / 2].key <= key ? left / 2 : 0;
  }
  return found->child;
}

void FullPageStore::set_row(std::size_t frame, std::uint32_t slot, const Row& row) {
  items<HeapItem>(frame)[slot].row = row;
  header(frame).changed_rows |= std::uint64_t{1} << slot;
  header(frame).as_generated = false;
}

bool FullPageStore::append(std::size_t frame, const Row& row) {
  Header& held = header(frame);
  if (held.appended == held.shape.entries) return false;
  items<Row>(frame)[held.appended++] = row;
  held.as_generated = false;
  return true;
}

}  // namespace contend
