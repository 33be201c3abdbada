#include "engine/lwlock/wait_queue.hpp"

#include "engine/sleepers.hpp"

namespace contend::ON_MACHINE {

void WakeList::add(const Core& core, ProcNo waiter, Mode mode) {
  core.proc(waiter).queue_next.set(kNoProc);
  if (last_ == kNoProc) {
    first_ = waiter;
  } else {
    core.proc(last_).queue_next.set(waiter);
  }
  last_ = waiter;
  has_contender_ = has_contender_ || mode != Mode::until_free;
}

void WakeList::wake(Backend& me) const {
  for (ProcNo next = first_; next != kNoProc;) {
    const ProcNo waiter = next;
    Proc& proc = me.core.proc(waiter);
    if (fault("LW-4")) proc.queue_state.store(QueueState::idle, Order::relaxed);
    next = proc.queue_next.get();
    // A stray post can wake the waiter as soon as its flag is down, and it then reuses its links.
    machine::fence(Order::release);
    proc.queue_state.store(QueueState::idle, Order::relaxed);
    machine::semaphore_post(waiter);
  }
}

void WaitQueue::join(Backend& me, Mode mode) {
  expect(me.proc.queue_state.load(Order::relaxed) == QueueState::idle,
         "a backend joined a second LWLock queue");
  me.proc.queue_state.store(QueueState::queued, Order::relaxed);
  me.proc.wanted_mode.set(mode);
  const bool at_front = mode == Mode::until_free;
  const ProcNo previous = at_front ? kNoProc : tail_.get();
  const ProcNo next = at_front ? head_.get() : kNoProc;
  me.proc.queue_previous.set(previous);
  me.proc.queue_next.set(next);
  (previous == kNoProc ? head_ : me.core.proc(previous).queue_next).set(me.number);
  (next == kNoProc ? tail_ : me.core.proc(next).queue_previous).set(me.number);
}

void WaitQueue::leave(Backend& me) {
  unlink(me.core, me.proc);
  me.proc.queue_state.store(QueueState::idle, Order::relaxed);
}

bool WaitQueue::contains(const Backend& me) const {
  if (!me.core.config.linear_dequeue) return me.proc.queue_state.load(Order::relaxed) == QueueState::queued;
  ProcNo waiter = head_.get();
  while (waiter != kNoProc && waiter != me.number) waiter = me.core.proc(waiter).queue_next.get();
  return waiter == me.number;
}

void WaitQueue::unlink(const Core& core, Proc& proc) {
  const ProcNo previous = proc.queue_previous.get();
  const ProcNo next = proc.queue_next.get();
  (previous == kNoProc ? head_ : core.proc(previous).queue_next).set(next);
  (next == kNoProc ? tail_ : core.proc(next).queue_previous).set(previous);
}

void WaitQueue::pick(const Core& core, ProcNo waiter, Mode mode, WakeList& list) {
  Proc& proc = core.proc(waiter);
  unlink(core, proc);
  proc.queue_state.store(QueueState::picked, Order::relaxed);
  list.add(core, waiter, mode);
}

WakeList WaitQueue::take_watchers(const Core& core) {
  WakeList list;
  for (ProcNo head = 0;
       (head = head_.get()) != kNoProc && core.proc(head).wanted_mode.get() == Mode::until_free;) {
    pick(core, head, Mode::until_free, list);
  }
  return list;
}

WakeList WaitQueue::take_next(const Core& core, Readers readers) {
  WakeList list;
  bool has_share_exclusive = false;
  for (ProcNo next = head_.get(); next != kNoProc;) {
    const ProcNo waiter = next;
    const Mode mode = core.proc(waiter).wanted_mode.get();
    next = core.proc(waiter).queue_next.get();
    if (mode == Mode::share_exclusive && std::exchange(has_share_exclusive, true)) continue;
    const bool behind_readers = mode == Mode::exclusive && (list.has_contender() || readers == Readers::only);
    if (behind_readers && readers != Readers::up_to_next_writer) continue;
    if (!behind_readers) pick(core, waiter, mode, list);
    if (mode == Mode::exclusive) break;
  }
  return list;
}

void sleep_in_queue(Backend& me, LockRef lock, Site site) {
  ++me.counts[Count::lwlock_sleeps];
  const Awaiting awaiting(me, Wait::asleep, lock);
  sleep_until_lowered(me, me.proc.queue_state, site);
}

}  // namespace contend::ON_MACHINE
