// Passes a subject's memory accesses to the scheduler, and tells from them when a task is waiting.
#include <dlfcn.h>

#include "checker/subject_machine.hpp"

namespace contend::checking {
namespace {

// The third identical access counts as a spin. A loop whose values keep changing is recognized only by its
// number of rounds. A thread's loops are often its whole work, so it gets more of them.
constexpr int kRoundsOfSpin = 3;
constexpr int kRoundsOfLoop = 8;
constexpr int kRoundsOfThread = 32;

// C++ promises that a store is seen in the end, and that a weak CAS does not keep failing.
constexpr int kMaxStaleReads = 2;
constexpr int kMaxSpuriousFailures = 2;

constexpr std::uint64_t kEffortOfPlainLoop = 4096 * Scheduler::kEffortOfStep;
constexpr Bits kAnyStore = ~Bits{0};

}  // namespace

SubjectMachine::Sighting& SubjectMachine::approach(const Access& access) {
  Thread& me = own();
  Sighting& sighting = me.sightings[reinterpret_cast<std::uintptr_t>(access.code) * 0xD6E8FEB86659FD93U +
                                    reinterpret_cast<std::uintptr_t>(access.address)];
  if (sighting.total == 0) me.attempt.spins_left_at_news = me.attempt.spins_left;
  me.attempt.spins_left > 0 && sighting.total >= kRoundsOfSpin ? spend(kEffortOfStep) : step(access.code);
  me.effort_at_step = effort_;
  ending_.saw_access = true;
  return sighting;
}

Scheduler::View SubjectMachine::view_of(const Target& target, const Sighting& sighting,
                                        std::memory_order order, Bits wanted) {
  return sighting.stale < kMaxStaleReads ? memory_.view(task(), target.object, order, wanted)
                                         : MemoryModel::final_view(target.object);
}

// Ends an access, and lets the others go first if it is part of a loop that waits.
void SubjectMachine::complete(Sighting& sighting, const MemoryAccess& access, Word value, bool is_unusual) {
  const std::uint64_t values =
      static_cast<std::uint64_t>(value) + 3 * static_cast<std::uint64_t>(value >> 64);
  const bool is_same = std::exchange(sighting.values, values) == values;
  const bool nothing_changed = std::exchange(sighting.changes, running_->changes) == running_->changes;
  sighting.stale = is_unusual ? sighting.stale + 1 : 0;
  if (++sighting.total == 1) return;
  granule_of(access).watchers |= only(task());
  if (!is_same && value > kRoundsOfThread) effort_at_new_data_ = effort_;
  if (is_same && nothing_changed && !is_unusual && sighting.total >= kRoundsOfSpin)
    return wait_for_others(access, access.code);
  if (sighting.total <= (is_client() ? kRoundsOfLoop : kRoundsOfThread)) return;
  if (mix(sighting.total + running_->moment) % 2 == 0) return;
  if (!is_client() && own().attempt.spins_left == 0) begin_attempt();
  wait_for_others({}, access.code);
}

// libstdc++ 12 skips the futex call of notify_one if it counts no waiters, and has no fence before that
// count. The subject relies on what C++ promises of notify_one, so the count is read as if after a fence.
[[gnu::noinline]] bool SubjectMachine::is_waiter_count(const void* address) {
  const std::span<const std::byte> globals = subject.image->globals();
  if (reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(globals.data()) >=
      globals.size())
    return false;
  const auto [known, is_new] = waiter_counts_.try_emplace(address, false);
  if (Dl_info symbol{}; is_new && dladdr(address, &symbol) != 0 && symbol.dli_sname != nullptr)
    known->second = std::string_view(symbol.dli_sname).starts_with("_ZZNSt8__detail18__waiter_pool_base");
  return known->second;
}

[[gnu::flatten]] Word SubjectMachine::load(const Access& access, std::memory_order order) {
  Sighting& sighting = approach(access);
  if (order == std::memory_order_seq_cst && is_waiter_count(access.address)) memory_.barrier(task(), true);
  const MemoryAccess bytes = bytes_of(access);
  const Target target = target_of(bytes);
  const Reading reading = read(target, view_of(target, sighting, order, kAnyStore), order);
  complete(sighting, bytes, reading.value, reading.is_stale);
  return reading.value;
}

[[gnu::flatten]] void SubjectMachine::store(const Access& access, Word value, std::memory_order order) {
  Sighting& sighting = approach(access);
  const MemoryAccess bytes = bytes_of(access);
  write(target_of(bytes), value, order, false);
  complete(sighting, bytes, value, false);
}

void SubjectMachine::store_in_order(const Access& access, Word value) {
  Sighting& sighting = approach(access);
  const MemoryAccess bytes = bytes_of(access);
  write(target_of(bytes), value, std::memory_order_release, true);
  complete(sighting, bytes, value, false);
}

[[gnu::flatten]] Word SubjectMachine::modify(const Access& access, instrument::Operation operation,
                                             Word operand, std::memory_order order) {
  Sighting& sighting = approach(access);
  const MemoryAccess bytes = bytes_of(access);
  const Target target = target_of(bytes);
  const View view = view_of(target, sighting, order, target.object.stores.chain_ends());
  const Reading reading = read(target, view, Kind::modify, order, order, [&](Word old) {
    return result_of(operation, old, operand) & ~Word{0} >> (128 - 8 * access.size);
  });
  complete(sighting, bytes, reading.value, reading.is_stale);
  return reading.value;
}

// A failed CAS is only a load, and may read an older value like any other load.
[[gnu::flatten]] bool SubjectMachine::compare_exchange(const Access& access, Word& expected, Word desired,
                                                       std::memory_order success, std::memory_order failure,
                                                       bool weak) {
  Sighting& sighting = approach(access);
  const MemoryAccess bytes = bytes_of(access);
  const Target target = target_of(bytes);
  const ModificationOrder& stores = target.object.stores;
  View view = view_of(target, sighting, failure, kAnyStore);
  for (Bits taken = view.readable & ~stores.chain_ends(); taken != 0; taken &= taken - 1) {
    if (stores[std::countr_zero(taken)].value == expected) view.readable &= ~only(std::countr_zero(taken));
  }
  int& failures = own().attempt.spurious_failures;
  bool is_spurious = false;
  const Reading reading = read(target, view, Kind::failed_cas, failure, success, [&](Word seen) {
    is_spurious = seen == expected && weak && failures < kMaxSpuriousFailures && takes_unusual_course();
    return seen == expected && !is_spurious ? std::optional(desired) : std::nullopt;
  });
  failures += is_spurious ? 1 : 0;
  if (is_spurious && keeps_trace() && !mutes_repetition_) trace_->events.back().mark = Event::Mark::spurious;
  complete(sighting, bytes, reading.value, reading.is_stale || is_spurious);
  return std::exchange(expected, reading.value) == reading.value && !is_spurious;
}

// No fence is a point of choice: whatever it does to others, it does through the task's accesses.
void SubjectMachine::fence(std::memory_order order, CodeAddress code) {
  spend(kEffortOfStep);
  order_memory(order, code);
}

// One access to a large block is no sign that the task is stuck.
void SubjectMachine::spend_on_bytes(std::size_t size) {
  constexpr std::size_t kLargeBlock = 1 << 20;
  const std::uint64_t effort = kEffortOfPlainAccess * (1 + size / 64);
  if (size >= kLargeBlock) effort_limit_ += effort - kEffortOfPlainAccess * kLargeBlock / 64;
  spend(effort);
}

void SubjectMachine::touch(const Access& access, bool writes) {
  if ((writes || races_.ignores) && stack_owner(access.address) != task()) {
    if (writes) effort_at_new_data_ = effort_;
    if (races_.ignores) step(access.code);
  }
  ending_.saw_access = true;
  spend_on_bytes(access.size);
  // A loop may be waiting for plain data to change. Another task must get to write it, which shows the race.
  if (effort_ - own().effort_at_step > kEffortOfPlainLoop) [[unlikely]] {
    give_way();
    own().effort_at_step = effort_;
  }
  touch_plain(bytes_of(access), writes);
}

// To C++ this is a plain access, but older code waits on such words, so it is a step and may be a spin.
void SubjectMachine::touch_volatile(const Access& access, bool writes) {
  const MemoryAccess bytes = bytes_of(access);
  if (writes || access.size > sizeof(Word)) {
    step(access.code);
    ending_.saw_access = true;
    if (writes) effort_at_change_ = effort_at_new_data_ = effort_;
    return touch_plain(bytes, writes);
  }
  // The subject makes the access after this call, so a task that spins waits before it.
  Sighting& sighting = approach(access);
  complete(sighting, bytes, bytes.read(), false);
  running_->just_resumed = false;
  touch_plain(bytes, false);
}

void SubjectMachine::freed(const Access& block) {
  spend_on_bytes(block.size);
  free_memory(bytes_of(block));
}

void SubjectMachine::check_untouched(const MemoryAccess& access) {
  const instrument::Heap::Block* block = subject.image->heap().block_at(access.address);
  if (block != nullptr && !block->is_live) end_with_failure("use after free", access);
}

}  // namespace contend::checking
