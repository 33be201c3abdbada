#include "checker/engine_names.hpp"

namespace contend::checking {

void EngineNames::describe(TaskId task, CheckFinding::TaskSummary& summary) {
  const TaskTrace& doing = trace_.tasks[task];
  summary.role = harness_.roles[task].role;
  for (const LockRef lock : doing.held) summary.holds.push_back(lock_name(lock) + mode_text(task, lock));
  for (const Backend::Pin& pin : harness_.roles[task].backend->pins)
    summary.holds.push_back(fmt::format("a pin on buffer {}", index_of(pin.buffer)));
  if (!doing.awaited.empty())
    summary.awaits = lock_name(doing.awaited.back()) + holders_text(doing.awaited.back());
}

std::string EngineNames::lock_name(LockRef lock) {
  if (harness_.machine.arena().region_of(lock.address) == nullptr) return lock.name;
  const std::string where = place(lock.address);
  if (where.starts_with(lock.name)) return where.substr(0, where.find('.'));
  return fmt::format("{} of {}", lock.name, where.substr(0, where.find('.', where.find(']') + 1)));
}

// Returns an empty string for a spinlock, which has no mode.
std::string EngineNames::mode_text(TaskId task, LockRef lock) const {
  for (const Backend::HeldLock& held : harness_.roles[task].backend->locks) {
    if (held.lock == lock && held.lock.name == lock.name)
      return held.mode == Mode::shared ? " (shared)" : " (exclusive)";
  }
  return {};
}

std::string EngineNames::holders_text(LockRef lock) const {
  const auto is_it = [&](LockRef other) {
    return other == lock && std::string_view(other.name) == lock.name;
  };
  std::string text;
  for (TaskId task = 0; task < harness_.task_count; ++task) {
    if (std::ranges::any_of(trace_.tasks[task].held, is_it))
      text += (text.empty() ? ", held by " : " and ") + task_name(task);
  }
  return text;
}

}  // namespace contend::checking
