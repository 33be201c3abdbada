#include "machine/stacks.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "support/errors.hpp"

namespace contend {
namespace {

constexpr std::size_t kMaxGuards = 128;
constexpr std::size_t kReserved = 64 << 10;  // the largest page of any host
constexpr std::size_t kCanarySize = 1024;

constinit thread_local std::span<const std::byte> watched_stacks;

// Any other fault happens again when this returns, and then has its usual effect.
void on_fault(int /*signal*/, siginfo_t* fault, void* /*context*/) {
  const std::size_t offset = static_cast<const std::byte*>(fault->si_addr) - watched_stacks.data();
  if (offset >= watched_stacks.size()) return;
  for (const char* text : {"contend: ", Stacks::kOverflow, "\n"}) {
    if (write(STDERR_FILENO, text, std::strlen(text)) < 0) break;
  }
  _exit(static_cast<int>(ExitStatus::finding));
}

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

void Stacks::watch_on_this_thread() const {
  watched_stacks = {memory_.data(), memory_.size()};
  // The handler ends the process, so all threads can share one stack for it.
  alignas(64) static std::byte handler_stack[64 << 10];
  [[maybe_unused]] const stack_t alternate{
      .ss_sp = handler_stack, .ss_flags = 0, .ss_size = sizeof handler_stack};
  struct sigaction action {};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND;
#if !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)  // They report an overflow themselves.
  sigaltstack(&alternate, nullptr);
  sigaction(SIGSEGV, &action, nullptr);
#endif
}

}  // namespace contend
