#include "support/interrupt.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>

#include "support/errors.hpp"

namespace contend {
namespace {

std::atomic<bool> interrupts_deferred{false};
std::atomic<bool> interrupt_seen{false};

void on_interrupt(int /*signal*/) {
  if (interrupt_seen.exchange(true) || !interrupts_deferred) _exit(static_cast<int>(ExitStatus::interrupted));
}

}  // namespace

void install_interrupt_handler() {
  struct sigaction action {};
  action.sa_handler = on_interrupt;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited {};
    sigaction(signal, nullptr, &inherited);
    const bool under_nohup = signal == SIGHUP && inherited.sa_handler == SIG_IGN;
    if (!under_nohup) sigaction(signal, &action, nullptr);
  }
}

void defer_interrupts() { interrupts_deferred = true; }

bool interrupted() { return interrupt_seen; }

void throw_if_interrupted() {
  if (interrupted()) throw Interrupted();
}

}  // namespace contend
