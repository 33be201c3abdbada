// What the functions that a subject calls have in common.
#pragma once

#include <ctime>
#include <string>
#include <utility>
#include <vector>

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

struct Redirection {
  explicit Redirection(const char* name) { redirected_names().emplace_back(name); }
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

}  // namespace contend::instrument
