#include "instrument/snapshot.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "machine/crashes.hpp"

namespace contend::instrument {
namespace {

// Each written page may be a mapping of its own, and the kernel allows a process only so many. If more pages
// are written, all are saved.
constexpr std::size_t kMaxParts = 4096;

// After this much copying the pages are protected again, so that those that are no longer written drop out.
constexpr std::size_t kBytesBetweenProtecting = 256 << 20;
constexpr std::size_t kCopiesPerFault = 50;  // A fault takes as long as this many copies of its page.

const auto kHostPage = static_cast<std::size_t>(getpagesize());

thread_local std::vector<Snapshot*> protecting_snapshots;

}  // namespace

Snapshot::Snapshot(std::span<std::byte> memory)
    : memory_(memory), copy_(memory.size(), Mapping::Pages::small) {
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(memory.data()) % kHostPage;
  if (memory.size() >= lead + 2 * kHostPage && handle_faults(handle_fault)) {
    pages_ = memory.subspan(lead, (memory.size() - lead) / kHostPage * kHostPage);
    kept_.reserve(kMaxParts + 1);  // A signal handler cannot allocate.
    protecting_snapshots.push_back(this);
  }
  protect();
}

Snapshot::~Snapshot() {
  if (pages_.empty()) return;
  mprotect(pages_.data(), pages_.size(), PROT_READ | PROT_WRITE);
  std::erase(protecting_snapshots, this);
}

void Snapshot::keep(std::span<std::byte> part) {
  std::ranges::copy(part, copy_.data() + (part.data() - memory_.data()));
  if (!part.empty()) kept_.push_back(part);
}

void Snapshot::protect() {
  kept_.clear();
  restored_ = 0;
  if (pages_.empty()) return keep(memory_);
  mprotect(pages_.data(), pages_.size(), PROT_READ);
  keep({memory_.begin(), pages_.begin()});
  keep({pages_.end(), memory_.end()});
}

bool Snapshot::handle_fault(void* address) {
  for (Snapshot* self : protecting_snapshots) {
    const std::size_t offset =
        reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(self->pages_.data());
    if (offset >= self->pages_.size()) continue;
    const std::span<std::byte> page = self->pages_.subspan(offset / kHostPage * kHostPage, kHostPage);
    if (self->kept_.size() < kMaxParts && mprotect(page.data(), page.size(), PROT_READ | PROT_WRITE) == 0) {
      self->keep(page);
      return true;
    }
    std::ranges::sort(self->kept_, {}, [](std::span<std::byte> part) { return part.data(); });
    std::byte* next = self->memory_.data();
    for (const std::span<std::byte> part : self->kept_) {
      std::copy(next, part.data(), self->copy_.data() + (next - self->memory_.data()));
      next = part.data() + part.size();
    }
    self->kept_.clear();
    self->keep({next, self->memory_.data() + self->memory_.size()});
    self->kept_.assign(1, self->memory_);
    return mprotect(self->pages_.data(), self->pages_.size(), PROT_READ | PROT_WRITE) == 0;
  }
  return false;
}

void Snapshot::restore() {
  std::size_t bytes = 0;
  for (const std::span<std::byte> part : kept_) {
    std::memcpy(part.data(), copy_.data() + (part.data() - memory_.data()), part.size());
    bytes += part.size();
  }
  if ((restored_ += bytes) > std::max(kBytesBetweenProtecting, kCopiesPerFault * bytes)) protect();
}

}  // namespace contend::instrument
