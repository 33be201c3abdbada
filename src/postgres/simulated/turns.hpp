// Contend's side of the turns of guest/board.hpp.
#pragma once

#include <sys/types.h>

#include <span>

#include "postgres/guest/board.hpp"
#include "support/descriptor.hpp"
#include "support/duration.hpp"

namespace contend::postgres {

class Turns {
 public:
  // In the host's time. A guest that takes longer has hung.
  static constexpr Duration kMaxTurnTime = 2min;

  // `mapping_bytes` is the room for the server's anonymous shared memory. Throws HostError.
  explicit Turns(std::uint64_t mapping_bytes);
  Turns(const Turns&) = delete;
  Turns& operator=(const Turns&) = delete;
  ~Turns();

  guest::Board& board() const { return *reinterpret_cast<guest::Board*>(memory_.data()); }
  int descriptor() const { return file_.number(); }
  std::uint64_t mapping_bytes() const { return memory_.size() - guest::kBoardBytes; }

  // What the guests see at that address, or null unless it is in an anonymous mapping.
  const std::byte* view(std::uint64_t address) const;

  // Asks the host for huge pages for those parts of the first `bytes` of the mappings that are in use. Every
  // process has page tables of its own, and would otherwise spend more on filling them than on its queries.
  void use_huge_pages(std::uint64_t bytes) const;

  enum class Outcome { ended_turn, died, hung, interrupted };

  // Returns when the guest has ended its turn. `process` is the host's id of its process.
  Outcome give(std::uint32_t seat, pid_t process) const;

  // For a turn in which the process exits. Returns when it has, or after `limit`.
  void give_last(std::uint32_t seat, pid_t process, Duration limit = kMaxTurnTime) const;

  void wake(std::uint32_t seat) const;

 private:
  Descriptor file_;
  std::span<std::byte> memory_;
};

}  // namespace contend::postgres
