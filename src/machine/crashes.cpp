#include "machine/crashes.hpp"

#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <utility>

namespace contend {
namespace {

constinit thread_local CrashHandler this_handler;
thread_local bool (*fault_handler)(void*) = nullptr;

const char* describe(int signal, const void* address) {
  if (signal == SIGABRT) return "the code aborted";
  if (signal == SIGFPE) return "the code crashed with an arithmetic error, such as a division by zero";
  if (signal == SIGILL) return "the code crashed on an illegal instruction";
  const auto at = reinterpret_cast<std::uintptr_t>(address);
  if (at - reinterpret_cast<std::uintptr_t>(this_handler.stacks.data()) < this_handler.stacks.size())
    return kStackOverflow;
  return at < 4096 ? "the code crashed: it followed a null pointer"
                   : "the code crashed: it followed a wild pointer";
}

void on_signal(int signal, siginfo_t* fault, void* /*context*/) {
  if (signal == SIGSEGV && fault_handler != nullptr && fault_handler(fault->si_addr)) return;
  if (this_handler.fail != nullptr) this_handler.fail(describe(signal, fault->si_addr));
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// An overflow leaves no room on the stack that overflowed.
struct SignalStack {
  static constexpr std::size_t kSize = 64 << 10;

  SignalStack() {
    const stack_t stack{.ss_sp = memory.get(), .ss_flags = 0, .ss_size = kSize};
    sigaltstack(&stack, nullptr);
    struct sigaction action {};
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) sigaction(signal, &action, nullptr);
  }
  ~SignalStack() {
    const stack_t none{.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
    sigaltstack(&none, nullptr);
  }

  std::unique_ptr<void, void (*)(void*)> memory{std::malloc(kSize), std::free};
};

bool catch_signals() {
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)  // They report a crash themselves.
  return false;
#else
  static thread_local const SignalStack stack;
  return true;
#endif
}

}  // namespace

CrashHandler handle_crashes(CrashHandler handler) {
  catch_signals();
  return std::exchange(this_handler, handler);
}

bool handle_faults(bool (*handle)(void* address)) {
  fault_handler = handle;
  return catch_signals();
}

void report_crash(const char* message) {
  if (this_handler.fail != nullptr) this_handler.fail(message);
  std::fprintf(stderr, "contend: %s\n", message);
  std::_Exit(1);
}

}  // namespace contend
