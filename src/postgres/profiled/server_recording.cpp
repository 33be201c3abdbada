#include "postgres/profiled/server_recording.hpp"

#include <numeric>

namespace contend::postgres {
namespace {

using profiler::Shares;

constexpr std::size_t kMaxStatementRows = 200;
constexpr std::size_t kMaxHolders = 20;

// These are compared by address.
constexpr const char* kKernel = "the kernel";
constexpr const char* kRunning = "running";
constexpr const char* kQueuedForCpu = "waiting for a CPU";

// The smallest rows lose their table or key, so that a statement's waits for thousands of keys become one
// row.
void shorten(std::vector<profiler::StatementWait>& rows) {
  using profiler::StatementWait;
  std::ranges::stable_sort(rows, std::greater(), &StatementWait::share);
  if (rows.size() <= kMaxStatementRows) return;
  std::map<std::pair<std::string, std::string>, StatementWait> rest;
  for (; rows.size() > kMaxStatementRows / 2; rows.pop_back()) {
    const StatementWait& row = rows.back();
    StatementWait& sum = rest[{row.event, row.statement}];
    sum = {row.event, "", row.statement, sum.waits + row.waits, sum.share + row.share};
  }
  for (const auto& [subject, sum] : rest) rows.push_back(sum);
  std::ranges::stable_sort(rows, std::greater(), &StatementWait::share);
  rows.resize(std::min(rows.size(), kMaxStatementRows));
}

}  // namespace

void ServerRecording::open_window(Duration now) {
  window_.open(now);
  stacks_.discard_times();
  holds_.clear();
  for (auto& [subject, waited] : by_statement_) waited = {};
  for (ProcessRecording* process : processes_) {
    if (process != nullptr) process->unsampled = {};
  }
}

// It may be waiting in a call that it made before the episode began.
void ServerRecording::add_process(ProcessRecording& process, TaskId task, const Inspector& inspector) {
  processes_.resize(std::max<std::size_t>(processes_.size(), task + 1));
  processes_[task] = &process;
  Stack* stack = stacks_.root();
  const std::vector<std::uint64_t> frames = inspector.stack();
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame)
    stack = stacks_.callee(stack, symbols_.frames_at(*frame, inspector));
  process.frames = {stack};
}

void ServerRecording::take_note(ProcessRecording& process, const guest::Note& note, const guest::Event& next,
                                const Inspector& inspector) {
  if (note.kind == guest::Note::Kind::sample) {
    const double part =
        static_cast<double>(note.address) / std::max(1.0, static_cast<double>(next.instructions));
    process.samples.push_back({std::min(part, 1.0), process.frames.back()});
    return;
  }
  process.frames.resize(std::min<std::size_t>(process.frames.size(), note.number));
  Stack* const caller = process.frames.empty() ? stacks_.root() : process.frames.back();
  process.frames.push_back(stacks_.callee(caller, symbols_.frames_at(note.address, inspector)));
}

void ServerRecording::begin_wait(ProcessRecording& process, const LockTracker::OpenWait& wait,
                                 const guest::Event& event, const Inspector& inspector) {
  process.statement_time = nullptr;
  if (!process.is_client || wait.kind == Wait::spinning || wait.kind == Wait::for_client) return;
  Waited& waited = by_statement_[{wait.lock.name, subjects_.object(wait.lock, event, inspector),
                                  subjects_.statement(inspector)}];
  waited.waits += window_.is_open() ? 1 : 0;
  process.statement_time = &waited.time;
}

