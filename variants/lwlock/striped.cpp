// `cas`, except that ProcArrayLock is N locks on separate cache lines. It follows the proposal that engineers
// at Intel made in 2025.
//
// A reader takes the stripe of its own number. A writer takes all of them, so it excludes every reader, and
// in ascending order, so writers cannot deadlock. Each cache line then has an N-th of the readers. The price,
// which A. Freund raised against the proposal: every commit takes N locks, and holds the first while it waits
// for the readers of the others.
#include "one_word.hpp"

namespace contend::ON_MACHINE {
namespace {

constexpr std::size_t kStride = 2 * kLineSize;

// The lock's address is that of its first stripe. The caller's handle does the bookkeeping for one stripe,
// and a writer's other stripes have handles of their own.
class Stripes final : public CustomLockProtocol {
 public:
  Stripes(LWLockVariant& ordinary, int stripes) : count(stripes), ordinary_(ordinary) {}

  bool acquire(Backend& me, LockRef lock, Mode mode) const override {
    bool slept = ordinary_.acquire(me, first_needed(me, lock, mode), mode);
    for (int i = 1; i < needed(mode); ++i) slept = handle(lock, i).acquire(me, mode) || slept;
    return slept;
  }

  bool try_acquire(Backend& me, LockRef lock, Mode mode) const override {
    if (!ordinary_.try_acquire(me, first_needed(me, lock, mode), mode)) return false;
    int held = 1;
    while (held < needed(mode) && handle(lock, held).try_acquire(me, mode)) ++held;
    if (held < needed(mode) && !fault("LW-10")) release_stripes(me, lock, mode, held);
    return held == needed(mode);
  }

  void release(Backend& me, LockRef lock, Mode mode) const override {
    release_stripes(me, lock, mode, needed(mode));
  }

  bool is_at_rest(LockRef lock) const override {
    bool at_rest = true;
    for (int i = 0; i < count; ++i) at_rest = at_rest && ordinary_.is_at_rest({lock.name, stripe(lock, i)});
    return at_rest;
  }

  const int count;

 private:
  static void* stripe(LockRef lock, int index) {
    return static_cast<std::byte*>(const_cast<void*>(lock.address)) + index * kStride;
  }

  static LWLock handle(LockRef lock, int index) { return {lock.name, stripe(lock, index)}; }
  int needed(Mode mode) const { return mode == Mode::shared ? 1 : count; }

  LockRef first_needed(const Backend& me, LockRef lock, Mode mode) const {
    return {lock.name, stripe(lock, mode == Mode::shared ? me.number % count : 0)};
  }

  // The first stripe goes last, so that the next writer does not wake only to wait for the second.
  void release_stripes(Backend& me, LockRef lock, Mode mode, int held) const {
    while (--held > 0) handle(lock, held).release(me, mode);
    ordinary_.release(me, first_needed(me, lock, mode), mode);
  }

  LWLockVariant& ordinary_;
};

class Striped final : public OneWordLWLock<Striped> {
 public:
  Striped(Core& /*core*/, int stripes) : stripes_(*this, stripes) {}

  LWLock make_named(Core& core, const char* name) const override {
    if (std::string_view(name) != "ProcArray") return LWLockVariant::make_named(core, name);
    return {name, &core.arena.array<LockWord>(name, stripes_.count, kStride)[0], &stripes_};
  }

 private:
  Stripes stripes_;
};

const Register<Striped> kStripedVariant(
    {.name = "striped",
     .summary = "cas; ProcArrayLock is N locks, and a writer takes all (2025 proposal)",
     .default_parameter = 16});

}  // namespace
}  // namespace contend::ON_MACHINE
