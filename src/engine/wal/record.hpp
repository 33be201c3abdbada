#pragma once

#include <optional>

#include "engine/storage/wal_format.hpp"
#include "machine/crc32c.hpp"

namespace contend {

// A record that has been assembled and checksummed, and lacks only its link to the previous one.
struct WalRecord {
  RecordHeader header;
  std::span<const std::byte> payload;
  std::span<const std::byte> image;
  Crc32c crc;                        // of those two
  std::optional<Lsn> unimaged_page;  // the LSN of the page that it changes, if it has no image of it
};

// Space in the log.
struct Reservation {
  Lsn start;
  Lsn end;
  Lsn previous;  // the start of the record before
};

}  // namespace contend
