// What the simulated and the checking machine each do for an instrumented subject.
//
// The subject is compiled with -fsanitize=thread and linked without the sanitizer's library, so each of its
// accesses calls a function of access_hooks.cpp. The linker redirects its calls of the C library to
// the other files of hooks, which build mutexes, joins and the like from atomic operations and futexes. All
// of them end here.
#pragma once

#include <atomic>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "instrument/assembly_hook.hpp"
#include "support/duration.hpp"

namespace contend::instrument {

using Word = __uint128_t;         // the value of an atomic object of 1, 2, 4, 8 or 16 bytes
using CodeAddress = const void*;  // where a call in the subject returns to; see DebugInfo

enum class Operation : std::uint8_t { exchange, add, subtract, bit_and, bit_or, bit_xor, bit_nand, negate };

struct Access {
  void* address;
  std::size_t size;
  CodeAddress code;

  // These touch the real memory, which always holds the newest value. Only one task runs at a time.
  Word read() const;
  void write(Word value) const;
};

Word result_of(Operation operation, Word old, Word operand);

// A failure whose message begins so is contend's, and no fault of the subject.
inline constexpr const char* kCannotFollow = "contend cannot follow";

// A futex wake reaches only the sleepers with which it has a bit in common.
inline constexpr std::uint32_t kAllFutexBits = ~0U;

// Its methods are called only inside a task.
class Runtime {
 public:
  // The runtime whose task this thread is running. It is null while the subject is built or audited, and the
  // hooks then touch memory directly.
  static inline constinit thread_local Runtime* current = nullptr;

  virtual ~Runtime() = default;

  // Announces a plain access of any size, which the subject then makes itself.
  virtual void touch(const Access& access, bool writes) = 0;

  // Announces a volatile access, which is a plain one to the C++ memory model.
  virtual void touch_volatile(const Access& access, bool writes) { touch(access, writes); }

  // Only code that was compiled for simulating calls these. The first announces an instruction of assembly.
  virtual void take_step(const Access& /*access*/, AssemblyStep /*step*/) {}
  virtual void begin_operation() {}
  virtual void end_operation(CodeAddress /*code*/) {}

  // These make the access.
  virtual Word load(const Access& access, std::memory_order order) = 0;
  virtual void store(const Access& access, Word value, std::memory_order order) = 0;
  virtual Word modify(const Access& access, Operation operation, Word operand, std::memory_order order) = 0;
  virtual bool compare_exchange(const Access& access, Word& expected, Word desired, std::memory_order success,
                                std::memory_order failure, bool weak) = 0;
  virtual void fence(std::memory_order order, CodeAddress code) = 0;
  // A seq_cst fence that is no step of its own.
  virtual void implied_fence() {}

  // On x86-64 all stores take effect in one order, and after a barrier a task sees all that have done so.
  virtual void store_in_order(const Access& access, Word value) {
    store(access, value, std::memory_order_release);
  }
  virtual void see_all_stores() {}

  enum class Woken { by_wake, value_differed, timed_out };
  virtual Woken futex_wait(const Access& word, std::uint32_t expected, std::optional<Duration> timeout,
                           std::uint32_t bits) = 0;
  // Returns how many tasks it woke.
  virtual int futex_wake(const Access& word, int max, std::uint32_t bits) = 0;

  struct Requeue {
    int wakes;
    int moves;
    void* to;
    std::optional<std::uint32_t> expected;
  };
  // Returns how many tasks it woke or moved, or -1 if the word is not as expected. A machine that looks for
  // no lost wake-ups may wake them all.
  virtual int futex_requeue(const Access& word, const Requeue& requeue) {
    return requeue.expected && word.read() != *requeue.expected ? -1
                                                                : futex_wake(word, INT_MAX, kAllFutexBits);
  }

  virtual void work(Duration duration, CodeAddress code) = 0;
  virtual void pause(CodeAddress code) = 0;
  virtual void yield(CodeAddress code) = 0;
  virtual void sleep(Duration duration, CodeAddress code) = 0;
  virtual Duration now() = 0;

  // Starts a task that calls `body` and then ends. All that the caller has done happens before it. `body`
  // itself calls Image::end_task, and wakes whoever joins the thread.
  virtual void start_task(void (*body)(void*), void* argument, CodeAddress code) = 0;

  // From 0. It chooses the task's thread_local variables. The number of a task that has ended may be reused.
  virtual int task() const = 0;
  virtual int cpu() const = 0;

  // Where names matter, this is the user's call that has led to `code`; see DebugInfo::users_call.
  virtual CodeAddress users_call(CodeAddress code) { return code; }

  // The heap hands out this block, or takes it back. It may have been another task's before.
  virtual void allocated(const Access& /*block*/) {}
  virtual void freed(const Access& /*block*/) {}

  // A program has returned 0 from main or passed it to exit, which ends the run well, whatever else runs.
  [[noreturn]] virtual void finish(CodeAddress code) {
    fail("the subject called exit", code);
    __builtin_unreachable();
  }

  // For a failed expectation, an assertion, an abort or an exception. `message` lasts only during the call.
  [[noreturn]] virtual void fail(const char* message, CodeAddress code) = 0;
};

}  // namespace contend::instrument
