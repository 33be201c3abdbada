// The steps of a process under the checker, and the stops before them; stops.hpp has the protocol.
//
// A stop matters only before an access that conflicts with another process's, so a site gets a chance of one
// once it has been seen to conflict. That chance is the smaller the more often the site is passed, and a rare
// path is therefore preempted about as often as a common one.
#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "postgres/guest/checked.hpp"

extern "C" {
[[gnu::weak]] void contend_buffer_pages(std::uintptr_t* begin, std::uintptr_t* size);
extern void* __libc_stack_end;
}

namespace contend::guest {
namespace {

using Callers = decltype(LoggedStep::code);

// A loop that waits for another process without a pause must let that process run.
constexpr std::uint32_t kMaxStepsInTurn = 50000;

struct Stepping {
  LoggedStep* open;  // Its `after` is still unknown.
  std::uint32_t steps_in_turn;
  bool has_woken;
  std::uintptr_t pages;
  std::uintptr_t page_bytes;
  std::array<std::uint64_t, Stops::kRecentWords> recent;
} stepping;

struct Frame {
  const Frame* caller;
  std::uint64_t returns_to;
};

// The return addresses from `code` on, or from here if it is null. The C library may have put anything into
// the frame pointer, so the walk stays on the stack.
[[gnu::always_inline]] inline Callers callers_from(const void* code) {
  Callers callers{reinterpret_cast<std::uint64_t>(code)};
  std::size_t count = 0;
  const auto* frame = static_cast<const Frame*>(__builtin_frame_address(0));
  for (int depth = 0; depth < 10 && count < callers.size(); ++depth) {
    if (count > 0 || code == nullptr || frame->returns_to == callers[0]) callers[count++] = frame->returns_to;
    if (frame->caller <= frame || frame->caller >= __libc_stack_end) break;
    frame = frame->caller;
  }
  return callers;
}

bool is_in_page(std::uint64_t address) {
  if (stepping.pages == 0) contend_buffer_pages(&stepping.pages, &stepping.page_bytes);
  return address - stepping.pages < stepping.page_bytes;
}

// Most atomic steps are in a few functions for locks, and differ only in who has called those.
std::uint16_t site_of(const Callers& callers, StepKind kind) {
  Stops& shared = stops();
  std::size_t depth = kind == StepKind::atomic ? 3 : 1;
  for (std::size_t i = 0; shared.patched_count > 0 && i < callers.size(); ++i) {
    if (!shared.near_patch[(callers[i] >> 4) % shared.near_patch.size()]) continue;
    kind = StepKind::near_patch;
    depth = std::max(depth, i + 1);
  }
  std::uint64_t hash = 0;
  for (std::size_t i = 0; i < depth; ++i) hash = (hash + callers[i]) * 0x9E3779B97F4A7C15;
  const auto site = static_cast<std::uint16_t>(hash >> 48);
  if (shared.sites[site].steps++ == 0) shared.sites[site].kind = kind;
  return site;
}

void mark_conflicting(std::uint16_t number) {
  Site& site = stops().sites[number];
  if (!std::exchange(site.conflicts, true)) ++stops().conflicting_sites[static_cast<std::size_t>(site.kind)];
}

void note_use(std::uint64_t address, bool writes, std::uint16_t site) {
  WordUse& use = stops().uses[Stops::slot_of(address, 16)];
  const auto tag = static_cast<std::uint32_t>(address >> 3);
  const auto pid = static_cast<std::uint16_t>(process.pid);
  if (use.tag != tag) use = {tag};
  for (std::size_t earlier = writes ? 0 : 1; earlier < use.pid.size(); ++earlier) {
    if (use.pid[earlier] == 0 || use.pid[earlier] == pid) continue;
    mark_conflicting(site);
    mark_conflicting(use.site[earlier]);
  }
  use.pid[writes ? 1 : 0] = pid;
  use.site[writes ? 1 : 0] = site;
}

std::optional<StopReason> reason_to_stop(std::uint64_t address, std::uint16_t number) {
  Stops& shared = stops();
  const Site& site = shared.sites[number];
  const auto kind = static_cast<std::size_t>(site.kind);
  if (++stepping.steps_in_turn > kMaxStepsInTurn) return StopReason::yields;
  if (!site.conflicts) return {};
  if (shared.is_stepped[kind]) return StopReason::stepping;
  if (address != 0 && shared.watch_slot(address) == address >> 3) return StopReason::watched;
  if (number == shared.gathering_site) return StopReason::drawn;
  if (shared.chance[kind] > 0) {
    const std::uint64_t bits = shared.random.next();
    const float drawn = static_cast<float>(bits >> 40) * 0x1p-24F;
    if (bits % 2 == 0 && drawn * static_cast<float>(site.steps) < shared.chance[kind])
      return StopReason::drawn;
  }
  return stepping.has_woken ? std::optional(StopReason::woke) : std::nullopt;
}

void stop(StopReason reason, std::uint64_t address, std::int64_t site) {
  stops().recent = stepping.recent;
  request(
      {.address = address, .value = site, .kind = Kind::stop, .detail = static_cast<std::uint32_t>(reason)});
}

// The first places are for atomic writes, so that a lock is still among them at the end of its critical
// section.
void remember(std::uint64_t address, Kind kind) {
  auto& recent = stepping.recent;
  constexpr std::size_t kAtomicWords = 4;
  auto* const first = recent.begin() + (kind == Kind::modify ? 0 : kAtomicWords);
  auto* const last = kind == Kind::modify ? recent.begin() + kAtomicWords - 1 : recent.end() - 1;
  auto* const found = std::find(first, last, address);
  std::rotate(first, found, found + 1);
  *first = address;
}

std::uint64_t value_at(std::uint64_t address, std::size_t size) {
  const auto* bytes = reinterpret_cast<const char*>(address);
  if (size == 4) return *reinterpret_cast<const std::uint32_t*>(bytes);
  std::uint64_t value = 0;
  if (size <= sizeof value) std::memcpy(&value, bytes, size);
  return value;
}

// A spin is logged once.
void log_step(Kind kind, std::uint64_t address, std::size_t size, const Callers& callers) {
  Stops& shared = stops();
  const std::uint64_t value = value_at(address, size);
  const LoggedStep& last = shared.log[(shared.logged - 1) % Stops::kLoggedSteps];
  if (last.code[0] == callers[0] && last.address == address && last.pid == process.pid &&
      last.before == value)
    return;
  stepping.open = &shared.log[shared.logged++ % Stops::kLoggedSteps];
  *stepping.open = {address,
                    value,
                    value,
                    callers,
                    process.pid,
                    kind,
                    static_cast<std::uint16_t>(std::min(size, 0xFFFFUL))};
}

}  // namespace

void complete_step() {
  LoggedStep* const step = std::exchange(stepping.open, nullptr);
  if (step != nullptr && step->kind != Kind::read && step->kind != Kind::load)
    step->after = value_at(step->address, step->size);
}

void after_turn() {
  complete_step();
  stepping.steps_in_turn = 0;
  stepping.has_woken = false;
}

void before_access(Kind kind, const void* pointer, std::size_t size, const void* code) {
  if (stops().order == Stops::Order::inspect) return;
  complete_step();
  ++stops().steps;
  const auto address = reinterpret_cast<std::uint64_t>(pointer);
  const bool is_plain = kind == Kind::read || kind == Kind::write;
  const Callers callers = callers_from(code);
  const std::uint16_t site = site_of(callers, !is_plain             ? StepKind::atomic
                                              : is_in_page(address) ? StepKind::in_page
                                                                    : StepKind::plain);
  if (const std::optional<StopReason> reason = reason_to_stop(address, site)) stop(*reason, address, site);
  note_use(address, kind != Kind::read && kind != Kind::load, site);
  if (!stops().sites[site].conflicts && is_plain) return;
  remember(address, kind);
  log_step(kind, address, size, callers);
}

void before_call(Kind kind) {
  const bool wakes = kind == Kind::post || kind == Kind::signal;
  if (contend_buffer_pages == nullptr || !(wakes || kind == Kind::read_file || kind == Kind::write_file))
    return;
  complete_step();
  const Callers callers = callers_from(nullptr);
  const std::uint16_t site = site_of({callers[1], callers[2], callers[3]}, StepKind::atomic);
  mark_conflicting(site);
  if (const std::optional<StopReason> reason = reason_to_stop(0, site)) stop(*reason, 0, site);
  stepping.has_woken |= wakes;
}

void before_pause() {
  if (stops().free_pauses-- == 0) stop(StopReason::yields, 0, Stops::kNoSite);
}

}  // namespace contend::guest
