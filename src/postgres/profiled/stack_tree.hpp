// The call stacks that a server's processes were seen in, and the backends' time in each.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>

#include "postgres/inspection/symbols.hpp"
#include "profiler/profile.hpp"

namespace contend::postgres {

struct Stack {
  // Time in nanoseconds: in the innermost function itself, or in the wait or the kernel that `leaf` names.
  struct Use {
    const char* leaf;
    bool is_wait;
    profiler::Shares time{};
    double stalled = 0;
  };

  Stack* caller;                           // null for the root, which has no frames
  const std::vector<SourceFrame>* frames;  // of one return address
  std::vector<Use> uses{};
  mutable const char* source = nullptr;
  mutable const char* locker = nullptr;

  Use& use(const char* leaf = nullptr, bool is_wait = false);

  // The innermost line outside the atomic operations, such as "PinBuffer bufmgr.c:1751".
  const char* source_line() const;

  // The function that takes a lock or waits, outside the code of locks and latches, such as "BufferAlloc".
  const char* lock_user() const;
};

class StackTree {
 public:
  Stack* root() { return &stacks_.front(); }
  Stack* callee(Stack* caller, const std::vector<SourceFrame>& frames);

  void discard_times();

  // With a frame for each function, and with times as shares of `client_time`.
  profiler::Call calls(double client_time) const;

  // Where the time that is lost to this lock is spent, the largest part first.
  std::vector<profiler::Part> callers_of(const std::string& lock) const;

 private:
  std::deque<Stack> stacks_{{nullptr, nullptr}};
  absl::flat_hash_map<std::pair<const void*, const void*>, Stack*> callees_;
};

}  // namespace contend::postgres
