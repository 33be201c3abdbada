#include "engine/storage/wal_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "machine/crc32c.hpp"
#include "support/errors.hpp"

namespace contend {
namespace {

class LogReader {
 public:
  LogReader(const LogStore& store, const WalGeometry& geometry, Lsn end)
      : store_(store), geometry_(geometry), end_(end), page_(geometry.page_size()) {}

  LogContents read() {
    LogContents contents;
    at_ = geometry_.end_lsn(geometry_.first_position());
    contents.whole = end_ - at_ <= store_.capacity();
    std::optional<Lsn> previous;
    if (contents.whole) {
      previous = Lsn{};
    } else {
      seek_first_record();
    }
    while (at_ < end_) {
      if (at_page_start()) enter_page(0);
      const Lsn start = at_;
      const RecordHeader header = read_record();
      if (previous && header.previous != *previous) reject("a record does not link to the one before it");
      previous = start;
      if (contents.records++ == 0) contents.first = start;
      if (header.type == RecordType::commit) contents.commits.push_back({header.xid, at_});
      if (header.type == RecordType::segment_switch) skip_rest_of_segment();
    }
    if (contents.records == 0) contents.first = end_;
    return contents;
  }

 private:
  [[noreturn]] void reject(const char* why) const {
    throw Finding(fmt::format("the WAL does not read back: {} (near LSN {:X}/{:08X})", why,
                              offset_of(at_) >> 32, offset_of(at_) & 0xFFFFFFFF));
  }

  bool at_page_start() const { return geometry_.inside_page(at_) == 0; }

  // Reads the next page and checks its header, including `remaining` if given. Returns the header's value.
  std::uint32_t enter_page(std::optional<std::uint32_t> remaining) {
    if (at_ >= end_) reject("the last record is cut short");
    const std::size_t size = std::min<std::uint64_t>(page_.size(), end_ - at_);
    if (!store_.read(offset_of(at_), std::span(page_).first(size)))
      throw HostError("cannot read the WAL file back");
    WalPageHeader found;
    const std::size_t header_size = geometry_.header_size(at_);
    std::memcpy(static_cast<void*>(&found), page_.data(), header_size);
    const WalPageHeader expected = geometry_.page_header(at_, remaining.value_or(found.remaining));
    if (std::memcmp(&found, &expected, header_size) != 0) reject("a page header is wrong");
    at_ = at_ + header_size;
    return found.remaining;
  }

  // The tail may begin inside a record, or among the empty pages after a segment switch.
  void seek_first_record() {
    at_ = geometry_.page_start(Lsn{offset_of(end_) - store_.capacity() + page_.size() - 1});
    while (at_ < end_) {
      const Lsn next_page = at_ + page_.size();
      const RecordHeader rest{.length = enter_page(std::nullopt)};
      at_ = at_ + rest.space();
      if (at_ < std::min(next_page, end_) && !is_blank_from(at_)) return;
      at_ = next_page;
    }
  }

  bool is_blank_from(Lsn lsn) const {
    return std::all_of(page_.begin() + geometry_.inside_page(lsn), page_.end(),
                       [](std::byte b) { return b == std::byte{}; });
  }

  // Calls take(bytes) for the next `size` bytes, of a record that has `after` more.
  template <class Take>
  void read_bytes(std::uint32_t size, std::uint32_t after, Take take) {
    while (size > 0) {
      if (at_page_start()) enter_page(size + after);
      const std::uint32_t inside = geometry_.inside_page(at_);
      const std::uint32_t here = std::min(size, geometry_.page_size() - inside);
      take(std::span(page_).subspan(inside, here));
      at_ = at_ + here;
      size -= here;
    }
  }

  RecordHeader read_record() {
    RecordHeader header;
    // Records are aligned, so the length never crosses a page.
    std::memcpy(&header.length, &page_[geometry_.inside_page(at_)], sizeof header.length);
    if (header.length < sizeof header || header.length > end_ - at_)
      reject("there is a hole, or a record's length is wrong");
    const auto body = static_cast<std::uint32_t>(header.length - sizeof header);
    auto* into = reinterpret_cast<std::byte*>(&header);
    read_bytes(sizeof header, body, [&](auto bytes) { into = std::copy(bytes.begin(), bytes.end(), into); });
    Crc32c crc;
    read_bytes(body, 0, [&](auto bytes) { crc.add(bytes); });
    crc.add(header.checksummed());
    if (crc.value() != header.crc) reject("a record's checksum is wrong");
    at_ = at_ + (header.space() - header.length);
    return header;
  }

  void skip_rest_of_segment() {
    while (!geometry_.starts_segment(at_)) {
      if (at_page_start()) enter_page(0);
      if (!is_blank_from(at_)) reject("there is data after a segment switch");
      at_ = geometry_.page_start(at_) + page_.size();
    }
  }

  const LogStore& store_;
  const WalGeometry& geometry_;
  Lsn end_;
  Lsn at_{};
  std::vector<std::byte> page_;
};

}  // namespace

LogContents read_log(const LogStore& store, const WalGeometry& geometry, Lsn end) {
  return LogReader(store, geometry, end).read();
}

}  // namespace contend
