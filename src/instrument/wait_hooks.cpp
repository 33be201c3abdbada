// Since GCC 16, std::atomic::wait and the classes that are built on it do their waiting inside the C++
// library, which is not instrumented. These stand in for its four functions, whose arguments
// <bits/atomic_wait.h> describes.
#include <climits>

#include "instrument/hooks.hpp"

namespace contend::instrument {
namespace {

struct WaitArguments {
  enum Flag : std::uint32_t { counts_waiters = 2, spins = 4, only_spins = 8 };

  std::uint32_t flags;
  std::memory_order order;
  std::uint64_t old;
  void* slot;
  void* word;  // the atomic object, or the version of its slot if it cannot be a futex
  unsigned char size;
};

struct WaitResult {
  std::uint64_t value;
  unsigned char has_value : 1;
  unsigned char timed_out : 1;
};

// Several objects may share one.
struct alignas(kLineSize) WaitSlot {
  std::uint32_t version;
  std::uint32_t waiters;
};

WaitSlot& slot_of(const void* object) {
  constexpr std::size_t kSlots = 16;
  void*& slots = Image::current()->process.wait_slots;
  if (slots == nullptr)
    slots = Image::current()->heap().allocate_zeroed(kSlots * sizeof(WaitSlot), kLineSize, nullptr);
  return static_cast<WaitSlot*>(slots)[reinterpret_cast<std::uintptr_t>(object) / 4 % kSlots];
}

WaitResult await_change(const void* object, const WaitArguments& arguments, const timespec* deadline,
                        CodeAddress code) {
  constexpr int kPauses = 12;
  constexpr int kYields = 4;
  const Futex word(arguments.word, code);
  const auto old = static_cast<std::uint32_t>(arguments.old);
  for (int turn = 0; turn < kPauses + kYields && (arguments.flags & WaitArguments::spins) != 0; ++turn) {
    if (const std::uint32_t seen = word.load(arguments.order); seen != old) return {seen, 1, 0};
    turn < kPauses ? runtime().pause(code) : runtime().yield(code);
  }
  if ((arguments.flags & WaitArguments::only_spins) != 0) return {old, 0, 1};
  const Futex waiters(&slot_of(object).waiters, code);
  const bool counts = (arguments.flags & WaitArguments::counts_waiters) != 0;
  if (counts) waiters.modify(Operation::add, 1, std::memory_order_seq_cst);
  const bool in_time = word.wait(old, deadline);
  if (counts) waiters.modify(Operation::subtract, 1, std::memory_order_release);
  return {old, 0, !in_time};
}

}  // namespace

// __wait_args::_M_setup_proxy_wait. Without an object, it only reads the version again.
REDIRECT(bool, _ZNSt8__detail11__wait_args19_M_setup_proxy_waitEPKv, WaitArguments* arguments,
         const void* object) {
  if (object != nullptr) arguments->word = &slot_of(object).version;
  arguments->size = sizeof(WaitSlot::version);
  arguments->old = Futex(arguments->word, CALLER).load(std::memory_order_acquire);
  // The caller reads its object next, and must see what was stored before the version that it is told.
  arguments->order = std::memory_order_acquire;
  return true;
}

REDIRECT(WaitResult, _ZNSt8__detail11__wait_implEPKvRNS_16__wait_args_baseE, const void* object,
         const WaitArguments* arguments) {
  return await_change(object, *arguments, nullptr, CALLER);
}

REDIRECT(
    WaitResult,
    _ZNSt8__detail17__wait_until_implEPKvRNS_16__wait_args_baseERKNSt6chrono8durationIlSt5ratioILl1ELl1000000000EEEE,
    const void* object, const WaitArguments* arguments, const Duration* until) {
  const timespec deadline{*until / 1s, (*until % 1s).count()};
  return await_change(object, *arguments, &deadline, CALLER);
}

REDIRECT(void, _ZNSt8__detail13__notify_implEPKvbRKNS_16__wait_args_baseE, const void* object, bool all,
         const WaitArguments* arguments) {
  WaitSlot& slot = slot_of(object);
  const bool is_futex = arguments->size == sizeof(WaitSlot::version);
  const Futex word(is_futex ? arguments->word : &slot.version, CALLER);
  if (!is_futex) word.modify(Operation::add, 1, std::memory_order_seq_cst);
  runtime().implied_fence();
  if ((arguments->flags & WaitArguments::counts_waiters) != 0 &&
      Futex(&slot.waiters, CALLER).load(std::memory_order_seq_cst) == 0)
    return;
  word.wake(all || !is_futex ? INT_MAX : 1);
}

}  // namespace contend::instrument
