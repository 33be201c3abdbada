// `merged`, with a fetch-and-add for the pin and for a shared content lock.
//
// Every lookup visits the root of its index, and under `merged` both of its CAS loops can fail. Here a visit
// is three atomic instructions that cannot:
//
//  1. Add a pin. If the header was locked, the pin counts as taken just after the unlock, as in xadd.cpp.
//  2. Add a sharer. If a writer holds the lock, release it again, and wait as before.
//  3. Subtract both.
//
// A reader that backs out may have made a writer's attempt fail, or kept a releaser from waking anybody. It
// therefore leaves through the ordinary release, which wakes the queue if it was the last. The price: a
// conditional exclusive lock can fail though nobody holds the lock, and raising a low usage count takes a CAS
// after the addition.
#include "merged.hpp"

namespace contend::ON_MACHINE {
namespace {

class AddingReaders final : public ContentLockInState {
 public:
  bool try_acquire(Backend& me, LockRef lock, Mode mode) const override {
    if (mode != Mode::shared) return ContentLockInState::try_acquire(me, lock, mode);
    if ((state_of(lock).word.fetch_add(MergedState::kOneSharer) & MergedState::kExclusive) == 0) return true;
    if (fault("BUF-15")) state_of(lock).word.fetch_sub(MergedState::kOneSharer);
    if (!fault("BUF-15")) release(me, lock, mode);
    return false;
  }
};

class MergedXadd final : public MergedPin<AddingReaders> {
 public:
  using MergedPin::MergedPin;

  BufferState pin(Backend& me, void* header) override {
    const BufferState state =
        MergedState::lower_half(state_of(header).word.fetch_add(BufferState::kOnePin) + BufferState::kOnePin);
    if (state.usage() == kMaxUsage && !state.has(BufferState::kLocked)) return state;
    return change_unlocked(me, header, [](BufferState old) { return old.used().unpinned(); });
  }
};

const Register<MergedXadd> kMergedXaddVariant(
    {.name = "merged-xadd", .summary = "merged; pins and takes shared locks by fetch-and-add"});

}  // namespace
}  // namespace contend::ON_MACHINE
