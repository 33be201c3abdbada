#include "postgres/simulated/turns.hpp"

#include <fmt/format.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <cstring>

#include "machine/mapping.hpp"
#include "support/errors.hpp"
#include "support/interrupt.hpp"

namespace contend::postgres {
namespace {

constexpr std::size_t kHugePage = 2 << 20;
constexpr int kCollapse =
    25;  // MADV_COLLAPSE of Linux 6.1. An older kernel refuses it, which costs only time.

// How often a turn that lasts is looked at.
constexpr Duration kLookEvery = 20ms;

bool exits_within(pid_t process, Duration time) {
  const Descriptor handle(static_cast<int>(syscall(SYS_pidfd_open, process, 0)));
  if (!handle.is_open()) return errno == ESRCH;
  pollfd wanted{handle.number(), POLLIN, 0};
  int ready = 0;
  while ((ready = poll(&wanted, 1, static_cast<int>(time / 1ms))) < 0 && errno == EINTR) {
  }
  return ready > 0;
}

}  // namespace

Turns::Turns(std::uint64_t mapping_bytes) : file_(memfd_create("contend-board", MFD_CLOEXEC)) {
  if (!Descriptor(static_cast<int>(syscall(SYS_pidfd_open, getpid(), 0))).is_open()) {
    throw HostError(
        fmt::format("cannot watch a process: {}; a simulated server needs the call pidfd_open of Linux 5.3",
                    std::strerror(errno)));
  }
  const std::size_t size = guest::kBoardBytes + round_up(mapping_bytes, kHugePage);
  // The file is mapped at the boundary of a huge page, inside a larger reservation.
  void* room = mmap(nullptr, size + kHugePage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(room) % kHugePage;
  memory_ = {static_cast<std::byte*>(room) + lead, size};
  if (room == MAP_FAILED || ftruncate(file_.number(), static_cast<off_t>(size)) != 0 ||
      mmap(memory_.data(), size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file_.number(), 0) ==
          MAP_FAILED) {
    throw HostError(
        fmt::format("cannot map {} MB for a server: {}; raise `ulimit -v`, or lower shared_buffers",
                    size >> 20, std::strerror(errno)));
  }
  munmap(room, lead);
  munmap(memory_.data() + size, kHugePage - lead);
  board().wait_event_count = 1;
  use_huge_pages(0);
}

Turns::~Turns() { munmap(memory_.data(), memory_.size()); }

const std::byte* Turns::view(std::uint64_t address) const {
  const std::uint64_t offset = address - guest::kAnonymousMappings;
  return offset < mapping_bytes() ? &memory_[guest::kBoardBytes + offset] : nullptr;
}

void Turns::use_huge_pages(std::uint64_t bytes) const {
  for (std::size_t offset = 0; offset < guest::kBoardBytes + bytes; offset += kHugePage)
    madvise(&memory_[offset], kHugePage, kCollapse);
}

void Turns::wake(std::uint32_t seat) const {
  board().has_turn[seat] = 1;
  syscall(SYS_futex, &board().has_turn[seat], FUTEX_WAKE, 1);
}

Turns::Outcome Turns::give(std::uint32_t seat, pid_t process) const {
  guest::Board& shared = board();
  shared.event_count = 0;
  shared.turn_ended = 0;
  shared.contend_sleeps = false;
  wake(seat);
  shared.contend_sleeps = true;
  constexpr timespec kPatience{0, kLookEvery.count()};
  for (Duration waited{}; shared.turn_ended == 0;) {
    if (syscall(SYS_futex, &shared.turn_ended, FUTEX_WAIT, 0, &kPatience) == 0 || errno != ETIMEDOUT)
      continue;
    if (interrupted()) return Outcome::interrupted;
    if (exits_within(process, 0s) && shared.turn_ended == 0) return Outcome::died;
    if ((waited += kLookEvery) > kMaxTurnTime) return Outcome::hung;
  }
  return Outcome::ended_turn;
}

void Turns::give_last(std::uint32_t seat, pid_t process, Duration limit) const {
  wake(seat);
  exits_within(process, limit);
}

}  // namespace contend::postgres
