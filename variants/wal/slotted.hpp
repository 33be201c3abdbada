// Reserving space briefly and then copying in parallel: the design of PostgreSQL 9.4.
//
//  1. Lock one of N slots.
//  2. Reserve the space. This is all that inserters do one after another.
//  3. Copy the record, and release the slot.
//
// Records are finished out of order, so the log may have holes below the reserved end. The slots exist so
// that a flusher can find them: whoever has reserved and not finished holds a slot, which is why step 1 comes
// first. A holder that may have to wait for a page first advertises how far it has got, or the flusher that
// could free the page would wait for it in turn. The price: each flush visits every slot.
#pragma once

#include "engine/wal/wal.hpp"

namespace contend::ON_MACHINE {

// The reserved end under a spinlock. A variant may bring another `Reserver` with these methods.
class SpinlockedReserver {
 public:
  SpinlockedReserver(Wal& wal, std::size_t /*slots*/)
      : shared_(wal.core.arena.make<Shared>("XLogCtlInsert")) {
    shared_.position.start_at(wal.geometry.first_position());
  }

  InsertPosition::Span reserve(Backend& me, std::uint64_t size) {
    const SpinGuard guard(me, shared_.lock);
    return shared_.position.reserve(size);
  }

  std::uint64_t current(Backend& me) const {
    const SpinGuard guard(me, shared_.lock);
    return shared_.position.current();
  }

 private:
  struct Shared {
    SpinLock<"insertpos_lck"> lock;
    InsertPosition position;
  };

  Shared& shared_;
};

// `atomic` is the whole change of PostgreSQL 17, which slots_atomic.cpp describes.
enum class Progress { under_queue_lock, atomic };

template <class Reserver = SpinlockedReserver>
class SlottedWal : public WalVariant {
 public:
  SlottedWal(Wal& wal, int slots, Progress progress)
      : wal_(wal),
        progress_(progress),
        slots_(wal.core, "WALInsert", slots),
        reserver_(wal, slots),
        mapping_lock_(make_lwlock(wal.core, "WALBufMapping")),
        prepared_(wal.core.arena.make<Prepared>("XLogCtl")),
        finished_(wal.core.arena.make<Finished>("XLogCtl").mark),
        own_(wal.core) {
    prepared_.end.set(wal.first_lsn());
  }

  std::optional<Reservation> insert(Backend& me, const WalRecord& record) override {
    std::optional<InsertPosition::Span> early;
    if (fault("WAL-6") && !record.unimaged_page) early = reserver_.reserve(me, record.header.space());
    const std::size_t slot = acquire_slot(me);
    std::optional<Reservation> space;
    if (!wal_.needs_image(me, record)) {
      space = (early ? *early : reserver_.reserve(me, record.header.space())).in(wal_.geometry);
      wal_.ring.copy(me, record, *space, [&](Lsn at) { return cell_for(me, slot, at); });
    }
    release_slot(me, slot);
    return space;
  }

  std::optional<Reservation> switch_segment(Backend& me, const WalRecord& record) final {
    std::optional<Reservation> space;
    with_all_slots(me, [&](std::size_t slot) {
      const std::uint64_t rest = wal_.geometry.switch_size(reserver_.current(me));
      if (rest == 0) return;
      space = reserver_.reserve(me, rest).in(wal_.geometry);
      if (fault("WAL-1")) prepare_through(me, Lsn{offset_of(space->end) - 1});
      wal_.ring.copy_switch(me, record, *space, [&](Lsn at) { return cell_for(me, slot, at); });
    });
    return space;
  }

  void start_checkpoint(Backend& me) final {
    with_all_slots(me, [&](std::size_t /*slot*/) { wal_.set_redo(reserved_end(me)); });
  }

  Lsn wait_for_insertions(Backend& me, Lsn upto) final {
    const Scope scope("WaitXLogInsertionsToFinish");
    if (progress_ == Progress::atomic) {
      machine::fence(Order::full);
      const Lsn mark = finished_.load(Order::acquire);
      if (upto <= mark) return mark;
    }
    Lsn finished = reserved_end(me);
    upto = std::min(upto, finished);
    const std::size_t visits = std::min(slots_to_visit() + 1, slots_.size());
    for (std::size_t visit = 1; visit <= visits; ++visit) {
      // The last slot is always visited, since whoever holds them all advertises through it.
      const std::size_t slot = (visit == visits ? slots_.size() : visit) - 1;
      if (fault("WAL-7") && slots_[slot].inserting_at.load(Order::acquire) == 0) continue;
      std::optional<std::uint64_t> seen = 0;
      while (seen && Lsn{*seen} < upto) seen = slots_.lock(slot).wait_for_variable(me, variable(slot), *seen);
      if (seen) finished = std::min(finished, Lsn{*seen});
    }
    return progress_ == Progress::atomic ? raise_finished_mark(finished) : finished;
  }

  bool has_atomic_positions() const final { return progress_ == Progress::atomic; }

  void prepare_ahead(Backend& me) override {
    const HeldLock mapping(me, mapping_lock_, Mode::exclusive);
    while (wal_.ring.occupant_end(prepared_.end.get()) <= me.written) prepare_next();
  }

