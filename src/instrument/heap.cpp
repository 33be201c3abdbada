#include "instrument/heap.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "host/host.hpp"

namespace contend::instrument {
namespace {

constexpr std::size_t kLargestHeap = std::size_t{4} << 30;
constexpr int kShared = -1;
constexpr std::size_t kMaxCached = 7;  // of one size for one task, as in glibc

// glibc keeps a block's size in the 8 bytes before it.
std::size_t space_for(std::size_t size) { return std::max<std::size_t>(32, round_up(size + 8, 16)); }

}  // namespace

std::size_t Heap::capacity() {
  static const std::size_t bytes = share_of_address_space(kLargestHeap, 6);
  return bytes;
}

const std::string& Heap::describe_limit() {
  static const std::string text =
      capacity() == kLargestHeap
          ? "the limit of 4 GB"
          : fmt::format("{} MB, which is its share of the address space; raise `ulimit -v`",
                        capacity() >> 20);
  return text;
}

void* Heap::allocate(int task, std::size_t size, std::size_t alignment, CodeAddress code) {
  if (size >= capacity() || alignment >= capacity()) return nullptr;
  alignment = std::max<std::size_t>(alignment, 16);
  for (const int owner : {task, kShared}) {
    const auto found = state_.free.find({owner, space_for(size)});
    if (found == state_.free.end() || found->second.empty()) continue;
    Block& block = state_.blocks[found->second.back()];
    if (reinterpret_cast<std::uintptr_t>(block.address) % alignment != 0) continue;
    note_change(found->second.back());
    found->second.pop_back();
    block = {block.address, size, code, true};
    return block.address;
  }
  return allocate_zeroed(size, alignment, code);
}

void* Heap::allocate_zeroed(std::size_t size, std::size_t alignment, CodeAddress code) {
  if (size >= capacity()) return nullptr;
  if (memory_.data() == nullptr) memory_ = Mapping(capacity(), Mapping::Pages::small);
  const auto base = reinterpret_cast<std::uintptr_t>(memory_.data());
  const std::size_t offset = round_up(base + state_.used, alignment) - base;
  if (offset + space_for(size) > capacity()) return nullptr;
  state_.used = offset + space_for(size);
  return state_.blocks.emplace_back(Block{memory_.data() + offset, size, code, true}).address;
}

void Heap::free(int task, const Block& block) {
  const auto index = static_cast<std::size_t>(&block - state_.blocks.data());
  note_change(index);
  state_.blocks[index].is_live = false;
  std::vector<std::size_t>& own = state_.free[{task, space_for(block.size)}];
  (own.size() < kMaxCached ? own : state_.free[{kShared, space_for(block.size)}]).push_back(index);
}

bool Heap::covers(const void* address) const {
  return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(memory_.data()) <
         state_.used;
}

const Heap::Block* Heap::block_at(const void* address) const {
  if (!covers(address)) return nullptr;
  const auto after =
      std::ranges::upper_bound(state_.blocks, static_cast<const std::byte*>(address), {}, &Block::address);
  return after == state_.blocks.begin() ? nullptr : &*(after - 1);
}

void Heap::save() {
  saved_ = state_;
  changed_.clear();
  saved_bytes_.emplace(std::span(memory_.data(), state_.used));
}

void Heap::restore() {
  constexpr std::size_t kWorthUnmapping = 1 << 20;
  saved_bytes_->restore();
  if (state_.used == saved_.used && changed_.empty()) return;
  if (state_.used - saved_.used > kWorthUnmapping) {
    const std::size_t first_page = round_up(saved_.used, getpagesize());
    madvise(memory_.data() + first_page, state_.used - first_page, MADV_DONTNEED);
    state_.used = first_page;
  }
  std::fill(memory_.data() + saved_.used, memory_.data() + state_.used, std::byte{});
  state_.used = saved_.used;
  state_.blocks.resize(saved_.blocks.size());
  for (const std::size_t block : changed_) state_.blocks[block] = saved_.blocks[block];
  changed_.clear();
  for (auto& [key, blocks] : state_.free) blocks = saved_.free[key];
}

}  // namespace contend::instrument
