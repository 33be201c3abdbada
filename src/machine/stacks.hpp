// The stacks of a machine's tasks, in one mapping. They take memory only where they are touched.
//
// The lowest 64 kB of each stack must stay unused. In the first stacks they are a guard, and touching them is
// reported at once. A guard for every stack would exceed the kernel's limit on mappings, so the other stacks
// have a canary there, which must still be zero when the run ends.
#pragma once

#include <span>

#include "machine/crashes.hpp"
#include "machine/mapping.hpp"

namespace contend {

class Stacks {
 public:
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
  static constexpr std::size_t kSize = 2 << 20;
#else
  static constexpr std::size_t kSize = 256 << 10;
#endif

  Stacks() = default;
  explicit Stacks(std::size_t count);

  bool empty() const { return count_ == 0; }
  std::span<std::byte> operator[](std::size_t index) const;
  bool canaries_are_intact() const;

  // Each thread that runs tasks calls this first, so that a crash or an overflow calls `fail`.
  void watch_on_this_thread(void (*fail)(const char* message)) const;

 private:
  std::size_t count_ = 0;
  Mapping memory_;
};

}  // namespace contend
