// Where written WAL ends up: a ring that keeps the most recent bytes, in memory or in a real file.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "machine/arena.hpp"

namespace contend {

class LogStore {
 public:
  // With a `directory`, a nameless file in it.
  LogStore(Arena& arena, std::uint64_t capacity, const std::optional<std::string>& directory);
  LogStore(const LogStore&) = delete;
  LogStore& operator=(const LogStore&) = delete;
  ~LogStore();

  // These return false if the host refuses.
  bool write(std::uint64_t offset, std::span<const std::byte> bytes);
  bool read(std::uint64_t offset, std::span<std::byte> bytes) const;
  bool sync() const;

  std::uint64_t capacity() const { return capacity_; }

 private:
  // Calls move(offset in the ring, offset in the bytes, size) for each stretch that does not wrap.
  template <class Move>
  bool for_stretches(std::uint64_t offset, std::size_t size, Move move) const;

  std::uint64_t capacity_;
  std::byte* memory_ = nullptr;
  int file_ = -1;
};

}  // namespace contend
