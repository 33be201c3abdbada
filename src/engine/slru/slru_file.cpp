#include "engine/slru/slru_file.hpp"

namespace contend::ON_MACHINE {

SlruFile::SlruFile(Core& core, std::uint32_t xids_per_page, std::size_t page_size, std::byte ended,
                   std::uint32_t first_page)
    : page_size_(page_size),
      last_page_(~0U / xids_per_page),
      first_page_(first_page),
      ring_pages_(std::max(4U, core.config.status_log_xids / xids_per_page)),
      cells_(core.arena.allocate_private((ring_pages_ + 1) * page_size)),
      stored_(reinterpret_cast<std::uint32_t*>(core.arena.allocate_private(ring_pages_ * sizeof *stored_))) {
  std::fill_n(cell(ring_pages_), page_size, ended);
}

std::span<const std::byte> SlruFile::read(std::uint32_t page, std::uint32_t newest) const {
  if (age(page, newest) >= ring_pages_ / 2) return ended_page();
  if (stored_[page % ring_pages_] == page + 1) return {cell(page % ring_pages_), page_size_};
  expect(age(page, newest) > age(first_page_, newest), "a dirty SLRU page was evicted without being written");
  return ended_page();
}

void SlruFile::write(std::uint32_t page, std::uint32_t newest, std::span<const std::byte> contents) {
  if (age(page, newest) >= ring_pages_ / 2) return;
  std::ranges::copy(contents, cell(page % ring_pages_));
  stored_[page % ring_pages_] = page + 1;
}

}  // namespace contend::ON_MACHINE
