#include "postgres/profiled/stack_tree.hpp"

#include <algorithm>

#include "instrument/debug_info.hpp"

namespace contend::postgres {
namespace {

using profiler::Call;
using profiler::State;

// A function with less of the backends' busy time counts for its caller, unless it waits.
constexpr double kMinPartOfCall = 0.00005;

bool is_atomic_operation(const SourceFrame& frame) {
  return frame.path.find("port/atomics") != std::string::npos || frame.file() == "s_lock.h";
}

bool implements_waiting(const SourceFrame& frame) {
  constexpr std::array kFiles{"lwlock.c", "s_lock.c",       "pg_sema.c",           "pgsleep.c",
                              "latch.c",  "waiteventset.c", "condition_variable.c"};
  return std::ranges::count(kFiles, frame.file()) > 0;
}

// The innermost first.
std::vector<const SourceFrame*> functions_of(const Stack& innermost) {
  std::vector<const SourceFrame*> functions;
  for (const Stack* stack = &innermost; stack->caller != nullptr; stack = stack->caller) {
    for (const SourceFrame& frame : *stack->frames) {
      if (!frame.function.empty() && !is_atomic_operation(frame)) functions.push_back(&frame);
    }
  }
  return functions;
}

// The outermost first, without those that only start a backend.
std::vector<std::string> path_of(const Stack& stack) {
  std::vector<std::string> path;
  for (const SourceFrame* frame : functions_of(stack)) {
    if (frame->function == "ServerLoop") break;
    path.push_back(frame->function);
    if (frame->function == "PostgresMain") break;
  }
  // The compiler splits some functions in two, of which one seems to call the other.
  path.erase(std::unique(path.begin(), path.end()), path.end());
  std::ranges::reverse(path);
  return path;
}

Call& callee_named(Call& caller, const std::string& name, bool is_wait) {
  const auto found = std::ranges::find_if(
      caller.children, [&](const Call& other) { return other.is_wait == is_wait && other.name == name; });
  return found != caller.children.end() ? *found : caller.children.emplace_back(Call{name, is_wait});
}

// Returns whether the call is still too small to show, in which case it has no callees left.
bool absorb_small_callees(Call& call, double least) {
  std::vector<Call> kept;
  for (Call& callee : call.children) {
    if (absorb_small_callees(callee, least)) {
      call.self += callee.self;
      call.stalled += callee.stalled;
    } else {
      kept.push_back(std::move(callee));
    }
  }
  call.children = std::move(kept);
  return !call.is_wait && call.children.empty() && call.self.in_engine() < least;
}

}  // namespace

Stack::Use& Stack::use(const char* leaf, bool is_wait) {
  const auto found = std::ranges::find(uses, leaf, &Use::leaf);
  return found != uses.end() ? *found : uses.emplace_back(Use{leaf, is_wait});
}

const char* Stack::source_line() const {
  if (source != nullptr) return source;
  const std::vector<const SourceFrame*> functions = functions_of(*this);
  if (functions.empty()) return source = "unknown code";
  const SourceFrame& innermost = *functions.front();
  return source = instrument::lasting_text(
             innermost.function + ' ' + innermost.file_and_line() +
             (implements_waiting(innermost) ? std::string(" from ") + lock_user() : ""));
}

// A name such as LockBuffer says little without its caller.
const char* Stack::lock_user() const {
  if (locker != nullptr) return locker;
  const std::vector<const SourceFrame*> functions = functions_of(*this);
  auto user =
      std::ranges::find_if(functions, [](const SourceFrame* frame) { return !implements_waiting(*frame); });
  if (user != functions.end() && (*user)->function == "ProcSleep") {
    user = std::find_if(user + 1, functions.end(),
                        [](const SourceFrame* frame) { return frame->file() != "lock.c"; });
  }
  if (user == functions.end()) return locker = "unknown code";
  std::string name = (*user)->function;
  // A function that was inlined in part appears as its own caller.
  const auto outer =
      std::find_if(user, functions.end(), [&](const SourceFrame* frame) { return frame->function != name; });
  if (name.find("Lock") != std::string::npos && outer != functions.end())
    name += " from " + (*outer)->function;
  return locker = instrument::lasting_text(name);
}

Stack* StackTree::callee(Stack* caller, const std::vector<SourceFrame>& frames) {
  if (frames.empty()) return caller;
  Stack*& known = callees_[{caller, &frames}];
  if (known == nullptr) known = &stacks_.emplace_back(Stack{caller, &frames});
  return known;
}

void StackTree::discard_times() {
  for (Stack& stack : stacks_) stack.uses.clear();
}

Call StackTree::calls(double client_time) const {
  Call root{"backend"};
  for (const Stack& stack : stacks_) {
    if (stack.uses.empty()) continue;
    Call* function = &root;
    for (const std::string& name : path_of(stack)) function = &callee_named(*function, name, false);
    for (const Stack::Use& use : stack.uses) {
      Call& call = use.leaf != nullptr ? callee_named(*function, use.leaf, use.is_wait) : *function;
      for (const State state : profiler::kStates) call.self[state] += use.time[state] / client_time;
      call.stalled += use.stalled / client_time;
    }
  }
  absorb_small_callees(root, kMinPartOfCall * root.total()[State::running]);
  return root;
}

std::vector<profiler::Part> StackTree::callers_of(const std::string& lock) const {
  std::map<std::string, double> lost;
  for (const Stack& stack : stacks_) {
    for (const Stack::Use& use : stack.uses) {
      if (use.is_wait && use.leaf == lock) lost[stack.lock_user()] += use.time.lost();
    }
  }
  return profiler::largest_parts(lost);
}

}  // namespace contend::postgres
