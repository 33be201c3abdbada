#include "engine/storage/log_store.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <vector>

#include "support/errors.hpp"

namespace contend {

LogStore::LogStore(Arena& arena, std::uint64_t capacity, const std::optional<std::string>& directory)
    : capacity_(capacity) {
  // Either kind is filled now, as PostgreSQL recycles its segments: no run pays for allocating it.
  if (!directory) {
    memory_ = &arena.allocate("pg_wal", 1, capacity)[0];
    std::memset(memory_, 0, capacity);
    return;
  }
  std::string path = *directory + "/contend-wal-XXXXXX";
  file_ = mkostemp(path.data(), O_CLOEXEC);
  if (file_ >= 0) unlink(path.c_str());
  if (file_ < 0 || !write(0, std::vector<std::byte>(capacity)) || !sync()) {
    const int cause = errno;
    if (file_ >= 0) close(file_);
    throw HostError(fmt::format("cannot write {} MB of WAL in '{}': {}; choose another wal_directory",
                                capacity >> 20, *directory, std::strerror(cause)));
  }
}

LogStore::~LogStore() {
  if (file_ >= 0) close(file_);
}

template <class Move>
bool LogStore::for_stretches(std::uint64_t offset, std::size_t size, Move move) const {
  for (std::size_t done = 0; done < size;) {
    const std::uint64_t at = (offset + done) % capacity_;
    const ssize_t moved = move(at, done, std::min<std::size_t>(size - done, capacity_ - at));
    if (moved <= 0) return false;
    done += static_cast<std::size_t>(moved);
  }
  return true;
}

bool LogStore::write(std::uint64_t offset, std::span<const std::byte> bytes) {
  return for_stretches(offset, bytes.size(), [&](std::uint64_t at, std::size_t done, std::size_t size) {
    if (file_ >= 0) return pwrite(file_, &bytes[done], size, static_cast<off_t>(at));
    std::memcpy(memory_ + at, &bytes[done], size);
    return static_cast<ssize_t>(size);
  });
}

bool LogStore::read(std::uint64_t offset, std::span<std::byte> bytes) const {
  return for_stretches(offset, bytes.size(), [&](std::uint64_t at, std::size_t done, std::size_t size) {
    if (file_ >= 0) return pread(file_, &bytes[done], size, static_cast<off_t>(at));
    std::memcpy(&bytes[done], memory_ + at, size);
    return static_cast<ssize_t>(size);
  });
}

bool LogStore::sync() const { return file_ < 0 || fdatasync(file_) == 0; }

}  // namespace contend
