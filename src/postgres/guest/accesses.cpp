// Which accesses to shared memory a guest lists, and which of them end its turn.
//
// A turn costs the host two switches of processes, so a guest follows the short cut of the simulator's
// ordering.hpp: only an atomic write to a hot cache line, or an atomic access far ahead of the others, waits
// for its moment. Everything else is done at once and charged afterwards.
//
// That includes the load before a compare-and-swap, which therefore reads its value a little too early. If
// the compare-and-swap fails only because of that, the guest tries again without listing either the failure
// or the second attempt, and the outcome is that of a load at the right time.
#include <cstring>
#include <utility>

#include "postgres/guest/checked.hpp"

namespace contend::guest {
namespace {

using instrument::AssemblyStep;

constexpr std::uint64_t kLineBits = 6;

// A loop runs this many turns ahead before it waits for the word to change, and more once it has spun for
// long.
constexpr std::uint64_t kMinSpinChunk = 8;
constexpr std::uint64_t kSpinChunkShare = 8;

struct Accesses {
  // The cache lines that this turn has listed, each with the turn's number and whether it was written.
  std::array<std::uint64_t, 128> listed;

  // Words that were lately modified atomically. A plain store to one releases a spinlock.
  std::array<std::uint64_t, 64> atomic_words;

  // The last atomic write that ended a turn.
  std::uint64_t ordered_word;
  std::uint64_t ordered_in_turn;
  bool load_is_current;
  bool retries_unlisted;

  std::uint64_t last_read;  // 0 after a write
  const void* last_reader;
  std::uint64_t repeats;  // of that read
  std::uint64_t next_check;

  std::uint64_t pauses;        // since the last write
  std::uint64_t spare_pauses;  // those that the loop has counted, and the simulator has not yet spent
  std::uint8_t calls;
} state;

std::uint64_t& atomic_slot(std::uint64_t address) {
  return state.atomic_words[address * 0x9E3779B97F4A7C15 >> 58];
}

Event access_event(Kind kind, std::uint64_t address, std::size_t size, const void* code) {
  return {address,
          0,
          0,
          kind,
          static_cast<std::uint32_t>(size),
          static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(code))};
}

Event* open_pause() {
  Event* last = board().event_count > 0 ? &board().events[board().event_count - 1] : nullptr;
  return last != nullptr && last->kind == Kind::pause ? last : nullptr;
}

// Returns whether the read is part of a spin, and needs no event of its own.
bool continues_spin(std::uint64_t address, std::size_t size, const void* code) {
  if (Event* pause = open_pause(); pause != nullptr && size <= sizeof pause->value) {
    if (pause->address == 0) {
      pause->address = address;
      pause->size = size;
      std::memcpy(&pause->value, reinterpret_cast<const void*>(address), size);
    }
    if (pause->address == address) return true;
  }
  if (address != state.last_read || code != state.last_reader) {
    state.last_read = address;
    state.last_reader = code;
    state.repeats = 0;
    state.next_check = 2 * kMinSpinChunk;
    return false;
  }
  if (++state.repeats < state.next_check) return false;
  state.next_check += 2 * kMinSpinChunk + state.repeats / kSpinChunkShare;
  request(access_event(Kind::spin, address, size, code));
  return true;
}

void pause() {
  Event* open = open_pause();
  if (open == nullptr) {
    record({.kind = Kind::pause});
    open = open_pause();
  }
  note_pause(open->detail > 0);
  const std::uint64_t chunk = kMinSpinChunk + ++state.pauses / kSpinChunkShare;
  if (++open->detail + state.spare_pauses < chunk) return;
  open->detail += state.spare_pauses;
  state.spare_pauses = request({.kind = Kind::yield}).value;
}

void write_atomically(Kind kind, std::uint64_t address, int size, const void* code) {
  const bool is_ordered_line =
      state.ordered_in_turn == process.turns && (address ^ state.ordered_word) >> kLineBits == 0;
  if (std::exchange(state.retries_unlisted, false) && is_ordered_line && board().event_count == 0) return;
  state.last_read = 0;
  state.load_is_current = false;
  if (kind == Kind::store) state.pauses = state.spare_pauses = 0;
  const Event event = access_event(kind, address, size, code);
  const std::uint64_t ahead = lead();
  const Pacing& pacing = board().pacing;
  // A store to a word that is no lock matters at once only to somebody who spins on it.
  const LineSet& ordered = atomic_slot(address) == address ? board().hot : board().spun_on;
  if (!pacing.is_exact && ahead <= pacing.max_lead && !ordered.has(address)) return record(event);
  const Answer answer = request(event);
  state.ordered_word = address;
  state.ordered_in_turn = process.turns;
  state.load_is_current = answer.load_is_current;
}

void load(std::uint64_t address, int size, const void* code) {
  if (continues_spin(address, size, code)) return;
  const Event event = access_event(Kind::load, address, size, code);
  if (board().pacing.is_exact || lead() > board().pacing.max_lead) {
    request(event);
  } else {
    record(event);
  }
}

// Returns whether this turn has listed such an access to the cache line, after which it is a hit.
bool is_listed(std::uint64_t address, std::size_t size, bool writes) {
  const std::uint64_t line = (address - kWindow) >> kLineBits;
  if ((address + size - 1 - kWindow) >> kLineBits != line) return false;
  const std::uint64_t tag = (process.turns << (kWindowBits - kLineBits) | line) << 1;
  std::uint64_t& slot = state.listed[line % state.listed.size()];
  if (slot == (tag | 1) || (slot == tag && !writes)) return true;
  slot = tag | (writes ? 1 : 0);
  return false;
}

void tick_now_and_then() {
  if (++state.calls == 0) contend_guest_tick();
}

}  // namespace

