// One lock is held from choosing a record's place until it is copied: PostgreSQL up to 9.3.
//
// Whatever lies below the insert position is complete, so a flusher has nobody to wait for. The price: one
// backend copies at a time, and at each page's end it zeroes the next, or even writes out an old one, with
// everybody else waiting.
#include "engine/wal/wal.hpp"

namespace contend::ON_MACHINE {
namespace {

class SingleLock final : public WalVariant {
 public:
  explicit SingleLock(Wal& wal)
      : wal_(wal),
        lock_(make_lwlock(wal.core, "WALInsert")),
        position_(wal.core.arena.make<InsertPosition>("XLogCtlInsert")) {
    position_.start_at(wal.geometry.first_position());
  }

  std::optional<Reservation> insert(Backend& me, const WalRecord& record) override {
    const HeldLock held(me, lock_, Mode::exclusive);
    if (wal_.needs_image(me, record)) return std::nullopt;
    const Reservation space = position_.reserve(record.header.space()).in(wal_.geometry);
    wal_.ring.copy(me, record, space, [&](Lsn at) { return cell_for(me, at); });
    return space;
  }

  std::optional<Reservation> switch_segment(Backend& me, const WalRecord& record) override {
    const HeldLock held(me, lock_, Mode::exclusive);
    const std::uint64_t rest = wal_.geometry.switch_size(position_.current());
    if (rest == 0) return std::nullopt;
    const Reservation space = position_.reserve(rest).in(wal_.geometry);
    wal_.ring.copy_switch(me, record, space, [&](Lsn at) { return cell_for(me, at); });
    return space;
  }

  void start_checkpoint(Backend& me) override {
    const HeldLock held(me, lock_, Mode::exclusive);
    wal_.set_redo(end());
  }

  // Returns the end of the log if the lock is free. Otherwise returns `upto`, which is already copied.
  Lsn wait_for_insertions(Backend& me, Lsn upto) override {
    if (!lock_.try_acquire(me, Mode::exclusive)) return upto;
    const Lsn copied = end();
    lock_.release(me, Mode::exclusive);
    return copied;
  }

  Lsn audit() const override {
    lock_.audit(wal_.core);
    return end();
  }

 private:
  Lsn end() const { return wal_.geometry.end_lsn(position_.current()); }

  std::byte* cell_for(Backend& me, Lsn at) {
    const Lsn page = wal_.geometry.page_start(at);
    if (wal_.geometry.before_header(at) == page) {
      const Scope scope("AdvanceXLInsertBuffer");
      const Lsn old_end = wal_.ring.occupant_end(page);
      if (!wal_.check_written(me, old_end)) wal_.write(me, old_end);
      wal_.ring.prepare(page);
    }
    return wal_.ring.cell(page);
  }

  Wal& wal_;
  LWLock lock_;
  InsertPosition& position_;
};

const Register<SingleLock> kSingleLockVariant(
    {.name = "single-lock", .summary = "one lock from reserving to the end of the copy (up to 9.3)"});

}  // namespace
}  // namespace contend::ON_MACHINE