  Lsn audit() const override {
    slots_.audit(wal_.core);
    mapping_lock_.audit(wal_.core);
    return reserved_end(wal_.core.startup());
  }

 protected:
  // Returns the slot that it has locked. A backend keeps to one slot until it has had to sleep for it.
  virtual std::size_t acquire_slot(Backend& me) {
    std::size_t& moves = own_[me].moves;
    const std::size_t slot = (me.number + moves) % slots_.size();
    if (slot_lock(slot).acquire(me, Mode::exclusive)) ++moves;
    return slot;
  }

  // Returns how many slots a flusher visits, counting from the first. It is called after the reserved end was
  // read, and every inserter below that end must hold one of these slots.
  virtual std::size_t slots_to_visit() const { return slots_.size(); }

  LWLock slot_lock(std::size_t slot) const { return slots_.lock(slot); }

  // Returns once the page of `at` is in the WAL buffers. The caller holds a slot, and has advertised `at`.
  virtual void prepare_through(Backend& me, Lsn at) {
    const Scope scope("AdvanceXLInsertBuffer");
    HeldLock mapping(me, mapping_lock_, Mode::exclusive);
    while (prepared_.end.get() <= at) {
      const Lsn old_end = wal_.ring.occupant_end(prepared_.end.get());
      if (wal_.check_written(me, old_end)) {
        prepare_next();
        continue;
      }
      // Those whom we are about to wait for may need the mapping lock to finish.
      mapping.release();
      wait_for_insertions(me, old_end);
      wal_.write(me, old_end);
      mapping.switch_to(mapping_lock_);
    }
  }

  // Prepares the pages up to `at` as far as that takes no waiting.
  void try_to_prepare_through(Backend& me, Lsn at) {
    if (!mapping_lock_.try_acquire(me, Mode::exclusive)) return;
    const Scope scope("AdvanceXLInsertBuffer");
    while (prepared_.end.get() <= at &&
           (wal_.check_written(me, wal_.ring.occupant_end(prepared_.end.get())) || fault("WAL-11")))
      prepare_next();
    mapping_lock_.release(me, Mode::exclusive);
  }

 private:
  struct Slot {
    Atomic<std::uint64_t> inserting_at{"insertingAt"};  // the holder has nothing left to write below this
  };

  struct Prepared {
    Plain<Lsn> end{"InitializedUpTo"};
  };

  struct Finished {
    Atomic<Lsn> mark{"logInsertResult"};  // every record below it is fully copied
  };

  struct Own {
    std::size_t moves = 0;
    Lsn last_page{};
    std::byte* last_cell = nullptr;
  };

  LockVariable variable(std::size_t slot) const {
    return {slots_[slot].inserting_at, progress_ == Progress::under_queue_lock};
  }
  void release_slot(Backend& me, std::size_t slot) {
    slots_.lock(slot).release_and_clear(me, variable(slot));
  }
  void advertise(Backend& me, std::size_t slot, Lsn at) {
    slots_.lock(slot).update_variable(me, variable(slot), offset_of(at));
  }
  Lsn reserved_end(Backend& me) const { return wal_.geometry.end_lsn(reserver_.current(me)); }

  // Returns the mark, which another flusher may have raised further.
  Lsn raise_finished_mark(Lsn finished) {
    Lsn mark = finished_.load(Order::acquire);
    while (mark < finished && !finished_.compare_exchange(mark, finished)) {
    }
    return std::max(mark, finished);
  }

  // Flushers are told not to wait for any slot but the last, through which `action` advertises.
  template <class Action>
  void with_all_slots(Backend& me, Action action) {
    const std::size_t last = slots_.size() - 1;
    for (std::size_t slot = 0; slot <= last; ++slot) {
      slots_.lock(slot).acquire(me, Mode::exclusive);
      if (slot < last) advertise(me, slot, Lsn{~std::uint64_t{0}});
    }
    action(last);
    for (std::size_t slot = 0; slot <= last; ++slot) release_slot(me, slot);
  }

  std::byte* cell_for(Backend& me, std::size_t slot, Lsn at) {
    Own& own = own_[me];
    const Lsn page = wal_.geometry.page_start(at);
    if (page == own.last_page) return own.last_cell;
    if (wal_.ring.holds(page)) {
      if (!fault("WAL-5")) machine::fence(Order::full);  // or our copy could overtake the zeroing of the cell
    } else {
      // The advertised position must not be past the page's header, which may not exist yet. Nor may it be
      // further back than that requires, because a flusher may already have reached `at`.
      if (!fault("WAL-2")) advertise(me, slot, fault("WAL-4") ? page : wal_.geometry.before_header(at));
      prepare_through(me, at);
    }
    own.last_page = page;
    return own.last_cell = wal_.ring.cell(page);
  }

  void prepare_next() {
    const Lsn page = prepared_.end.get();
    wal_.ring.prepare(page);
    prepared_.end.set(page + wal_.geometry.page_size());
  }

  Wal& wal_;
  Progress progress_;
  LockedRecords<Slot> slots_;
  Reserver reserver_;
  LWLock mapping_lock_;
  Prepared& prepared_;
  Atomic<Lsn>& finished_;
  PerBackend<Own> own_;
};

}  // namespace contend::ON_MACHINE
