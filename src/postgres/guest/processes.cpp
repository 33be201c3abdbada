// Processes, their ids and their signals.
#include <dlfcn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "postgres/guest/turn.hpp"

namespace contend::guest {
namespace {

struct Child {
  pid_t on_host;
  pid_t pid;
};

std::array<Child, Board::kMaxSeats> children;
std::size_t child_count = 0;

}  // namespace

REPLACES pid_t getpid() noexcept { return process.pid; }
REPLACES pid_t getppid() noexcept { return process.parent; }

// Every process stays in the postmaster's group, which the host kills if contend dies.
REPLACES pid_t setsid() noexcept { return process.pid; }

REPLACES pid_t fork() noexcept {
  static const auto fork_on_host = reinterpret_cast<pid_t (*)()>(dlsym(RTLD_NEXT, "fork"));
  const Answer reserved = request_call(Kind::reserve_guest);
  const auto pid = static_cast<pid_t>(reserved.value);
  const pid_t on_host = fork_on_host();
  if (on_host < 0) refuse("a run with more processes than `ulimit -u` or the host's memory allows");
  if (on_host == 0) {
    process = {.pid = pid, .parent = process.pid, .turns = process.turns};
    child_count = 0;
    await_first_turn({reserved.seat, pid});
    return 0;
  }
  process.has_children = true;
  children[child_count++] = {on_host, pid};
  record_call(Kind::start_guest, on_host, pid);
  return pid;
}

REPLACES pid_t waitpid(pid_t pid, int* status, int options) {
  if (pid != -1 || (options & WNOHANG) == 0) refuse("waiting for a child process");
  const auto on_host = static_cast<pid_t>(host(SYS_wait4, -1, status, options, nullptr));
  Child* const end = children.data() + child_count;
  Child* const child = std::ranges::find(children.data(), end, on_host, &Child::on_host);
  if (child == end) return on_host;
  pid = child->pid;
  *child = children[--child_count];
  return pid;
}

REPLACES void _exit(int status) {
  end_process();
  for (;;) host(SYS_exit_group, status);
}

// PostgreSQL signals a process and then its group, which holds only the programs that it has started.
REPLACES int kill(pid_t pid, int number) noexcept {
  if (pid == process.pid) return static_cast<int>(host(SYS_tkill, host(SYS_gettid), number));
  if (pid <= 0) return 0;
  // Latches are set too often to end a turn for, and nobody asks whether that has worked.
  if (number == SIGURG) {
    record_call(Kind::signal, 0, pid, number);
    return 0;
  }
  if (request_call(Kind::signal, 0, pid, number).value != 0) return 0;
  errno = ESRCH;
  return -1;
}

}  // namespace contend::guest
