#include "engine/slru/slru_cache.hpp"

#include "engine/audit.hpp"

namespace contend::ON_MACHINE {
namespace {

// The names under which one cache's memory and locks show in profiles and traces.
struct Names {
  const char* numbers;
  const char* states;
  const char* dirty;
  const char* ages;
  const char* control;
  const char* io_locks;
};

const Names& names_of(const SlruRequest& request) {
  static constexpr Names kStatus{"Xact.page_number",    "Xact.page_status", "Xact.page_dirty",
                                 "Xact.page_lru_count", "XactCtl",          "XactBuffer"};
  static constexpr Names kParents{"Subtrans.page_number",    "Subtrans.page_status", "Subtrans.page_dirty",
                                  "Subtrans.page_lru_count", "SubTransCtl",          "SubtransBuffer"};
  return request.log == SlruRequest::Log::status ? kStatus : kParents;
}

}  // namespace

SlruCache::SlruCache(const SlruRequest& request, const Layout& layout, XidRange past)
    : layout_(layout),
      variant_(request.core.make_variant<SlruVariant>(request)),
      numbers_(request.core.arena.array<PageNumber>(names_of(request).numbers, variant_->slots())),
      states_(request.core.arena.zeroed_array<PageState>(names_of(request).states, variant_->slots())),
      dirty_(request.core.arena.zeroed_array<PageDirty>(names_of(request).dirty, variant_->slots())),
      ages_(request.core.arena.zeroed_array<PageAge>(names_of(request).ages, variant_->slots())),
      newest_(request.core.arena.make<NewestPage>(names_of(request).control)),
      io_locks_(request.core, names_of(request).io_locks, variant_->slots()),
      pages_(request.core.arena.allocate(layout.name, variant_->slots(),
                                         round_up(layout.xids_per_page * layout.entry_bits, 32) / 8)),
      file_(request.core, layout.xids_per_page, pages_.stride(), layout.ended, page_of(past.next)) {
  warm(past);
}

void SlruCache::warm(XidRange past) {
  const std::uint32_t newest = page_of(past.next);
  const std::uint32_t last_page = page_of(Xid{~0U});
  newest_.page.store(newest, Order::relaxed);
  std::uint32_t slot = 0;
  for (auto pages = std::min(((newest - page_of(past.oldest)) & last_page) + 1, variant_->slots());
       pages > 0;) {
    const std::uint32_t page = (newest - --pages) & last_page;
    const SlruBank bank = variant_->bank_of(page);
    slot = choose_victim(bank);
    claim(bank, slot, page);
    machine::copy_to_shared(&pages_[slot], file_.ended_page());
  }
  machine::zero(bytes_in(slot));
  const std::uint32_t ended = 0x01010101U * std::to_integer<std::uint32_t>(layout_.ended) & entry_mask();
  for (std::uint32_t xid = newest * layout_.xids_per_page; xid != number_of(past.next); ++xid)
    set(Slot{slot}, Xid{xid}, ended);
  dirty_[slot].dirty.set(true);
}

SlruCache::Word& SlruCache::word_of(std::uint32_t slot, Xid xid) const {
  return reinterpret_cast<Word*>(
      &pages_[slot])[number_of(xid) % layout_.xids_per_page * layout_.entry_bits / 32];
}

std::uint32_t SlruCache::shift_of(Xid xid) const {
  return number_of(xid) % layout_.xids_per_page * layout_.entry_bits % 32;
}

void SlruCache::set(Slot slot, Xid xid, std::uint32_t entry) {
  Word& word = word_of(static_cast<std::uint32_t>(slot), xid);
  word.set((word.get() & ~(entry_mask() << shift_of(xid))) | entry << shift_of(xid));
}

// The search is linear. The page numbers cannot change under the bank's lock, so the scan can be reported to
// the machine afterwards, once its length is known.
std::optional<std::uint32_t> SlruCache::find(const SlruBank& bank, std::uint32_t page) const {
  std::uint32_t passed = 0;
  while (passed < bank.slots && numbers_[bank.first_slot + passed].page.scanned() != page) ++passed;
  machine::scan(&numbers_[bank.first_slot], std::min(passed + 1, bank.slots));
  return passed < bank.slots ? std::optional(bank.first_slot + passed) : std::nullopt;
}

// An empty slot, or else the valid one that was used longest ago, or else one with an I/O to wait for.
std::uint32_t SlruCache::choose_victim(const SlruBank& bank) const {
  machine::scan(&states_[bank.first_slot], bank.slots);
  machine::scan(&ages_[bank.first_slot], bank.slots);
  // Raising the counter makes the next touch of any slot count.
  const std::uint32_t now = bank.counter.age.load(Order::relaxed);
  bank.counter.age.store(now + 1, Order::relaxed);
  const std::uint32_t newest = newest_.page.load(Order::relaxed);
  std::uint32_t victim = bank.first_slot;
  std::pair<bool, std::int32_t> best{false, -1};
  for (std::uint32_t slot = bank.first_slot; slot < bank.first_slot + bank.slots; ++slot) {
    const State state = states_[slot].state.scanned();
    if (state == State::empty) return slot;
    if (numbers_[slot].page.scanned() == newest) continue;
    // A lost update of the counter can leave a slot's age ahead of it.
    const std::pair rank{state == State::valid,
                         std::max(0, static_cast<std::int32_t>(now - ages_[slot].age.scanned()))};
    if (rank <= best) continue;
    best = rank;
    victim = slot;
  }
  return victim;
}

void SlruCache::touch(const SlruBank& bank, std::uint32_t slot) {
  const std::uint32_t now = bank.counter.age.load(Order::relaxed);
  if (ages_[slot].age.load(Order::relaxed) == now) return;
  bank.counter.age.store(now + 1, Order::relaxed);
  ages_[slot].age.store(now + 1, Order::relaxed);
}

void SlruCache::claim(const SlruBank& bank, std::uint32_t slot, std::uint32_t page) {
  numbers_[slot].page.set(page);
  states_[slot].state.set(State::valid);
  touch(bank, slot);
}

void SlruCache::wait_for_io(Backend& me, const SlruBank& bank, std::uint32_t slot) {
  bank.lock.release(me, Mode::exclusive);
  { const HeldLock finished(me, io_locks_[slot], Mode::shared); }
  bank.lock.acquire(me, Mode::exclusive);
}

// Reads or writes the slot's page, as `io` says, without the bank's lock.
void SlruCache::transfer(Backend& me, const SlruBank& bank, std::uint32_t slot, State io) {
  const Scope scope(io == State::reading ? "SlruPhysicalReadPage" : "SlruPhysicalWritePage");
  const auto page = static_cast<std::uint32_t>(numbers_[slot].page.get());
  const std::uint32_t newest = newest_.page.load(Order::relaxed);
  states_[slot].state.set(io);
  dirty_[slot].dirty.set(false);
  const HeldLock in_progress(me, io_locks_[slot], Mode::exclusive);
  bank.lock.release(me, Mode::exclusive);
  // PostgreSQL opens and closes the file each time. The two together count as a second call.
  machine::work(2 * me.costs.file_call);
  if (io == State::reading) {
    machine::copy_to_shared(&pages_[slot], file_.read(page, newest));
  } else {
    machine::read_range(bytes_in(slot));
    file_.write(page, newest, bytes_in(slot));
  }
  bank.lock.acquire(me, Mode::exclusive);
  states_[slot].state.set(State::valid);
}

// Returns the slot that has the page, or else one that is clean and idle.
std::uint32_t SlruCache::find_or_vacate(Backend& me, const SlruBank& bank, std::uint32_t page) {
  for (;;) {
    if (const std::optional<std::uint32_t> slot = find(bank, page)) return *slot;
    const std::uint32_t victim = choose_victim(bank);
    const State state = states_[victim].state.get();
    if (state == State::reading || state == State::writing) {
      wait_for_io(me, bank, victim);
    } else if (dirty_[victim].dirty.get()) {
      // Another backend may load our page while the lock is free, so the search must start over.
      transfer(me, bank, victim, State::writing);
      if (fault("SLRU-5")) return victim;
    } else {
      return victim;
    }
  }
}

std::uint32_t SlruCache::bring_in(Backend& me, const SlruBank& bank, std::uint32_t page, Purpose purpose) {
  const Scope scope("SimpleLruReadPage");
  for (;;) {
    const std::uint32_t slot = find_or_vacate(me, bank, page);
    if (numbers_[slot].page.get() != page) {
      numbers_[slot].page.set(page);
      transfer(me, bank, slot, State::reading);
      ++me.counts[layout_.reads];
    } else if (const State state = states_[slot].state.get();
               state == State::reading || (state == State::writing && purpose == Purpose::update)) {
      wait_for_io(me, bank, slot);
      continue;
    } else {
      ++me.counts[layout_.hits];
    }
    touch(bank, slot);
    return slot;
  }
}

SlruCache::Slot SlruCache::open_for_update(Backend& me, LWLock held, std::uint32_t page) {
  const SlruBank bank = variant_->bank_of(page);
  expect(held == bank.lock, "an SLRU page was about to be changed under the lock of another bank");
  const std::uint32_t slot = bring_in(me, bank, page, Purpose::update);
  dirty_[slot].dirty.set(true);
  return Slot{slot};
}

std::uint32_t SlruCache::read(Backend& me, Xid xid) {
  const Scope scope("SimpleLruReadPage_ReadOnly");
  const SlruBank bank = variant_->bank_of(page_of(xid));
  const auto entry_in = [&](std::uint32_t slot) {
    return word_of(slot, xid).get() >> shift_of(xid) & entry_mask();
  };
  {
    const HeldLock held(me, bank.lock, Mode::shared);
    const std::optional<std::uint32_t> slot = find(bank, page_of(xid));
    if (slot && states_[*slot].state.get() != State::reading) {
      touch(bank, *slot);
      ++me.counts[layout_.hits];
      return entry_in(*slot);
    }
  }
  const HeldLock held(me, bank.lock, Mode::exclusive);
  return entry_in(bring_in(me, bank, page_of(xid), Purpose::read));
}

void SlruCache::extend(Backend& me, Xid xid) {
  if (number_of(xid) % layout_.xids_per_page != 0 && xid != Xid::first) return;
  const Scope scope("SimpleLruZeroPage");
  const SlruBank bank = variant_->bank_of(page_of(xid));
  HeldLock held(me, bank.lock, Mode::exclusive);
  const std::uint32_t slot = find_or_vacate(me, bank, page_of(xid));
  if (fault("SLRU-2")) held.release();
  claim(bank, slot, page_of(xid));
  dirty_[slot].dirty.set(true);
  machine::zero(bytes_in(slot));
  newest_.page.store(page_of(xid), Order::relaxed);
}

void SlruCache::audit(const Core& core) const {
  variant_->audit(core);
  io_locks_.audit(core);
  for (std::uint32_t slot = 0; slot < numbers_.size(); ++slot) {
    const State state = states_[slot].state.get();
    if (state == State::empty) continue;
    audit_that(state == State::valid, "slot {} of {} is left with an I/O in progress", slot, layout_.name);
    const auto page = static_cast<std::uint32_t>(numbers_[slot].page.get());
    audit_that(find(variant_->bank_of(page), page) == slot,
               "page {} of {} is in two slots, or outside its bank", page, layout_.name);
  }
}

}  // namespace contend::ON_MACHINE
