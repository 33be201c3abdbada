// `slots-atomic` without WALBufMappingLock: backends prepare different pages at the same time. Yura Sokolov
// wrote this for PostgreSQL 18, where it was committed twice in 2025 and reverted twice. See slotted.hpp.
//
// Every page below Claimed has a backend that prepares it, and every page below Ready is prepared. A backend
// that needs a page repeats these steps until that page is claimed, and then sleeps until it is ready:
//
//  1. Claim the next page by CAS.
//  2. Sleep until Ready has passed the old page of that WAL buffer.
//  3. Have the old page written.
//  4. Prepare the page.
//  5. Move Ready over it by CAS, and over the prepared pages that follow. If Ready is still behind, leave
//     that to the backend that is preparing an earlier page.
//
// In step 5 each backend publishes its page before its CAS and looks at the next page after it, so of two
// neighbours at least one moves Ready over the later page. Step 2 keeps a page in its buffer until that has
// happened. The price: a backend that loses its CPU between steps 1 and 5 stops all who need a later page.
//
// The final revert was not for a race: a backend asleep on a condition variable exits if the postmaster dies,
// even in a critical section. The engine has no such exit.
#include "engine/audit.hpp"
#include "engine/sleepers.hpp"
#include "slotted.hpp"

namespace contend::ON_MACHINE {
namespace {

struct Pages {
  Atomic<Lsn> claimed{"InitializeReserved"};
  Atomic<Lsn> ready{"InitializedUpTo"};

  // A condition variable, for changes of `ready`.
  SpinLock<"InitializedUpToCondVar"> mutex;
  Plain<ProcNo> first_sleeper{"wakeup", kNoProc};
};

class ParallelInit final : public SlottedWal<> {
 public:
  ParallelInit(Wal& wal, int slots)
      : SlottedWal(wal, slots, Progress::atomic),
        log_(wal),
        page_size_(wal.geometry.page_size()),
        pages_(wal.core.arena.make<Pages>("XLogCtl")) {
    pages_.claimed.store(wal.first_lsn(), Order::relaxed);
    pages_.ready.store(wal.first_lsn(), Order::relaxed);
  }

  void prepare_ahead(Backend& me) override {
    Lsn page = pages_.claimed.load(Order::relaxed);
    while (old_page_end(page) <= me.written) page = claim_and_prepare(me, page);
  }

  Lsn audit() const override {
    const Lsn claimed = pages_.claimed.load(Order::relaxed);
    const Lsn ready = pages_.ready.load(Order::relaxed);
    audit_that(claimed == ready, "WAL pages are claimed up to {}, but ready only up to {}",
               offset_of(claimed), offset_of(ready));
    return SlottedWal::audit();
  }

 private:
  void prepare_through(Backend& me, Lsn at) override {
    const Scope scope("AdvanceXLInsertBuffer");
    for (Lsn page = pages_.claimed.load(Order::relaxed); page <= at;) page = claim_and_prepare(me, page);
    await_ready(me, at + 1);
  }

  // The end of the page that comes before this one in its buffer, or 0.
  Lsn old_page_end(Lsn page) const {
    const std::uint64_t lap = (log_.core.config.wal.ring_pages - 1) * page_size_;
    return Lsn{offset_of(page) - std::min(offset_of(page), lap)};
  }

  // Does nothing if another backend claims the page first. Returns the first page that is not claimed.
  Lsn claim_and_prepare(Backend& me, Lsn page) {
    if (!pages_.claimed.compare_exchange(page, page + page_size_)) return page;
    const Lsn old_end = old_page_end(page);
    if (!fault("WAL-9")) await_ready(me, old_end);
    if (!log_.check_written(me, old_end)) {
      wait_for_insertions(me, old_end);
      log_.write(me, old_end);
    }
    log_.ring.invalidate(page);
    log_.ring.prepare(page);
    advance_ready(me, page);
    return pages_.claimed.load(Order::relaxed);
  }

  // A CAS is a full fence, so it also passes on what the preparer of a following page has written.
  void advance_ready(Backend& me, Lsn page) {
    while (pages_.ready.compare_exchange(page, page + page_size_)) {
      page = page + page_size_;
      if (!log_.ring.holds(page)) return broadcast(me);
    }
  }

  void await_ready(Backend& me, Lsn upto) {
    while (pages_.ready.load(Order::acquire) < upto) {
      {
        const SpinGuard guard(me, pages_.mutex);
        if (pages_.ready.load(Order::acquire) >= upto) return;
        prepare_to_sleep(me, pages_.first_sleeper.get());
        pages_.first_sleeper.set(me.number);
      }
      sleep_until_woken(me, Wait::asleep, {"WALBufferInit", &pages_.ready});
    }
  }

  void broadcast(Backend& me) {
    pages_.mutex.lock(me);
    const ProcNo sleepers = pages_.first_sleeper.get();
    pages_.first_sleeper.set(kNoProc);
    pages_.mutex.unlock();
    wake_sleepers(me, sleepers);
  }

  Wal& log_;
  std::uint64_t page_size_;
  Pages& pages_;
};

const Register<ParallelInit> kParallelInitVariant(
    {.name = "parallel-init",
     .summary = "slots-atomic, preparing pages without WALBufMappingLock (reverted from 18)",
     .default_parameter = 8});

}  // namespace
}  // namespace contend::ON_MACHINE
