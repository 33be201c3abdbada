#include "postgres/guest/turn.hpp"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "postgres/guest/checked.hpp"

// server_state.c defines these in the server's processes.
extern "C" {
[[gnu::weak]] std::uint32_t contend_wait_event();
[[gnu::weak]] void contend_name_wait_event(std::uint32_t code, const char** type, const char** name);
[[gnu::weak]] void contend_usage(std::uint64_t* usage);
}

namespace contend::guest {

constinit thread_local Identity me{};
ProcessState process;

namespace {

constexpr std::size_t kMaxModules = 256;
std::array<const std::uint64_t*, kMaxModules> counters;
std::size_t counter_count = 0;

std::uint64_t turn_began = 0;  // less what the turn's pauses and calls count as
std::uint64_t last_event = 0;
std::int64_t clock_at_turn = 0;
std::int64_t latest_time = 0;

void append(Event event) {
  if (board().notes.session != 0) [[unlikely]]
    note_event();
  const std::uint64_t count = instructions();
  event.instructions = count - last_event;
  last_event = count;
  board().events[board().event_count++] = event;
}

void hand_back() {
  board().turn_ended = 1;
  if (board().contend_sleeps) host(SYS_futex, &board().turn_ended, FUTEX_WAKE, 1);
}

void await_turn() {
  std::atomic<std::uint32_t>& has_turn = board().has_turn[me.seat];
  for (;; hand_back()) {
    while (has_turn.exchange(0) == 0) host(SYS_futex, &has_turn, FUTEX_WAIT, 0, nullptr);
    if (!answer_inquiry()) break;
  }
  if (board().is_over) {
    while (host(SYS_wait4, -1, nullptr, 0, nullptr) > 0 || errno == EINTR) {
    }
    host(SYS_exit_group, 0);
  }
  ++process.turns;
  turn_began = last_event = instructions();
  clock_at_turn = board().reply.now;
}

// The host delivers the signals, so masks, handlers and signalfd work as always.
bool deliver(std::uint64_t signals) {
  bool has_run_handler = false;
  for (; signals != 0; signals &= signals - 1) {
    const int number = __builtin_ctzll(signals) + 1;
    sigset_t blocked;
    struct sigaction action {};
    sigprocmask(SIG_BLOCK, nullptr, &blocked);
    has_run_handler |= sigismember(&blocked, number) == 0 && sigaction(number, nullptr, &action) == 0 &&
                       action.sa_handler != SIG_IGN && action.sa_handler != SIG_DFL;
    host(SYS_tkill, host(SYS_gettid), number);
  }
  return has_run_handler;
}

std::uint32_t wait_event_number() {
  const std::uint32_t code = contend_wait_event != nullptr ? contend_wait_event() : 0;
  auto& codes = board().wait_event_codes;
  const auto number =
      std::find(codes.begin(), codes.begin() + board().wait_event_count, code) - codes.begin();
  if (number < board().wait_event_count) return number;
  if (number == Board::kMaxWaitEvents) refuse("a run with so many kinds of wait event");
  codes[board().wait_event_count++] = code;
  name_wait_event(code, board().wait_event_names[number]);
  return number;
}

Event call_event(Kind kind, std::uint64_t address, std::int64_t value, std::uint64_t size) {
  return {address, value, 0, kind, static_cast<std::uint32_t>(size), wait_event_number()};
}

[[gnu::constructor]] void join_simulation() {
  Identity identity{};
  const char* text = std::getenv(kIdentityVariable);
  struct stat file {};
  const auto map = [](std::uintptr_t address, std::size_t size, std::size_t offset) {
    return host(SYS_mmap, address, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED_NOREPLACE,
                kBoardDescriptor, offset) != -1;
  };
  if (text == nullptr || std::sscanf(text, "%u %d", &identity.seat, &identity.pid) != 2 ||
      host(SYS_fstat, kBoardDescriptor, &file) != 0 || !map(kBoardAddress, kBoardBytes, 0) ||
      !map(kAnonymousMappings, file.st_size - kBoardBytes, kBoardBytes)) {
    std::perror("cannot map the memory that is shared with contend");
    host(SYS_exit_group, 127);
  }
  host(SYS_close, kBoardDescriptor);
  process.pid = identity.pid;
  if (is_checked()) catch_crashes();
  await_first_turn(identity);
}

[[gnu::destructor]] void leave_at_exit() { end_process(); }

}  // namespace

long call_host(long number, long a, long b, long c, long d, long e, long f) {
  register long r10 asm("r10") = d;
  register long r8 asm("r8") = e;
  register long r9 asm("r9") = f;
  asm volatile("syscall"
               : "+a"(number)
               : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
               : "rcx", "r11", "memory");
  if (number >= 0 || number < -4095) return number;
  errno = static_cast<int>(-number);
  return -1;
}

void name_wait_event(std::uint32_t code, std::span<char> text) {
  const char* type = "";
  const char* name = "";
  if (contend_name_wait_event != nullptr) contend_name_wait_event(code, &type, &name);
  std::snprintf(text.data(), text.size(), "%s:%s", type, name);
}

std::uint64_t instructions() {
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < counter_count; ++i) sum += *counters[i];
  return sum;
}