void ServerRecording::charge(ProcessRecording& process, LockTracker& locks, const guest::Event* event,
                             profiler::Instant now) {
  using enum profiler::State;
  const Duration ready = profiler::ready_at(process.since, now);
  const Duration from = std::exchange(process.since, now).time;
  Shares time{};
  const std::optional<LockTracker::OpenWait>& wait = locks.wait;
  const profiler::State state = !wait             ? running
                                : wait->backs_off ? asleep
                                                  : profiler::state_during(wait->kind);
  time[state] = static_cast<double>(window_.overlap(from, ready).count());
  time[cpu] = static_cast<double>(window_.overlap(ready, now.time).count());
  if (time[state] + time[cpu] > 0) {
    for (LockTracker::Hold& hold : locks.holds) {
      holds_.add_hold(hold, wait ? wait->lock.name : kRunning, from, ready);
      holds_.add_hold(hold, kQueuedForCpu, ready, now.time);
    }
  }
  if (event != nullptr && event->kind == guest::Event::Kind::write)
    process.recent_writes[process.write_count++ % process.recent_writes.size()] = {event->address,
                                                                                   process.frames.back()};
  if (process.is_client && event == nullptr && !wait) charge_instructions(process, time);
  process.samples.clear();
  if (!process.is_client || time[state] + time[cpu] == 0) return;
  if (wait) {
    wait->stack->use(wait->lock.name, true).time += time;
    const Duration begin = std::max(from, window_.start());
    holds_.add_wait(wait->lock, begin, begin + window_.overlap(from, ready));
    if (process.statement_time != nullptr) *process.statement_time += time[state];
  } else if (event != nullptr) {
    const bool is_call = event->kind >= guest::Event::Kind::system_call;
    Stack::Use& use = process.frames.back()->use(is_call ? kKernel : nullptr);
    use.time += time;
    use.stalled += is_call ? 0 : time[running];
  }
}

void ServerRecording::charge_instructions(ProcessRecording& process, const Shares& time) {
  double done = 0;
  const auto run_until = [&](double part) {
    for (const profiler::State state : profiler::kStates)
      process.unsampled[state] += (part - done) * time[state];
    done = part;
  };
  for (const auto& [part, stack] : process.samples) {
    run_until(std::max(part, done));
    if (process.unsampled.in_engine() > 0) stack->use().time += std::exchange(process.unsampled, {});
  }
  run_until(1);
}

void ServerRecording::retire(ProcessRecording& process) {
  process.frames.back()->use().time += std::exchange(process.unsampled, {});
  std::ranges::replace(processes_, &process, nullptr);
}

void ServerRecording::add_to(profiler::Profile& profile, std::span<const Inspector> backends) {
  const double client_time = std::max(1.0, static_cast<double>((profile.window * profile.clients).count()));
  profile.has_real_stacks = true;
  profile.calls = stacks_.calls(client_time);
  const Shares seen = profile.calls.total();
  if (const double rest = 1 - std::reduce(seen.values.begin(), seen.values.end()); rest > 1e-6)
    profile.calls.children.emplace_back(profiler::Call{"no backend yet", true})
        .self[profiler::State::client] = rest;
  profiler::sort_calls(profile.calls);
  profile.time = profile.calls.total();

  std::map<std::string, std::vector<profiler::Holder>> holders = holds_.holders();
  for (profiler::LockStatistics& lock : profile.locks) {
    lock.callers = stacks_.callers_of(lock.name);
    lock.holders = std::move(holders[lock.name]);
    lock.holders.resize(std::min(lock.holders.size(), kMaxHolders));
  }
  for (const auto& [subject, waited] : by_statement_) {
    const auto& [event, object, statement] = subject;
    if (waited.time > 0)
      profile.statements.push_back({event, object, statement, waited.waits, waited.time / client_time});
  }
  shorten(profile.statements);
  for (profiler::HotLine& line : profile.lines) regions_.complete_name(line, backends);
}

const Arena::Region* ServerRecording::region_of(const void* address) {
  return regions_.at(in_window(address));
}

const char* ServerRecording::source_of(TaskId task, const void* address) {
  const ProcessRecording* process = task < std::ssize(processes_) ? processes_[task] : nullptr;
  if (process == nullptr) return nullptr;
  const std::size_t kept = process->recent_writes.size();
  for (std::size_t age = 1; process->accessed != in_window(address) && age <= kept; ++age) {
    const auto& [written, stack] = process->recent_writes[(process->write_count - age) % kept];
    if (written == in_window(address)) return stack->source_line();
  }
  return process->frames.back()->source_line();
}

}  // namespace contend::postgres
