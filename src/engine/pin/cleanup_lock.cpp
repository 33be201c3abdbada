// The cleanup lock, under which rows may be moved: the exclusive content lock and the only pin. Pruning
// merely tries for it. A vacuum waits:
//
//  1. Lock the content and then the header. With one pin, finish.
//  2. Record oneself as the waiter, and set PIN_COUNT_WAITER as the header is unlocked.
//  3. Count the pins again. With one pin, clear the flag and finish.
//  4. Release the content lock, sleep, and start over.
//
// An unpinner that sees the flag and leaves one pin clears the flag and wakes the waiter. Step 3 is for the
// variants that unpin a locked header: such an unpin can fall between the count and the flag, and then sees
// no flag. PostgreSQL lost this wake-up until commit 8d85cb889a.
#include "engine/pin/descriptors.hpp"
#include "engine/sleepers.hpp"

namespace contend::ON_MACHINE {

bool Descriptors::try_lock_for_cleanup(Backend& me, BufferId buffer) const {
  const Backend::Pin* held = me.pins.find(buffer);
  expect(held != nullptr, "a backend tried for the cleanup lock of a buffer that it had not pinned");
  if (held->count > 1 || !content_lock(buffer).try_acquire(me, Mode::exclusive)) return false;
  const BufferState state = lock_header(me, buffer);
  unlock_header(buffer, state);
  if (state.pins() > 1) content_lock(buffer).release(me, Mode::exclusive);
  return state.pins() == 1;
}

void Descriptors::lock_for_cleanup(Backend& me, BufferId buffer) const {
  const Scope scope("LockBufferForCleanup");
  const Backend::Pin* held = me.pins.find(buffer);
  expect(held != nullptr && held->count == 1,
         "a backend that waits for a cleanup lock must hold exactly one pin");
  for (;;) {
    content_lock(buffer).acquire(me, Mode::exclusive);
    const BufferState state = lock_header(me, buffer);
    if (state.pins() == 1) return unlock_header(buffer, state);
    expect(!state.has(BufferState::kPinCountWaiter), "two backends wait for the cleanup lock of one buffer");
    prepare_to_sleep(me, kNoProc);
    (*this)[buffer].cleanup_waiter.store(me.number, Order::relaxed);
    unlock_header(buffer, state.with(BufferState::kPinCountWaiter));
    if (!fault("BUF-8") && take_cleanup_waiter(me, buffer) == me.number) return wake_sleepers(me, me.number);
    content_lock(buffer).release(me, Mode::exclusive);
    sleep_until_woken(me, Wait::asleep, {"BufferPin", &(*this)[buffer]});
  }
}

// If there is a waiter and its pin is the only one, clears the flag and returns the waiter.
ProcNo Descriptors::take_cleanup_waiter(Backend& me, BufferId buffer) const {
  const BufferState state = lock_header(me, buffer);
  if (!state.has(BufferState::kPinCountWaiter) || state.pins() > 1) {
    unlock_header(buffer, state);
    return kNoProc;
  }
  const ProcNo waiter = (*this)[buffer].cleanup_waiter.load(Order::relaxed);
  (*this)[buffer].cleanup_waiter.store(kNoProc, Order::relaxed);
  unlock_header(buffer, state.without(BufferState::kPinCountWaiter));
  return waiter;
}

void Descriptors::wake_cleanup_waiter(Backend& me, BufferId buffer) const {
  if ((*this)[buffer].cleanup_waiter.load(Order::relaxed) != kNoProc)
    wake_sleepers(me, take_cleanup_waiter(me, buffer));
}

}  // namespace contend::ON_MACHINE
