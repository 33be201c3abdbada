// The log as it lies on disk: PostgreSQL's layout from 9.5 on.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/common/ids.hpp"

namespace contend {

template <class T>
std::span<const std::byte> bytes_of(const T& value, std::size_t size = sizeof(T)) {
  return {reinterpret_cast<const std::byte*>(&value), size};
}

// A segment's first page has the whole of this, and the others the first kShortSize bytes.
struct WalPageHeader {
  static constexpr std::uint16_t kMagic = 0xD110;
  static constexpr std::uint16_t kContinues = 1;  // the page begins with the rest of a record
  static constexpr std::uint16_t kLong = 2;
  static constexpr std::size_t kShortSize = 24;

  std::uint16_t magic = kMagic;
  std::uint16_t flags = 0;
  std::uint32_t timeline = 1;
  Lsn address{};
  std::uint32_t remaining = 0;  // bytes of that record
  std::uint32_t padding = 0;
  std::uint64_t system_id = 1;
  std::uint32_t segment_size = 0;
  std::uint32_t page_size = 0;
};
static_assert(sizeof(WalPageHeader) == 40 && offsetof(WalPageHeader, system_id) == WalPageHeader::kShortSize);

// The resource manager in the high byte, and its own code in the low one.
enum class RecordType : std::uint16_t {
  checkpoint = 0x0010,
  segment_switch = 0x0040,
  commit = 0x0100,
  assignment = 0x0150,
  prune = 0x0910,
  insert = 0x0A00,
  update = 0x0A40,
  row_lock = 0x0A60,
};

struct RecordHeader {
  std::uint32_t length = 0;  // with this header, and not rounded up
  Xid xid = Xid::none;
  Lsn previous{};
  RecordType type{};
  std::uint16_t padding = 0;
  std::uint32_t crc = 0;  // of what follows the header, and then of the fields above

  std::span<const std::byte> checksummed() const { return bytes_of(*this, offsetof(RecordHeader, crc)); }
  std::uint64_t space() const { return (std::uint64_t{length} + 7) / 8 * 8; }
};
static_assert(sizeof(RecordHeader) == 24);

// Space is reserved in usable bytes, which leave out the page headers. A `position` counts those.
class WalGeometry {
 public:
  WalGeometry(std::uint32_t page_size, std::uint64_t segment_size)
      : page_size_(page_size),
        segment_size_(segment_size),
        usable_in_page_(page_size - WalPageHeader::kShortSize),
        usable_in_segment_(segment_size / page_size * usable_in_page_ - kLongExtra) {}

  std::uint32_t page_size() const { return page_size_; }
  std::uint64_t page_number(Lsn lsn) const { return offset_of(lsn) >> std::countr_zero(page_size_); }
  std::uint32_t inside_page(Lsn lsn) const { return offset_of(lsn) & (page_size_ - 1); }
  Lsn page_start(Lsn lsn) const { return Lsn{offset_of(lsn) - inside_page(lsn)}; }
  bool starts_segment(Lsn lsn) const { return (offset_of(lsn) & (segment_size_ - 1)) == 0; }

  std::size_t header_size(Lsn page) const {
    return starts_segment(page) ? sizeof(WalPageHeader) : WalPageHeader::kShortSize;
  }

  WalPageHeader page_header(Lsn page, std::uint32_t remaining) const {
    const int flags =
        (starts_segment(page) ? WalPageHeader::kLong : 0) | (remaining > 0 ? WalPageHeader::kContinues : 0);
    return {.flags = static_cast<std::uint16_t>(flags),
            .address = page,
            .remaining = remaining,
            .segment_size = static_cast<std::uint32_t>(segment_size_),
            .page_size = page_size_};
  }

  // The log begins in its second segment, so that an LSN of 0 can mean "unknown".
  std::uint64_t first_position() const { return usable_in_segment_; }

  // Returns the space that a segment switch takes at this position, which is its record and the rest of the
  // segment. Returns 0 at the start of a segment.
  std::uint64_t switch_size(std::uint64_t position) const {
    if (position % usable_in_segment_ == 0) return 0;
    return round_up(position + sizeof(RecordHeader), usable_in_segment_) - position;
  }

  // The LSN of a record that starts at this position.
  Lsn start_lsn(std::uint64_t position) const {
    const std::uint64_t segment = position / usable_in_segment_;
    const std::uint64_t inside = position - segment * usable_in_segment_ + kLongExtra;
    const std::uint64_t headers = inside / usable_in_page_ + 1;
    return Lsn{segment * segment_size_ + inside + headers * WalPageHeader::kShortSize};
  }

  // The end LSN of a record that ends at this position. If it fills its page, that is before the next header.
  Lsn end_lsn(std::uint64_t position) const { return before_header(start_lsn(position)); }

  Lsn before_header(Lsn lsn) const {
    return inside_page(lsn) == header_size(page_start(lsn)) ? page_start(lsn) : lsn;
  }

 private:
  static constexpr std::uint64_t kLongExtra = sizeof(WalPageHeader) - WalPageHeader::kShortSize;

  std::uint32_t page_size_;
  std::uint64_t segment_size_;
  std::uint64_t usable_in_page_;
  std::uint64_t usable_in_segment_;
};

}  // namespace contend