REPLACES void contend_guest_tick() {
  if (process.turns > 0 && lead() > board().pacing.max_turn) request({.kind = Kind::yield});
}

REPLACES void contend_guest_plain(const void* pointer, std::size_t size, bool writes, const void* code) {
  tick_now_and_then();
  if (is_checked()) return before_access(writes ? Kind::write : Kind::read, pointer, size, code);
  if (!board().pacing.lists_accesses) return;
  const auto address = reinterpret_cast<std::uint64_t>(pointer);
  if (size <= sizeof(std::uint64_t) && atomic_slot(address) == address) {
    const auto bytes = static_cast<int>(size);
    return writes ? write_atomically(Kind::store, address, bytes, code) : load(address, bytes, code);
  }
  if (writes) state.last_read = state.pauses = state.spare_pauses = 0;
  if (!writes && continues_spin(address, size, code)) return;
  if (!is_listed(address, size, writes))
    return record(access_event(writes ? Kind::write : Kind::read, address, size, code));
  if (board().notes.session != 0) note_touch(address, size, writes);
}

REPLACES void contend_guest_step(const void* pointer, AssemblyStep step, int size, const void* code) {
  if (step == AssemblyStep::pause) return is_checked() ? before_pause() : pause();
  if (is_checked() && pointer != nullptr)
    before_access(std::array{Kind::load, Kind::store, Kind::modify}[static_cast<int>(step)], pointer, size,
                  code);
  if (!board().pacing.lists_accesses) return tick_now_and_then();
  const auto address = reinterpret_cast<std::uint64_t>(pointer);
  if (step == AssemblyStep::load) return load(address, size, code);
  if (step == AssemblyStep::store) return write_atomically(Kind::store, address, size, code);
  if (step == AssemblyStep::fence) return record({.kind = Kind::fence});
  if (step == AssemblyStep::modify)
    return write_atomically(Kind::modify, atomic_slot(address) = address, size, code);
  state.retries_unlisted = std::exchange(state.load_is_current, false);
  if (!state.retries_unlisted) record({.kind = Kind::failed_cas});
}

}  // namespace contend::guest
