// What a server's operating system knows: its processes, connections, semaphores and mappings.
//
// It outlasts the simulated machines on which those processes run. Between two of them, every guest is
// waiting in a call that has not yet returned, or has not yet had a turn.
#pragma once

#include <deque>
#include <map>
#include <unordered_map>
#include <vector>

#include "machine/control.hpp"
#include "postgres/simulated/turns.hpp"
#include "support/process.hpp"

namespace contend::postgres {

struct Guest {
  enum class Role { server, workload, helper };  // A helper is psql, or the holder of idle connections.
  enum class Awaits { nothing, descriptor, other };

  Role role;
  int pid;
  int process;  // the id of its main thread
  int parent;
  std::uint32_t seat;
  pid_t on_host = 0;  // of its process; 0 until it has been started
  bool has_ended = false;

  // What it did in its last turn, and how much of that has taken place in virtual time.
  std::vector<guest::Event> events{};
  std::size_t done = 0;
  guest::Reply reply{};

  std::uint64_t signals = 0;  // those that it has yet to get
  std::int64_t alarm = guest::kNever;
  bool is_poked = false;  // One of its descriptors may have become ready since its turn began.

  std::int64_t connection = 0;          // a backend's end towards its client, or a client's newest end
  std::uint64_t cold_instructions = 0;  // what is left of the parameter of that name
  bool serves_workload = false;
  std::array<std::uint64_t, guest::usage_count> usage{};

  // These hold only on the current machine.
  TaskId task = -1;
  Awaits awaits = Awaits::nothing;

  void add_signal(int number) { signals |= std::uint64_t{1} << (number - 1); }

  // What it learns in a turn that begins at `now`.
  guest::Reply take_reply(std::int64_t now);
};

class Kernel {
 public:
  // The guests' clock starts at `epoch`, counted from 1970. `seed` decides their random bytes.
  Kernel(std::uint64_t mapping_bytes, Duration epoch, std::uint64_t seed);

  // Ends every process that is left.
  ~Kernel();

  struct Program {
    int pid;
    Process& process;
  };

  // Starts a program, which waits for its first turn. The first one must be the postmaster.
  Program start(Launch launch, Guest::Role role);

  // Makes a new thread or a new child process of `parent`.
  Guest& add_guest(const Guest& parent, bool is_thread);

  // Null if it has ended.
  Guest* find(int pid);
  Guest* postmaster() { return find(kFirstPid); }

  // Takes a turn's events from the board. What must follow the host's order is settled here, and not when the
  // event takes place in virtual time.
  void take_events(Guest& guest);

  // The guest at the other end of a connection, if there is one yet.
  Guest* peer_of(std::int64_t end);

  // The guests for whom an event on a socket may make a descriptor ready.
  std::vector<Guest*> hearers_of(const guest::Event& event);

  // The ends that the guest has used last.
  std::vector<std::int64_t> ends_of(const Guest& guest) const;

  // Gives a guest the turn in which it exits. A process is gone from the host before anyone hears of it, so
  // its parent always finds it.
  void let_exit(const Guest& guest, bool is_whole_process, std::int64_t now);

  // Frees the seat of the guest, or those of all threads of its process, and returns who has ended.
  std::vector<Guest*> end_guests(Guest& guest, bool is_whole_process);
  void forget_ended();

  // Where the guests map a file, or anonymous memory for a key of 0. Returns 0 if there is no room.
  std::uint64_t place(std::int64_t key, std::uint64_t bytes);
  void remove_file(std::int64_t key);
  std::uint64_t anonymous_bytes() const { return anonymous_bytes_; }

  struct Semaphore {
    std::int64_t count = 0;
    std::deque<int> sleepers;
  };

  Turns turns;
  std::map<int, Guest> guests;                              // by pid
  std::unordered_map<std::uint64_t, Semaphore> semaphores;  // by address
  std::unordered_map<std::int64_t, std::int64_t> unsynced;  // the bytes written to each file, by key
  std::int64_t device_free_at = 0;
  bool has_crashed = false;  // a process of the server
  std::int64_t clock = 0;    // when the next machine starts

 private:
  static constexpr int kFirstPid = 100000;

  struct End {
    int user = 0;
    bool wants_room = false;
  };

  struct Place {
    std::uint64_t address;
    std::uint64_t bytes;
  };

  Guest& add(Guest::Role role, int parent);
  void use(Guest& guest, std::int64_t end);

  int next_pid_ = kFirstPid;
  std::uint32_t next_seat_ = 0;
  std::vector<std::uint32_t> free_seats_;

  // A client's end is even, and the server's is the next. The first two stand for every other socket.
  std::vector<End> ends_{2};
  std::int64_t accepted_ = 1;

  std::map<std::int64_t, Place> mapped_files_;
  std::multimap<std::uint64_t, std::uint64_t> free_places_;  // by size
  std::uint64_t file_bytes_ = 0;
  std::uint64_t anonymous_bytes_ = 0;

  std::deque<Process> programs_;
};

}  // namespace contend::postgres
