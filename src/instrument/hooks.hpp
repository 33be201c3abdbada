// What the functions that a subject calls have in common.
#pragma once

#include <ctime>
#include <string>
#include <utility>
#include <vector>

#include "instrument/image.hpp"
#include "instrument/runtime.hpp"

// Where the hook that uses this was called from.
#define CALLER __builtin_return_address(0)

// Defines the function that an instrumented subject gets in place of the C library's.
#define REDIRECT(Result, name, ...)               \
  const Redirection redirection_of_##name(#name); \
  extern "C" Result __wrap_##name(__VA_ARGS__)

namespace contend::instrument {

Runtime& runtime_outside_tasks();
inline Runtime& runtime() {
  return Runtime::current != nullptr ? *Runtime::current : runtime_outside_tasks();
}

// The names that the linker must redirect.
inline std::vector<std::string>& redirected_names() {
  static std::vector<std::string> names;
  return names;
}

// Those that it must redirect only for the checker.
inline std::vector<std::string>& silenced_names() {
  static std::vector<std::string> names;
  return names;
}

struct Redirection {
  explicit Redirection(const char* name, std::vector<std::string>& names = redirected_names()) {
    names.emplace_back(name);
  }
};

// Every clock shows the machine's time plus this, since some code takes a time of zero for "never".
inline constexpr Duration kClockOffset = 1000s;

// Waits of more than a day are cut to a day, which no run outlasts.
inline Duration duration_of(const timespec& time) {
  return std::chrono::seconds(std::min<time_t>(time.tv_sec, 86400)) + Duration(time.tv_nsec);
}

// The time that is left until an absolute deadline, or nothing if there is none.
inline std::optional<Duration> time_until(const timespec* deadline) {
  if (deadline == nullptr) return std::nullopt;
  return std::max(0ns, duration_of(*deadline) - kClockOffset - runtime().now());
}

// The image's heap, as malloc and free use it.
void* allocate(std::size_t size, std::size_t alignment, CodeAddress code);
void release(void* address, CodeAddress code);

inline Image::TaskState& own_state() { return Image::current()->state_of(runtime().task()); }

// The running task's errno.
int& own_errno();

// One 32-bit word of a lock, or of anything else that the hooks synchronize through.
class Futex {
 public:
  // Passing this as the deadline turns a lock operation into its trylock form.
  static constexpr timespec kNoWaiting{};

  Futex(volatile void* lock, CodeAddress code, int index = 0)
      : word_{static_cast<std::uint32_t*>(const_cast<void*>(lock)) + index, 4, code} {}

  std::uint32_t load(std::memory_order order) const {
    return static_cast<std::uint32_t>(runtime().load(word_, order));
  }
  void store(std::uint32_t value) const { runtime().store(word_, value, std::memory_order_release); }
  std::uint32_t modify(Operation operation, std::uint32_t operand, std::memory_order order) const {
    return static_cast<std::uint32_t>(runtime().modify(word_, operation, operand, order));
  }
  bool change(Word from, std::uint32_t to) const {
    return runtime().compare_exchange(word_, from, to, std::memory_order_acquire, std::memory_order_acquire,
                                      false);
  }

  // Returns false if the deadline has passed.
  bool wait(std::uint32_t expected, const timespec* deadline) const {
    return deadline != &kNoWaiting && runtime().futex_wait(word_, expected, time_until(deadline),
                                                           kAllFutexBits) != Runtime::Woken::timed_out;
  }
  void wake(int max) const { runtime().futex_wake(word_, max, kAllFutexBits); }

 private:
  Access word_;
};

}  // namespace contend::instrument
