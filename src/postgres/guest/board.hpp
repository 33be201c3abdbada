// The memory through which contend and its guests talk. A guest is a process of the server or of psql, or a
// thread of pgbench.
//
// Only one of them runs at a time, and contend waits meanwhile. In its turn a guest runs real code and lists
// what it does as events. It ends the turn at the first event whose outcome depends on the others. Its task
// in the simulator then lives through the list in virtual time, and gives the guest its next turn at the
// moment at which that last event takes place.
#pragma once

#include <array>
#include <atomic>
#include <bitset>
#include <cstdint>

#include "postgres/guest/hooks.hpp"
#include "postgres/guest/inquiry.hpp"
#include "postgres/guest/notes.hpp"

namespace contend::guest {

// The window begins with room for mapped files, which are dynamic shared memory. The rest of it, and the
// board, are one file in memory that contend maps too: the board, and then the anonymous mappings.
inline constexpr std::uintptr_t kFileMappingBytes = std::uintptr_t{1} << 30;
inline constexpr std::uintptr_t kAnonymousMappings = kWindow + kFileMappingBytes;
inline constexpr std::uintptr_t kBoardBytes = 2 << 20;
inline constexpr std::uintptr_t kBoardAddress = kWindow - kBoardBytes;

// A program that contend starts finds that file at this descriptor, and "SEAT PID" in this variable.
inline constexpr int kBoardDescriptor = 4;
inline constexpr const char* kIdentityVariable = "CONTEND_GUEST";

// A script of pgbench reports that it has taken its Nth branch with `\shell contend-branch N`.
inline constexpr const char* kBranchCommand = "contend-branch";

// A log of pgbench with this prefix reports each transaction, and is no file.
inline constexpr const char* kLogPrefix = "contend-transactions";

inline constexpr std::size_t kMappedPage = 4096;
inline constexpr std::int64_t kNever = INT64_MAX;

struct Event {
  // The comments say what `address`, `value` and `size` hold. Times are nanoseconds of the guests' clock.
  enum class Kind : std::uint8_t {
    // Accesses to shared memory. `detail` tells one place in the code from another.
    read,
    write,
    load,
    store,
    modify,
    failed_cas,
    fence,
    pause,  // `detail` pauses, which end early if `address` is given and no longer holds `value`
    spin,   // a load that a loop repeats without a pause
    yield,  // nothing but the end of a turn

    // Calls. `detail` is the number of the process's wait event.
    system_call,
    read_file,    // the buffer, -, its size
    write_file,   // the buffer, the file's key, its size
    sync_file,    // -, the file's key
    remove_file,  // -, the file's key
    map,          // -, the file's key or 0, the size in pages; replies with an address or 0
    connect,      // replies with the client's end of a new connection
    accept,       // replies with the server's end
    send,         // whether the socket's buffer was full, the end or 0, the bytes sent
    receive,      // -, the end or 0, the bytes received
    close,        // -, the end
    poll,         // the latch's flag or 0, the deadline; ends early if a descriptor may have become ready
    sleep,        // -, the deadline
    give_up_cpu,
    set_semaphore,  // the semaphore, its count
    post,           // the semaphore
    take,           // the semaphore, 1 to wait or 0 to try; replies with whether it was taken
    signal,         // -, the process id, the signal; replies with whether that process exists
    set_alarm,      // -, the deadline
    reserve_guest,  // -, 1 for a thread; replies with its process id and its seat
    start_guest,    // the host's id of the process, the guest's
    join,           // -, the process id of a thread
    exit,           // -, 1 for the whole process; the guest exits in its next turn
    transaction,    // the script's number, pgbench's latency in microseconds or -1 if it failed
    branch,         // -, its number
    stop_clients,   // a thread of pgbench has no client left
    refuse,         // Board::text names what cannot be simulated

    // Only under the checker; see stops.hpp.
    stop,
    begin_transaction,  // a thread of pgbench is about to
    report,             // Stops::message has a message of the server
    crash,              // -, the signal

    // Contend adds these itself.
    await_device,   // -, when the device has finished a sync
    begin_process,  // the first event of a new process
  };

  std::uint64_t address;
  std::int64_t value;
  std::uint64_t instructions : 56;  // since the event before
  Kind kind : 8;
  std::uint32_t size;
  std::uint32_t detail;
};

// What a guest learns as its turn begins.
struct Reply {
  std::int64_t value;
  std::uint32_t seat;
  std::uint64_t signals;  // bit N - 1 stands for signal N
  std::int64_t now;

  // After an atomic write: whether the cache line is as it was when the guest's last load of it took place in
  // virtual time.
  bool load_is_current;
};

// How far a guest may run in one turn. The distances are in instructions.
struct Pacing {
  bool lists_accesses;        // If not, the simulation is being fast-forwarded.
  bool is_exact;              // Every atomic access ends a turn.
  bool is_checked;            // The checker gives the turns, and stops.hpp says where they end.
  std::uint64_t max_lead;     // before an atomic access ends it
  std::uint64_t max_turn;     // before any event ends it
  std::uint64_t pause;        // what a pause counts as
  std::uint64_t call;         // and a call of the kernel
  std::uint64_t picoseconds;  // of one instruction
};

// The server's own running totals for one process.
enum Usage : std::uint8_t { buffer_hits, buffer_misses, wal_records, wal_bytes, usage_count };

// A set of cache lines. Those that share a bit are taken for each other, which is rare.
class LineSet {
 public:
  bool has(std::uint64_t address) const { return bits_[bit_of(address)]; }
  void set(std::uint64_t address, bool is_in) { bits_[bit_of(address)] = is_in; }

 private:
  static std::size_t bit_of(std::uint64_t address) { return (address >> 6) * 0x9E3779B97F4A7C15 >> 49; }

  std::bitset<1 << 15> bits_;
};

struct Board {
  static constexpr std::size_t kMaxEvents = 4096;
  static constexpr std::size_t kMaxSeats = 65536;
  static constexpr std::size_t kMaxWaitEvents = 512;

  std::atomic<std::uint32_t> turn_ended;  // a futex
  std::atomic<bool> contend_sleeps;       // on that futex
  bool is_over;                           // Every guest that gets a turn is to exit at once.
  std::uint32_t event_count;
  Reply reply;
  Pacing pacing;
  std::array<std::uint64_t, usage_count> usage;
  std::int64_t epoch;  // what the guests' clock shows at its zero, since 1970
  std::uint64_t seed;
  std::array<Event, kMaxEvents> events;

  LineSet hot;                                                 // see the simulator's ordering.hpp
  LineSet spun_on;                                             // at any time on this machine
  std::array<std::atomic<std::uint32_t>, kMaxSeats> has_turn;  // futexes

  // The first guest that waits for an event names it. Number 0 is none.
  std::uint32_t wait_event_count;
  std::array<std::uint32_t, kMaxWaitEvents> wait_event_codes;
  std::array<std::array<char, 96>, kMaxWaitEvents> wait_event_names;

  std::array<char, 1024> text;
  Inquiry inquiry;
  Notes notes;
};
static_assert(sizeof(Board) <= kBoardBytes);

}  // namespace contend::guest
