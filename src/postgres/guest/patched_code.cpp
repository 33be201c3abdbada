// Finds out which lines of a patch run. Each gets a breakpoint, which costs a process one trap at most.
#include <dlfcn.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <span>

#include "postgres/guest/checked.hpp"

namespace contend::guest {
namespace {

constexpr std::uint8_t kBreakpointInstruction = 0xCC;

struct Breakpoint {
  std::uint8_t* address;
  PatchedCode* line;
  std::uint8_t replaced;
};

std::array<Breakpoint, Stops::kMaxPatchedCode> breakpoints;
std::size_t breakpoint_count = 0;

void pass_breakpoint(int number, siginfo_t* /*details*/, void* context) {
  greg_t& next = static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP];
  const std::span all(breakpoints.data(), breakpoint_count);
  const auto hit = std::ranges::find(all, reinterpret_cast<std::uint8_t*>(next - 1), &Breakpoint::address);
  while (hit == all.end()) request({.value = number, .kind = Kind::crash});
  *hit->address = hit->replaced;
  hit->line->has_run = true;
  --next;
}

void set_breakpoint(std::uintptr_t address, PatchedCode& line) {
  if (mprotect(reinterpret_cast<void*>(address & ~(kMappedPage - 1)), kMappedPage,
               PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
    refuse("a patch, on a host that forbids breakpoints,");
  auto* const byte = reinterpret_cast<std::uint8_t*>(address);
  breakpoints[breakpoint_count++] = {byte, &line, *byte};
  *byte = kBreakpointInstruction;
}

}  // namespace

void mark_patched_code(const void* module) {
  Stops& shared = stops();
  Dl_info file{};
  if (shared.patched_count == 0 || dladdr(module, &file) == 0) return;
  const char* const slash = std::strrchr(file.dli_fname, '/');
  const std::uint64_t name = hash_of_name(slash != nullptr ? slash + 1 : file.dli_fname);
  const auto base = reinterpret_cast<std::uintptr_t>(file.dli_fbase);
  struct sigaction action {};
  action.sa_sigaction = pass_breakpoint;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGTRAP, &action, nullptr);
  for (PatchedCode& code : std::span(shared.patched.data(), shared.patched_count)) {
    if (code.module != name) continue;
    if (code.end == 0 && !code.has_run) set_breakpoint(base + code.begin, code);
    for (std::uintptr_t at = (base + code.begin) >> 4; code.end != 0 && at <= (base + code.end) >> 4; ++at)
      shared.near_patch[at % shared.near_patch.size()] = true;
  }
}

}  // namespace contend::guest
