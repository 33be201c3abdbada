// What contend and the guests share, beside the board, while the checker runs a server.
//
// A transaction makes thousands of accesses to shared memory, and a turn costs as much as a hundred of them.
// So a guest does not ask before each step who is to run. It runs on until one of the conditions here holds,
// and the checker chooses only at those stops.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>

#include "postgres/guest/board.hpp"
#include "support/random.hpp"

namespace contend::guest {

// A step is an access to shared memory, or a call that wakes a process or moves a page.
enum class StepKind : std::uint8_t {
  atomic,  // or volatile, or such a call
  plain,
  in_page,     // a plain access to the contents of a buffer
  near_patch,  // any step in or shortly below a patched function
};
inline constexpr std::size_t kStepKinds = 4;

// The `detail` of a stop. Its `address` is that of the access that has yet to be made, and its `value` the
// site.
enum class StopReason : std::uint8_t {
  drawn,     // by the chance of its site, or at the gathering site
  watched,   // It is about to touch a watched word.
  stepping,  // It has been told to stop before each step.
  woke,      // It has woken another process.
  yields,    // It spins, or has run for long.
};

// The place in the code from which a step is taken, with the nearest callers for an atomic one.
struct Site {
  std::uint32_t steps;
  StepKind kind;
  bool conflicts;  // One of its accesses has met another process's, and one of the two was a write.
};

// Who last read and wrote a word of 8 bytes. A word that needs the same slot takes it over.
struct WordUse {
  std::uint32_t tag;
  std::array<std::uint16_t, 2> pid;  // the reader first
  std::array<std::uint16_t, 2> site;
};

struct LoggedStep {
  std::uint64_t address;
  std::uint64_t before;
  std::uint64_t after;
  std::array<std::uint64_t, 4> code;  // return addresses, the innermost first
  std::int32_t pid;
  Event::Kind kind;
  std::uint16_t size;
};

// Code of a patch, in the program or module whose file name has this hash.
struct PatchedCode {
  std::uint64_t module;
  std::uint32_t begin;  // from the module's base
  std::uint32_t end;    // 0 for the start of a line, which gets a breakpoint
  bool has_run;
};

constexpr std::uint64_t hash_of_name(const char* name) {
  std::uint64_t hash = 0;
  for (; *name != '\0'; ++name) hash = mix(hash + static_cast<unsigned char>(*name));
  return hash;
}

// What a guest tells of itself. server_checks.c fills the texts, with a line for each heavyweight lock.
struct Inspection {
  using Text = std::array<char, 4096>;

  std::uint32_t depth;
  std::array<std::uint64_t, 96> stack;
  Text role;
  Text statement;
  Text holds;
  Text awaits;
};

// A message of the server, from the level WARNING on.
struct ServerMessage {
  std::array<char, 8> level;
  std::array<char, 8> state;
  std::array<char, 2048> text;
};

struct Stops {
  static constexpr std::size_t kSites = 1 << 16;
  static constexpr std::size_t kLoggedSteps = 1 << 16;
  static constexpr std::size_t kMaxPatchedCode = 1 << 17;
  static constexpr std::size_t kRecentWords = 6;
  static constexpr std::int64_t kNoSite = -1;

  static std::size_t slot_of(std::uint64_t address, int bits) {
    return (address >> 3) * 0x9E3779B97F4A7C15 >> (64 - bits);
  }
  std::uint64_t& watch_slot(std::uint64_t address) { return watched[slot_of(address, 8)]; }

  // Contend sets these before a turn.
  enum class Order : std::uint8_t {
    run,
    inspect,    // Fill in `inspection`, and hand the turn back.
    set_latch,  // Wake up from a wait for no reason.
  };
  Order order;
  std::uint64_t condition_variable;  // for set_latch: the one whose queue it is to leave, or 0
  std::array<bool, kStepKinds> is_stepped;
  std::array<float, kStepKinds> chance;  // over the site's steps so far, that of a stop; at most a half
  std::int64_t gathering_site;
  std::uint32_t free_pauses;
  std::array<std::uint64_t, 256> watched;  // addresses, divided by 8
  Random random;

  // The guests keep these.
  std::uint64_t steps;
  std::array<std::uint32_t, kStepKinds> conflicting_sites;
  std::array<std::uint64_t, kRecentWords> recent;  // what the guest has lately touched at conflicting sites
  Inspection inspection;
  ServerMessage message;
  std::array<Site, kSites> sites;
  std::array<WordUse, 1 << 16> uses;
  std::uint64_t logged;  // The log is a ring of the atomic steps and of those at conflicting sites.
  std::array<LoggedStep, kLoggedSteps> log;

  // Contend lists the code before the server starts, and the guests mark it as they load each module.
  std::uint32_t patched_count;
  std::array<PatchedCode, kMaxPatchedCode> patched;
  std::bitset<1 << 21> near_patch;  // by code address, divided by 16
};

// It is the first anonymous mapping.
inline constexpr std::uintptr_t kStopsAddress = kAnonymousMappings;

}  // namespace contend::guest
