// What a process of the server tells a profile besides its events. Notes never end a turn and cost no
// instructions, so a run is the same with them and without.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace contend::guest {

struct Note {
  // The comments say what `address` and `number` hold.
  enum class Kind : std::uint8_t {
    frame,     // a return address, and how many frames of the stack before lie outside it
    sample,    // the instructions since the last event; the frames so far are the stack at that point
    acquired,  // an LWLock and its tranche; it was taken by the last event
    released,  // an LWLock; the next event releases it
    touch,     // an access that is not listed, because it hits, and its size
  };

  std::uint64_t address;
  std::uint16_t number;
  std::uint16_t event;  // The note comes before the turn's event of this number.
  Kind kind;
  bool flag;  // The lock is held in shared mode, or the access writes.
};

struct Notes {
  static constexpr std::size_t kMaxNotes = 32768;

  // The hooks for plain reads of 1, 2, 4 and 8 bytes, and then those for writes.
  static constexpr std::size_t kHooks = 8;

  // Where lwlock.c lists the locks that the process holds.
  struct HeldList {
    std::uint64_t count;
    std::uint64_t first_lock;
    std::uint64_t first_mode;
    std::uint64_t stride;
    std::uint64_t tranche_offset;
  };

  // It is 0 in a turn without notes. When it changes, a process tells its whole stack and all its locks anew.
  std::uint32_t session;
  bool has_stacks;  // and samples and touches
  HeldList held;
  std::array<std::uint64_t, kHooks> hooks;

  std::uint32_t count;
  std::array<Note, kMaxNotes> all;
};

// In a guest, and only during a session.
void note_event();
void note_touch(std::uint64_t address, std::size_t size, bool writes);

}  // namespace contend::guest