std::uint64_t instructions_since_event() { return instructions() - last_event; }

std::uint64_t lead() { return instructions() - turn_began; }

void note_pause(bool discard) {
  turn_began -= board().pacing.pause;
  if (discard) last_event = instructions();
}

std::int64_t now() {
  const auto passed = static_cast<std::int64_t>(lead() * board().pacing.picoseconds / 1000);
  return latest_time = std::max(latest_time, clock_at_turn + passed);
}

void record(Event event) {
  // pgbench holds the lock of its log while it reports a transaction, and another thread may want that lock.
  const bool is_late = lead() > board().pacing.max_turn && event.kind != Kind::transaction;
  if (board().event_count + 2 >= Board::kMaxEvents || is_late) [[unlikely]]
    request({.kind = Kind::yield});
  append(event);
}

// The host sends SIGCHLD in the turn of the child that exits, so a parent blocks it until its own.
Answer request(Event event) {
  const int error = errno;
  append(event);
  if (event.kind >= Kind::system_call && contend_usage != nullptr) contend_usage(board().usage.data());
  const std::uint64_t child_signal = std::uint64_t{1} << (SIGCHLD - 1);
  std::uint64_t mask = 0;
  if (process.has_children) host(SYS_rt_sigprocmask, SIG_BLOCK, &child_signal, &mask, sizeof mask);
  if (is_checked()) after_turn();
  do {
    hand_back();
    await_turn();
  } while (is_checked() && obey_order());
  Answer answer{board().reply, false};
  if (process.has_children) host(SYS_rt_sigprocmask, SIG_SETMASK, &mask, nullptr, sizeof mask);
  answer.was_interrupted =
      deliver(answer.signals) || (is_checked() && stops().order == Stops::Order::set_latch);
  errno = error;
  return answer;
}

void record_call(Kind kind, std::uint64_t address, std::int64_t value, std::uint64_t size) {
  if (is_checked()) before_call(kind);
  record(call_event(kind, address, value, size));
  turn_began -= board().pacing.call;
}

Answer request_call(Kind kind, std::uint64_t address, std::int64_t value, std::uint64_t size) {
  return request(call_event(kind, address, value, size));
}

void await_first_turn(Identity identity) {
  me = identity;
  await_turn();
  latest_time = clock_at_turn;
  deliver(board().reply.signals);
}

void end_thread() {
  request({.kind = Kind::exit});
  hand_back();
}

void end_process() { request({.value = 1, .kind = Kind::exit}); }

void refuse(const char* what, const char* detail) {
  std::snprintf(board().text.data(), board().text.size(), "%s%s", what, detail);
  for (;;) request({.kind = Kind::refuse});
}

REPLACES void contend_guest_counter(const std::uint64_t* count) {
  if (counter_count == kMaxModules) refuse("a process that loads so many modules");
  counters[counter_count++] = count;
  if (process.turns > 0 && is_checked()) mark_patched_code(count);
}

// A module stays loaded, because its count of instructions is still read.
REPLACES int dlclose(void* /*module*/) noexcept { return 0; }

}  // namespace contend::guest
