// Up to N slots, of which only as many are in use as contention asks for. slotted.hpp has the rest.
//
// Few slots make inserters sleep, and many make every flush visit them all. So:
//
//  1. An inserter that has had to sleep for its slot opens one more.
//  2. The WAL writer closes a quarter of them in each round that writes, if nobody has slept since the last.
//
// A flusher visits only the open slots, and the last. That is safe because a slot is closed only by someone
// who holds it, and an inserter checks that its slot is open after locking it. The price: a load of the count
// on either side of the lock.
#include "slotted.hpp"

namespace contend::ON_MACHINE {
namespace {

struct InUse {
  Atomic<std::uint32_t> slots{"slots_in_use", 1};
  alignas(kLineSize) Atomic<bool> slept{"slept"};
};

class Adaptive final : public SlottedWal<> {
 public:
  Adaptive(Wal& wal, int max_slots)
      : SlottedWal(wal, max_slots, Progress::atomic),
        max_(max_slots),
        in_use_(wal.core.arena.make<InUse>("XLogCtlSlots")),
        moves_(wal.core) {}

  void prepare_ahead(Backend& me) override {
    if (!in_use_.slept.exchange(false)) {
      for (std::size_t left = (slots_to_visit() + 3) / 4; left > 0; --left) close_last_slot(me);
    }
    SlottedWal::prepare_ahead(me);
  }

 private:
  std::size_t acquire_slot(Backend& me) override {
    for (;;) {
      std::uint32_t open = in_use_.slots.load(Order::relaxed);
      const std::size_t slot = (me.number + moves_[me]) % open;
      if (slot_lock(slot).acquire(me, Mode::exclusive)) {
        ++moves_[me];
        if (!in_use_.slept.load(Order::relaxed)) in_use_.slept.store(true, Order::relaxed);
        if (open < max_) in_use_.slots.compare_exchange(open, open + 1);
      }
      if (slot < slots_to_visit()) return slot;
      slot_lock(slot).release(me, Mode::exclusive);
    }
  }

  // Acquiring, so that a flusher which skips a closed slot sees what was last copied in it. That matters only
  // if a slot is used and closed after the flusher's last lock, which no scenario brings about.
  std::size_t slots_to_visit() const override { return in_use_.slots.load(Order::acquire); }

  void close_last_slot(Backend& me) {
    std::uint32_t open = in_use_.slots.load(Order::relaxed);
    const LWLock last = slot_lock(open - 1);
    if (open == 1 || !last.try_acquire(me, Mode::exclusive)) return;
    in_use_.slots.compare_exchange(open, open - 1);
    last.release(me, Mode::exclusive);
  }

  std::uint32_t max_;
  InUse& in_use_;
  PerBackend<std::size_t> moves_;
};

const Register<Adaptive> kAdaptiveVariant(
    {.name = "adaptive",
     .summary = "slots-atomic, with as many of N slots open as contention asks for",
     .default_parameter = 64});

}  // namespace
}  // namespace contend::ON_MACHINE
