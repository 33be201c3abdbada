// What a process under the checker tells of itself: its crashes, its errors, its stack and its locks.
#include <dlfcn.h>
#include <execinfo.h>

#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "postgres/guest/checked.hpp"

// server_checks.c defines these in the server's processes.
extern "C" {
[[gnu::weak]] volatile std::sig_atomic_t* contend_latch();
[[gnu::weak]] void contend_wake(void* condition_variable);
[[gnu::weak]] void contend_describe(char* role, char* statement, char* holds, char* awaits, int size);
}

namespace contend::guest {
namespace {

// An error is reported only after its stack has been unwound.
struct SavedStack {
  int depth;
  std::array<void*, std::tuple_size_v<decltype(Inspection::stack)>> frames;
  bool is_being_reported;
} error_stack;

void inspect() {
  Inspection& own = stops().inspection;
  own = {};
  SavedStack stack = error_stack;
  if (!stack.is_being_reported) stack.depth = backtrace(stack.frames.data(), stack.frames.size());
  own.depth = stack.depth;
  std::memcpy(own.stack.data(), stack.frames.data(), sizeof stack.frames);
  if (contend_describe == nullptr) return;
  contend_describe(own.role.data(), own.statement.data(), own.holds.data(), own.awaits.data(),
                   sizeof own.role);
}

void report_crash(int number) {
  for (;;) request({.value = number, .kind = Kind::crash});
}

}  // namespace

bool obey_order() {
  if (stops().order == Stops::Order::inspect) inspect();
  if (stops().order == Stops::Order::set_latch)
    contend_wake(reinterpret_cast<void*>(stops().condition_variable));
  return stops().order == Stops::Order::inspect;
}

std::uint64_t latch_flag() {
  return contend_latch != nullptr ? reinterpret_cast<std::uint64_t>(contend_latch()) : 0;
}

// The handler has a stack of its own, in case the process has overflowed the usual one.
void catch_crashes() {
  if (contend_latch == nullptr) return;
  static std::array<char, 1 << 18> room;
  const stack_t stack{.ss_sp = room.data(), .ss_size = room.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action {};
  action.sa_handler = report_crash;
  action.sa_flags = SA_ONSTACK | SA_RESETHAND;
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGABRT}) sigaction(number, &action, nullptr);
  // The first call loads the unwinder, which a process that has crashed may be unable to do.
  backtrace(error_stack.frames.data(), 1);
}

REPLACES void contend_guest_report(const char* level, const char* state, const char* text) {
  ServerMessage& message = stops().message;
  std::snprintf(message.level.data(), message.level.size(), "%s", level);
  std::snprintf(message.state.data(), message.state.size(), "%s", state);
  std::snprintf(message.text.data(), message.text.size(), "%s", text);
  error_stack.is_being_reported = error_stack.depth > 0 && std::strcmp(level, "ERROR") == 0;
  request({.kind = Kind::report});
  error_stack = {};
}

// A handler that throws the error again is not where it arose.
REPLACES void siglongjmp(sigjmp_buf place, int value) noexcept {
  if (is_checked()) {
    SavedStack stack{};
    stack.depth = backtrace(stack.frames.data(), stack.frames.size());
    Dl_info thrower{};
    if (dladdr(stack.frames[2], &thrower) != 0 && thrower.dli_sname != nullptr &&
        std::strcmp(thrower.dli_sname, "errfinish") == 0)
      error_stack = stack;
  }
  longjmp(place, value);
}

}  // namespace contend::guest
