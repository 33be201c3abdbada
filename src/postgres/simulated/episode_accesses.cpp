// A guest's accesses to shared memory, in virtual time. guest/accesses.cpp says which of them it lists.
#include <cstring>

#include "machine/machine.hpp"
#include "postgres/simulated/episode.hpp"

namespace contend::postgres {
namespace {

namespace charge = simulated::charge;
using Kind = guest::Event::Kind;

// A processor fetches ahead for an instruction that reads upwards or downwards in steps of up to this size.
constexpr std::int64_t kMaxStreamStep = 4 * kLineSize;

// While a read misses, a processor goes on with about this many instructions.
constexpr std::uint64_t kInstructionsInFlight = 200;
constexpr std::int64_t kMaxFieldDistance = 2 * kLineSize;

bool spans_lines(const guest::Event& event) { return event.address % kLineSize + event.size > kLineSize; }

}  // namespace

simulated::SimulatedMachine::LineState Episode::publish_heat(std::uint64_t address) {
  const auto state = machine_.line_state(stand_in(address));
  board_.hot.set(address, state.is_hot);
  return state;
}

void Episode::access(Guest& guest, const Event& event, Reads& reads) {
  switch (event.kind) {
    case Kind::read:
      return read(event, reads);
    case Kind::write:
      if (spans_lines(event)) return charge::bulk(Bulk::write, stand_in(event.address), event.size, 0);
      return charge::plain_write(stand_in(event.address));
    case Kind::spin:
      board_.spun_on.set(event.address, true);
      machine_.synchronize();
      charge::load(stand_in(event.address));
      machine_.note_contention();
      return;
    case Kind::load:
      charge::load(stand_in(event.address));
      reads.loaded_line = event.address / kLineSize;
      reads.loaded_version = publish_heat(event.address).version;
      return;
    case Kind::store:
    case Kind::modify:
      return write_atomically(guest, event, reads);
    case Kind::failed_cas:
      reads.paid_instructions = simulated::kInstructionsOfRetry;
      return charge::failed_cas();
    case Kind::fence:
      return machine_.fence();
    case Kind::pause:
      return pause(guest, event);
    default:
      return machine_.synchronize();
  }
}

void Episode::read(const Event& event, Reads& reads) {
  if (spans_lines(event)) return charge::bulk(Bulk::read, stand_in(event.address), event.size, 0);
  Reads::Stream& stream = reads.streams[event.detail * 0x9E3779B1U >> 27];
  const auto step = static_cast<std::int64_t>(event.address - std::exchange(stream.last, event.address));
  const bool is_near = std::abs(step) <= kMaxStreamStep;
  const bool goes_on = std::exchange(stream.step, is_near ? step : 0) * (is_near ? step : 0) > 0;
  // Another field of the structure that has just missed does not depend on that miss.
  const bool is_beside_miss =
      reads.instructions - reads.missed_at <= kInstructionsInFlight &&
      std::abs(static_cast<std::int64_t>(event.address - reads.missed)) <= kMaxFieldDistance;
  if (goes_on || is_beside_miss) return machine_.read_ahead(stand_in(event.address));
  const std::int64_t before = now();
  charge::plain_read(stand_in(event.address));
  if (now() - before <= 1) return;
  reads.missed = event.address;
  reads.missed_at = reads.instructions;
}

// The reply matters only if this is the last event of the guest's turn.
void Episode::write_atomically(Guest& guest, const Event& event, Reads& reads) {
  event.kind == Kind::modify ? charge::modify(stand_in(event.address))
                             : charge::store(stand_in(event.address));
  const auto state = publish_heat(event.address);
  guest.reply.load_is_current = !settings_.exact && reads.loaded_line == event.address / kLineSize &&
                                static_cast<std::uint8_t>(reads.loaded_version + 1) == state.version;
  reads.loaded_line = 0;
}

// The task reads the word again whenever its cache line changes, as the guest's loop would. The guest needs a
// turn only if the word itself has changed. The reply says how many pauses were not spent.
void Episode::pause(Guest& guest, const Event& event) {
  int left = static_cast<int>(event.detail);
  guest.reply.value = 0;
  if (event.address == 0) {
    for (; left > 0; --left) machine_.pause_once();
    return;
  }
  board_.spun_on.set(event.address, true);
  const std::byte* word = kernel_.turns.view(event.address);
  do {
    left -= charge::pause(stand_in(event.address), left);
    charge::load(stand_in(event.address));
  } while (left > 0 && word != nullptr && std::memcmp(word, &event.value, event.size) == 0);
  publish_heat(event.address);
  guest.reply.value = std::max(left, 0);
}

}  // namespace contend::postgres
