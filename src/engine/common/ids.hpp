// The engine's identifiers, each a type of its own.
#pragma once

#include <cstdint>

#include "machine/control.hpp"

namespace contend {

// A connection's number. A backend's is also its task's.
using ProcNo = TaskId;
inline constexpr ProcNo kNoProc = -1;

enum class BufferId : std::int32_t { none = -1 };
constexpr std::size_t index_of(BufferId buffer) { return static_cast<std::size_t>(buffer); }

// A byte offset in the log.
enum class Lsn : std::uint64_t {};
constexpr std::uint64_t offset_of(Lsn lsn) { return static_cast<std::uint64_t>(lsn); }
constexpr Lsn operator+(Lsn lsn, std::uint64_t bytes) { return Lsn{offset_of(lsn) + bytes}; }
constexpr std::uint64_t operator-(Lsn later, Lsn earlier) { return offset_of(later) - offset_of(earlier); }

// Transaction ids wrap around, so compare them with `precedes`, never with <.
enum class Xid : std::uint32_t { none = 0, frozen = 2, first = 3 };
constexpr std::uint32_t number_of(Xid xid) { return static_cast<std::uint32_t>(xid); }

constexpr bool precedes(Xid a, Xid b) {
  if (a < Xid::first || b < Xid::first) return a < b;
  return static_cast<std::int32_t>(number_of(a) - number_of(b)) < 0;
}

constexpr Xid successor(Xid xid) {
  const Xid next{number_of(xid) + 1};
  return next < Xid::first ? Xid::first : next;
}

// The earlier of the two; an absent `other` does not count.
constexpr Xid earliest(Xid xid, Xid other) {
  return other != Xid::none && precedes(other, xid) ? other : xid;
}

}  // namespace contend
