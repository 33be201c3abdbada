#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "postgres/guest/stacks.hpp"
#include "postgres/guest/turn.hpp"

// The linker marks the guest library's own code with these.
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[], __etext[];

namespace contend::guest {
namespace {

constexpr std::size_t kMaxFrames = 256;
constexpr std::size_t kMaxHeldLocks = 256;

// The gaps between samples vary up to this, so that they do not fall in step with a loop.
constexpr std::uint64_t kMaxSampleGap = 1024;

struct Noted {
  std::uint32_t session;
  int pid;
  std::size_t depth;
  std::array<std::uint64_t, kMaxFrames> frames;  // the outermost first
  std::size_t held_count;
  std::array<std::uint64_t, kMaxHeldLocks> held;
  std::uint64_t next_sample;
} noted;

bool has_diverted_hooks = false;

template <class T>
T value_at(std::uint64_t address) {
  return *reinterpret_cast<const T*>(address);
}

// Stacks and touches leave half of the room to the locks, which must not be lost.
bool has_room_for_details() { return board().notes.count < Notes::kMaxNotes / 2; }

void add_note(Note::Kind kind, std::uint64_t address, std::size_t number = 0, bool flag = false) {
  Notes& notes = board().notes;
  if (notes.count == Notes::kMaxNotes) return;
  notes.all[notes.count++] = {address, static_cast<std::uint16_t>(number),
                              static_cast<std::uint16_t>(board().event_count), kind, flag};
}

void note_stack() {
  std::array<std::uint64_t, kMaxFrames> frames;
  std::size_t depth = 0;
  bool differs = false;
  for (std::size_t left = capture_stack(frames); left > 0; --left) {
    const std::uint64_t frame = frames[left - 1];
    if (const char* code = reinterpret_cast<const char*>(frame); code >= __ehdr_start && code < __etext)
      continue;
    differs = differs || depth >= noted.depth || noted.frames[depth] != frame;
    if (differs) add_note(Note::Kind::frame, noted.frames[depth] = frame, depth);
    ++depth;
  }
  if (!differs && depth > 0 && depth < noted.depth)
    add_note(Note::Kind::frame, noted.frames[depth - 1], depth - 1);
  noted.depth = depth;
}

void sample_if_due() {
  const std::uint64_t count = instructions();
  if (count < noted.next_sample || !has_room_for_details()) return;
  noted.next_sample = count + (count * 0x9E3779B97F4A7C15 >> 32) % kMaxSampleGap;
  note_stack();
  add_note(Note::Kind::sample, instructions_since_event());
}

void note_locks() {
  const Notes::HeldList& list = board().notes.held;
  if (list.count == 0) return;
  const std::size_t count = std::min<std::size_t>(value_at<int>(list.count), kMaxHeldLocks);
  std::array<std::uint64_t, kMaxHeldLocks> held;
  for (std::size_t i = 0; i < count; ++i)
    held[i] = value_at<std::uint64_t>(list.first_lock + i * list.stride);
  const std::span before(noted.held.data(), noted.held_count);
  const std::span after(held.data(), count);
  if (std::ranges::equal(before, after)) return;
  for (const std::uint64_t lock : before) {
    if (std::ranges::count(after, lock) == 0) add_note(Note::Kind::released, lock);
  }
  for (std::size_t i = 0; i < count; ++i) {
    if (std::ranges::count(before, held[i]) > 0) continue;
    add_note(Note::Kind::acquired, held[i], value_at<std::uint16_t>(held[i] + list.tranche_offset),
             value_at<int>(list.first_mode + i * list.stride) != 0);
  }
  std::ranges::copy(after, noted.held.begin());
  noted.held_count = count;
}

bool is_in_session() { return noted.session == board().notes.session && noted.pid == me.pid; }

template <std::size_t kSize, bool kWrites>
void sampling_hook(const void* address) {
  if (is_in_session()) sample_if_due();
  if (is_shared(address)) contend_guest_plain(address, kSize, kWrites, __builtin_return_address(0));
}

// Code that touches only private memory never calls this library, so it could not be sampled. A test for that
// in each hook would slow every sweep. So a profiled process overwrites its hooks with jumps to these.
void divert_hooks() {
  static constexpr std::array<void (*)(const void*), Notes::kHooks> kReplacements{
      sampling_hook<1, false>, sampling_hook<2, false>, sampling_hook<4, false>, sampling_hook<8, false>,
      sampling_hook<1, true>,  sampling_hook<2, true>,  sampling_hook<4, true>,  sampling_hook<8, true>};
  for (std::size_t i = 0; i < Notes::kHooks; ++i) {
    std::array<std::uint8_t, 12> jump{0x48, 0xB8, 0, 0, 0,    0,
                                      0,    0,    0, 0, 0xFF, 0xE0};  // mov $N, %rax; jmp *%rax
    std::memcpy(&jump[2], &kReplacements[i], sizeof(void*));
    const std::uint64_t hook = board().notes.hooks[i];
    void* const page = reinterpret_cast<void*>(hook - hook % kMappedPage);
    const std::size_t length = hook % kMappedPage + jump.size();
    if (mprotect(page, length, PROT_READ | PROT_WRITE) != 0)
      refuse("a profile, on a host that forbids a process to change its code,");
    std::memcpy(reinterpret_cast<void*>(hook), jump.data(), jump.size());
    mprotect(page, length, PROT_READ | PROT_EXEC);
  }
}

}  // namespace

void note_event() {
  const Notes& notes = board().notes;
  if (!is_in_session()) noted = {.session = notes.session, .pid = me.pid};
  if (notes.has_stacks && !std::exchange(has_diverted_hooks, true)) divert_hooks();
  note_locks();
  if (!notes.has_stacks || !has_room_for_details()) return;
  note_stack();
  sample_if_due();
}

void note_touch(std::uint64_t address, std::size_t size, bool writes) {
  if (board().notes.has_stacks && board().notes.count < Notes::kMaxNotes / 4)
    add_note(Note::Kind::touch, address, size, writes);
}

}  // namespace contend::guest
