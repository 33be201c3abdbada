// Turns a crash of the code under test into a call on the thread that crashed, so that it becomes a finding.
#pragma once

#include <cstddef>
#include <span>

namespace contend {

struct CrashHandler {
  // Leaves by a jump or a switch of fibers. If it returns, the crash was not its own, and ends the process.
  void (*fail)(const char* message) = nullptr;
  std::span<const std::byte> stacks{};  // A fault in here is a stack overflow.
};

inline constexpr const char* kStackOverflow =
    "a task overflowed its stack of 192 kB; look for endless recursion, and keep large data off the stack";

// Sets this thread's handler, and returns the one before.
CrashHandler handle_crashes(CrashHandler handler);

// Lets `handle` see this thread's memory faults first. If it returns true, the access is tried again. Returns
// false if faults cannot be caught, as under a sanitizer.
bool handle_faults(bool (*handle)(void* address));

// Calls this thread's handler as a crash would.
[[noreturn]] void report_crash(const char* message);

}  // namespace contend
