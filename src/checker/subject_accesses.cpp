// Passes a subject's memory accesses to the memory model, the race detector and the trace.
#include <dlfcn.h>

#include <bit>
#include <string_view>

#include "checker/subject_machine.hpp"

namespace contend::checking {
namespace {

// The third identical access counts as a spin. A loop whose values keep changing is recognized only by
// its number of iterations.
constexpr int kRepeatsOfSpin = 2;
constexpr int kRoundsOfLoop = 16;

// C++ promises that a store is seen in the end, and that a weak CAS does not keep failing.
constexpr int kMaxStaleAccesses = 2;
constexpr int kMaxSpuriousFailures = 2;

constexpr std::uint64_t kStepsOfPlainLoop = 4096;

}  // namespace

SubjectMachine::Sighting& SubjectMachine::approach(const Access& access) {
  Task& me = *running_;
  Sighting& sighting = me.sightings[mix(reinterpret_cast<std::uintptr_t>(access.code)) +
                                    reinterpret_cast<std::uintptr_t>(access.address)];
  if (sighting.total == 0) me.attempt.spins_left_at_news = me.attempt.spins_left;
  if (me.attempt.spins_left > 0 && sighting.total > kRepeatsOfSpin) {
    spend(kEffortOfStep);
    me.effort_at_step = effort_;
  } else {
    step(access.code);
  }
  check_live(access);
  return sighting;
}

SubjectMachine::Object& SubjectMachine::object_of(const Access& access, Word newest) {
  return memory_.object_at(access.address, access.size, newest);
}

int SubjectMachine::choose_age(const Sighting& sighting, Bits ages) {
  if (ages == only(0) || sighting.stale >= kMaxStaleAccesses || sighting.total > kRoundsOfLoop) return 0;
  ++running_->moment;
  return ask(Choice::Kind::how_old, {0, ages, only(0)});
}

// Ends an atomic access, and lets the others go first if it is part of a loop that waits.
void SubjectMachine::complete(Sighting& sighting, const SubjectEvent& event) {
  Task& me = *running_;
  const Access& access = event.access;
  const bool writes = event.kind == Kind::store || event.kind == Kind::modify;
  check_race(event, races_.access({me.id, writes, true, access.code}, access.address, access.size));
  memory_.advance(me.id);

  const bool is_same =
      sighting.total++ > 0 && sighting.before == event.before && sighting.after == event.after;
  const bool is_unusual = event.is_stale || event.is_spurious;
  sighting.repeats = is_same && sighting.changes == me.changes && !is_unusual ? sighting.repeats + 1 : 0;
  sighting.before = event.before;
  sighting.after = event.after;
  sighting.changes = me.changes;
  sighting.stale += event.is_stale ? 1 : 0;
  if (sighting.total == 2) watchers_[reinterpret_cast<std::uintptr_t>(access.address) / 8] |= only(me.id);

  const bool changes = writes && !event.is_stale && event.after != event.before;
  if (changes || sighting.repeats <= kRepeatsOfSpin) record(event);
  if (changes) changed(access.address);
  if (sighting.repeats > 0 && sighting.total > kRepeatsOfSpin) {
    wait_for_others(Kind::spin, access);
  } else if (sighting.total > kRoundsOfLoop && mix(sighting.total + me.moment) % 2 == 0) {
    wait_for_others(Kind::yield, access);
  }
}

// libstdc++ 12 skips the futex call of notify_one if it counts no waiters, and has no fence before that
// count. The subject relies on what C++ promises of notify_one, so the count is read as if after a fence.
bool SubjectMachine::is_waiter_count(const void* address) {
  const std::span<const std::byte> globals = image_.globals();
  if (reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(globals.data()) >=
      globals.size())
    return false;
  const auto [known, is_new] = waiter_counts_.try_emplace(address, false);
  if (Dl_info symbol{}; is_new && dladdr(address, &symbol) != 0 && symbol.dli_sname != nullptr)
    known->second = std::string_view(symbol.dli_sname).starts_with("_ZZNSt8__detail18__waiter_pool_base");
  return known->second;
}

SubjectMachine::Word SubjectMachine::load(const Access& access, std::memory_order order) {
  Sighting& sighting = approach(access);
  const Word newest = access.read();
  if (order == std::memory_order_seq_cst && is_waiter_count(access.address)) memory_.kernel_barrier(task());
  Object& object = object_of(access, newest);
  const int age = choose_age(sighting, memory_.readable_ages(task(), object, order));
  const Word value = object.aged(age).value;
  memory_.load(task(), object, order, age);
  complete(sighting, {Kind::load, access, newest, value, order, age > 0});
  return value;
}

void SubjectMachine::store(const Access& access, Word value, std::memory_order order) {
  Sighting& sighting = approach(access);
  const Word newest = access.read();
  Object& object = object_of(access, newest);
  const int age = choose_age(sighting, memory_.writable_ages(task(), object, order));
  if (age == 0) access.write(value);
  memory_.store(task(), object, age == 0 ? access.read() : value, order, age);
  complete(sighting, {Kind::store, access, newest, value, order, age > 0});
}

SubjectMachine::Word SubjectMachine::modify(const Access& access, instrument::Operation operation,
                                            Word operand, std::memory_order order) {
  Sighting& sighting = approach(access);
  const Word old = access.read();
  access.write(result_of(operation, old, operand));
  const Word value = access.read();  // cut to its size
  memory_.modify(task(), object_of(access, old), value, order);
  complete(sighting, {Kind::modify, access, old, value, order});
  return old;
}

// A failed CAS is only a load, and may read an older value like any other load.
bool SubjectMachine::compare_exchange(const Access& access, Word& expected, Word desired,
                                      std::memory_order success, std::memory_order failure, bool weak) {
  Sighting& sighting = approach(access);
  const Word newest = access.read();
  Object& object = object_of(access, newest);
  Bits ages = memory_.readable_ages(task(), object, failure);
  for (int age = 1; only(age) <= ages; ++age) {
    if (object.aged(age).value == expected) ages &= ~only(age);
  }
  const int age = choose_age(sighting, ages);
  const Word seen = object.aged(age).value;
  int& failures = running_->attempt.spurious_failures;
  const bool is_spurious =
      seen == expected && weak && failures < kMaxSpuriousFailures && takes_unusual_course();
  failures += is_spurious ? 1 : 0;
  if (seen == expected && !is_spurious) {
    access.write(desired);
    memory_.modify(task(), object, desired, success);
    complete(sighting, {Kind::modify, access, newest, desired, success});
    return true;
  }
  expected = seen;
  memory_.load(task(), object, failure, age);
  complete(sighting, {Kind::failed_cas, access, newest, seen, failure, age > 0, is_spurious});
  return false;
}

// Only the order of seq_cst fences matters to others.
void SubjectMachine::fence(std::memory_order order, CodeAddress code) {
  const bool spins_on = running_->attempt.spins_left > 0;
  order == std::memory_order_seq_cst && !spins_on ? step(code) : spend(kEffortOfStep);
  memory_.fence(task(), order);
  memory_.advance(task());
  if (!spins_on) record({.kind = Kind::fence, .access = {.code = code}, .order = order});
}

void SubjectMachine::touch(const Access& access, bool writes) {
  Task& me = *running_;
  me.code = access.code;
  spend(kEffortOfPlainAccess * (1 + access.size / 64));
  // A loop may be waiting for plain data to change. Yield, so that another task can write it
  // and expose the race.
  if (effort_ - me.effort_at_step > kStepsOfPlainLoop * kEffortOfStep) {
    wait_for_others(Kind::yield, access);
    me.effort_at_step = effort_;
  }
  const SubjectEvent event{writes ? Kind::write : Kind::read, access};
  check_live(access);
  check_race(event, races_.access({me.id, writes, false, access.code}, access.address, access.size));
  if (writes) memory_.forget(access.address, access.size);
  if (writes || me.attempt.spins_left == 0) record(event);
}

// The block has no access history to clear, because `freed` has removed it.
void SubjectMachine::allocated(const Access& block) { record({Kind::allocate, block}); }

void SubjectMachine::freed(const Access& block) {
  spend(kEffortOfPlainAccess * (1 + block.size / 64));
  check_race({Kind::free, block}, races_.free({task(), true, false, block.code}, block.address, block.size));
  memory_.forget(block.address, block.size);
  record({Kind::free, block});
}

void SubjectMachine::check_live(const Access& access) {
  const instrument::Heap::Block* block = image_.heap().block_at(access.address);
  if (block == nullptr || block->is_live) [[likely]]
    return;
  record({Kind::failure, access});
  end_run({Verdict::invariant, "use after free"});
}

void SubjectMachine::check_race(const SubjectEvent& event, const std::optional<RaceDetector::Race>& race) {
  if (!race) [[likely]]
    return;
  ending_.race = race;
  record(event);
  end_run({.verdict = Verdict::race, .rival = race->earlier.task});
}

}  // namespace contend::checking
