// Passes the running task's accesses to the memory model, the race detector and the trace.
#include "machine/checking/scheduler.hpp"

namespace contend::checking {
namespace {

constexpr std::array kOrderNames{"relaxed", "consume", "acquire", "release", "acq_rel", "seq_cst"};

std::size_t room_in_granule(std::uintptr_t address) { return Granule::kSize - address % Granule::kSize; }

}  // namespace

[[gnu::flatten]] Scheduler::Target Scheduler::target_of(const MemoryAccess& access) {
  Granule& granule = granule_of(access);
  if (!is_typed_ && granule.plain == nullptr && granule.atomic == nullptr) check_untouched(access);
  const Word newest = access.read();
  return {access, granule, memory_.object_at(granule.objects, access, newest), newest};
}

int Scheduler::choose_age(Bits readable) { return ask(Choice::Kind::how_old, {0, readable, only(0)}); }

[[gnu::flatten]] Scheduler::Reading Scheduler::read(const Target& target, View view,
                                                    std::memory_order order) {
  return read(target, view, Kind::load, order, order, [](Word /*value*/) { return std::optional<Word>(); });
}

[[gnu::flatten]] void Scheduler::write(const Target& target, Word value, std::memory_order order,
                                       bool comes_last) {
  target.access.write(value);
  memory_.store(running_->id, target.object, value, order, comes_last);
  conclude(target, Kind::store, order, target.newest, value, Event::Mark::none);
}

[[gnu::flatten]] void Scheduler::conclude(const Target& target, Kind kind, std::memory_order order, Word seen,
                                          Word stored, Event::Mark mark) {
  const MemoryAccess& access = target.access;
  const bool writes = kind == Kind::store || kind == Kind::modify;
  const MemoryAccess part{access.address, std::min(access.size, room_in_granule(access.begin()))};
  const bool is_ordered =
      is_typed_ || races_.access(target.granule, part, {access.code, running_->id, writes, true});
  mutes_repetition_ &= is_ordered;
  if (Event* event = keeps_trace() ? record(kind, access, kOrderNames[static_cast<int>(order)]) : nullptr)
    std::tie(event->mark, event->newest, event->seen, event->stored) =
        std::tie(mark, target.newest, seen, stored);
  if (!is_ordered) end_run({Verdict::race});
  if (stored == seen && mark == Event::Mark::none) return;
  ++running_->changes;
  if (access.read() != target.newest) notify_watchers(target.granule);
}

void Scheduler::notify_watchers(Granule& granule) {
  effort_at_change_ = effort_;
  const Bits watchers = std::exchange(granule.watchers, 0);
  for (Bits left = watchers; left != 0; left &= left - 1) ++tasks_[std::countr_zero(left)].changes;
  ready_ |= watchers & spinning_;
  spinning_ &= ~watchers;
}

void Scheduler::order_memory(std::memory_order order, const void* code) {
  memory_.fence(running_->id, order);
  record(Kind::fence, {.code = code}, kOrderNames[static_cast<int>(order)]);
}

// A frame that held an object may be in use for something else by now, so stacks are left alone.
[[gnu::noinline]] void Scheduler::settle(AtomicObject& object, const void* code) {
  if (object.bytes.size == 0 || object.stores.is_decided()) return;
  const View view = MemoryModel::final_view(object);
  const MemoryAccess access{object.bytes.address, object.bytes.size, code};
  if (view.readable == 1 || stack_owner(access.address) || access.read() != object.stores[0].value) return;
  const int age = choose_age(view.readable);
  if (age == 0 || !memory_.admit(running_->id, object, view, age, std::memory_order_relaxed, false)) {
    object.stores.constrain(0, view.seen);
    return;
  }
  if (Event* event = record(Kind::other, access, "leaves")) {
    event->mark = Event::Mark::reordered;
    event->newest = access.read();
    event->seen = object.stores[0].value;
  }
  access.write(object.stores[0].value);
  memory_.note_reordering(running_->id);
}

template <class Visit>
void Scheduler::each_part(const MemoryAccess& access, Visit visit) {
  for (std::size_t done = 0; done < access.size;) {
    const std::size_t size = std::min(access.size - done, room_in_granule(access.begin() + done));
    visit(MemoryAccess{static_cast<std::byte*>(access.address) + done, size, access.code});
    done += size;
  }
}

[[gnu::flatten]] void Scheduler::touch_plain(const MemoryAccess& access, bool writes) {
  running_->code = access.code;
  memory_.note_plain_access(running_->id);
  each_part(access, [&](const MemoryAccess& part) {
    Granule& granule = granules_[part.begin() / Granule::kSize];
    if (granule.plain == nullptr && granule.atomic == nullptr) check_untouched(part);
    if (!races_.access(granule, part, {access.code, running_->id, writes, false}))
      end_with_race(access, writes);
    if (writes && granule.watchers != 0) notify_watchers(granule);
    if (writes && granule.objects != nullptr) memory_.forget(granule.objects, part);
    for (AtomicObject* object = granule.objects; object != nullptr; object = object->next) {
      if (object->bytes.overlaps(part)) settle(*object, access.code);
    }
  });
  record(writes ? Kind::write : Kind::read, access);
}

[[gnu::flatten]] void Scheduler::touch_datum(const MemoryAccess& access, bool writes) {
  running_->code = access.code;
  if (!races_.access(granule_of(access), access, {access.code, running_->id, writes, false}))
    end_with_race(access, writes);
  record(writes ? Kind::write : Kind::read, access);
}

[[gnu::noinline]] void Scheduler::end_with_race(const MemoryAccess& access, bool writes) {
  mutes_repetition_ = false;
  record(writes ? Kind::write : Kind::read, access);
  end_run({Verdict::race});
}

void Scheduler::free_memory(const MemoryAccess& block) {
  record(Kind::free, block, "frees");
  each_part(block, [&](const MemoryAccess& part) {
    Granule* granule = granules_.find(part.begin() / Granule::kSize);
    if (granule == nullptr) return;
    if (!races_.free(*granule, part, {block.code, running_->id, true, false})) end_run({Verdict::race});
    memory_.forget(granule->objects, part);
  });
}

}  // namespace contend::checking
