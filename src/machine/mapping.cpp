#include "machine/mapping.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <cstdint>
#include <utility>

#include "support/errors.hpp"

namespace contend {

Mapping::Mapping(std::size_t size, Pages pages) {
  constexpr std::size_t kHugePage = 2 << 20;
  const std::size_t slack = pages == Pages::huge ? kHugePage : 0;
  size_ = round_up(size + 1, pages == Pages::huge ? kHugePage : 64 << 10);
  void* start = mmap(nullptr, size_ + slack, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) {
    throw HostError(fmt::format(
        "cannot map {} MB of address space; raise `ulimit -v`, or lower --clients or the size of the data",
        size_ >> 20));
  }
  data_ = static_cast<std::byte*>(start);
  if (slack > 0) {
    const auto address = reinterpret_cast<std::uintptr_t>(start);
    const std::size_t lead = round_up(address, kHugePage) - address;
    if (lead > 0) munmap(data_, lead);
    data_ += lead;
    munmap(data_ + size_, slack - lead);
  }
  madvise(data_, size_, pages == Pages::huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

Mapping::Mapping(Mapping&& other) noexcept
    : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}

Mapping& Mapping::operator=(Mapping&& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  return *this;
}

Mapping::~Mapping() {
  if (data_ != nullptr) munmap(data_, size_);
}

}  // namespace contend
