#include "machine/stacks.hpp"

#include <sys/mman.h>

#include <algorithm>

namespace contend {
namespace {

constexpr std::size_t kMaxGuards = 128;
constexpr std::size_t kReserved = 64 << 10;  // the largest page of any host
constexpr std::size_t kCanarySize = 1024;

}  // namespace

Stacks::Stacks(std::size_t count) : count_(count), memory_(count * kSize, Mapping::Pages::small) {
  for (std::size_t i = 0; i < std::min(count, kMaxGuards); ++i)
    mprotect(memory_.data() + i * kSize, kReserved, PROT_NONE);
}

std::span<std::byte> Stacks::operator[](std::size_t index) const {
  return {memory_.data() + index * kSize + kReserved, kSize - kReserved};
}

bool Stacks::canaries_are_intact() const {
  for (std::size_t i = kMaxGuards; i < count_; ++i) {
    const std::byte* end = (*this)[i].data();
    if (std::any_of(end - kCanarySize, end, [](std::byte byte) { return byte != std::byte{}; })) return false;
  }
  return true;
}

void Stacks::watch_on_this_thread(void (*fail)(const char*)) const {
  handle_crashes({fail, {memory_.data(), memory_.size()}});
}

}  // namespace contend
