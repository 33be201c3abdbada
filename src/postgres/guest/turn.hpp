// A guest's side of its turns; board.hpp has the protocol.
//
// The guest library is preloaded into PostgreSQL's programs, and stands in for those functions of the C
// library that wait, wake or tell the time. It uses nothing of the C++ library but headers.
#pragma once

#include <cerrno>
#include <span>

#include "postgres/guest/board.hpp"

// Defines a function that takes the place of the C library's.
#define REPLACES extern "C" [[gnu::visibility("default")]]

namespace contend::guest {

using Kind = Event::Kind;

inline Board& board() { return *reinterpret_cast<Board*>(kBoardAddress); }

struct Identity {
  std::uint32_t seat;
  int pid;                       // which is the same in every run, unlike the host's
  bool is_between_transactions;  // set only under the checker, for a thread of pgbench
};

// Only one thread of a process runs at a time, so all state but this is the process's.
extern constinit thread_local Identity me;

struct ProcessState {
  int pid = 0;
  int parent = 1;
  bool has_children = false;
  std::uint64_t turns = 0;
};
extern ProcessState process;

// The system call itself, which returns -1 and sets errno if it fails.
long call_host(long number, long a = 0, long b = 0, long c = 0, long d = 0, long e = 0, long f = 0);

template <class... Arguments>
long host(long number, Arguments... arguments) {
  return call_host(number, (long)arguments...);
}

// Such as "LWLock:WALWrite".
void name_wait_event(std::uint32_t code, std::span<char> text);

// The process's running total, and the part of it that no event has listed yet.
std::uint64_t instructions();
std::uint64_t instructions_since_event();

// The instructions since this turn began.
std::uint64_t lead();

// Counts a pause as part of that lead. The instructions since the last event are not charged if `discard`.
void note_pause(bool discard);

// In nanoseconds since the board's epoch.
std::int64_t now();

// Adds an event to the list, after ending the turn if that has grown too long.
void record(Event event);

struct Answer : Reply {
  bool was_interrupted;  // A signal handler has run.
};

// Adds an event and ends the turn. Nothing else can end it first.
Answer request(Event event);

// These two add the process's wait event.
void record_call(Kind kind, std::uint64_t address = 0, std::int64_t value = 0, std::uint64_t size = 0);
Answer request_call(Kind kind, std::uint64_t address = 0, std::int64_t value = 0, std::uint64_t size = 0);

// A new guest calls this first.
void await_first_turn(Identity identity);

// The caller must exit once these return.
void end_thread();
void end_process();

// Ends the run with a message that has `what` as its subject.
[[noreturn]] void refuse(const char* what, const char* detail = "");

}  // namespace contend::guest
