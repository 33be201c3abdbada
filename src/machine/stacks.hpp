// The stacks of a machine's tasks, in one mapping. They take memory only where they are touched.
//
// The lowest page of each stack must stay unused. In the first stacks it is a guard, and touching it ends the
// process with a message. A guard for every stack would pass the kernel's limit on mappings, so in the others
// that page is a canary: it must still be zero when the run ends.
#pragma once

#include <span>

#include "machine/mapping.hpp"

namespace contend {

class Stacks {
 public:
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
  static constexpr std::size_t kSize = 2 << 20;
#else
  static constexpr std::size_t kSize = 256 << 10;
#endif
  static constexpr const char* kOverflow =
      "a task overflowed its stack; look for endless recursion, and keep large data in the arena or a "
      "PerBackend";

  Stacks() = default;
  explicit Stacks(std::size_t count);

  bool empty() const { return count_ == 0; }
  std::span<std::byte> operator[](std::size_t index) const;
  bool canaries_are_intact() const;

  // Each thread that runs tasks calls this first, so that an overflow can be reported.
  void watch_on_this_thread() const;

 private:
  std::size_t count_ = 0;
  Mapping memory_;
};

}  // namespace contend
