#include "profiler/server_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "profiler/findings.hpp"
#include "profiler/output.hpp"
#include "support/text.hpp"

namespace contend::profiler {
namespace {

// A smaller share of the clients' time gets no row, and a smaller part of a lock's or a line's gets none
// either.
constexpr double kMinShareShown = 0.00005;
constexpr double kMinPartShown = 0.05;

std::string mode_of(const Holder& holder) { return holder.is_shared ? "shared" : "exclusive"; }

std::string activity_of(const Holder& holder) {
  const bool is_state =
      holder.activity == words_for(State::running) || holder.activity == words_for(State::cpu);
  return is_state ? holder.activity : "waiting for " + holder.activity;
}

// The structure or the array, without an index or a field.
std::string structure_of(const HotLine& line) {
  const std::size_t field = line.fields.empty() ? std::string::npos : line.name.rfind('.' + line.fields[0]);
  return line.name.substr(0, std::min(field, line.name.find('[')));
}

}  // namespace

std::vector<WaitEvent> wait_events_of(const Profile& profile) {
  std::map<std::string, WaitEvent> by_name;
  visit_calls(profile.calls, [&](const Call& call, const CallPath& /*path*/) {
    const Shares& time = call.self;
    if (call.is_wait && time[State::spinning] == 0 && call.name.find(':') != std::string::npos &&
        !call.name.ends_with(" wait list")) {
      by_name[call.name].share += time.in_engine() + time[State::client] + time[State::cpu];
      by_name[call.name].waiting_for_cpu += time[State::cpu];
      return;
    }
    by_name[kRunningEvent].share += time[State::running] - call.stalled;
    by_name[fmt::format("CPU: {}", kStalledWords)].share += call.stalled;
    by_name["CPU: spinning"].share += time[State::spinning];
    by_name["CPU: in a run queue"].share += time[State::cpu];
    by_name["Timeout:SpinDelay"].share += time[State::asleep];
    by_name[call.name].share += time[State::io] + time[State::client];
  });
  std::vector<WaitEvent> events;
  for (const auto& [name, event] : by_name) {
    if (event.share > 0) events.push_back({name, event.share, event.waiting_for_cpu});
  }
  std::ranges::stable_sort(events, std::greater(), &WaitEvent::share);
  return events;
}

std::string finding_on_holders(const LockStatistics& lock) {
  const auto is_free = [](const Holder& holder) { return holder.function.empty(); };
  std::string text;
  if (const auto first = std::ranges::find_if_not(lock.holders, is_free); first != lock.holders.end()) {
    text = fmt::format(" For {} of that time it was held{} by {}, which was {}.", percent_text(first->part),
                       first->is_shared ? " in shared mode" : "", first->function, activity_of(*first));
  }
  if (!lock.holders.empty() && is_free(lock.holders.front())) {
    text += fmt::format(" For {} it was free, and its waiters had yet to be woken or to take it.",
                        percent_text(lock.holders.front().part));
  }
  return text;
}

std::string finding_on_statements(const Profile& profile, const std::string& event) {
  const auto first = std::ranges::find(profile.statements, event, &StatementWait::event);
  if (first == profile.statements.end() || first->statement.empty()) return "";
  double all = 0;
  for (const StatementWait& wait : profile.statements) all += wait.event == event ? wait.share : 0;
  return fmt::format(" {} of the waiting is{} in \"{}\".", percent_text(all > 0 ? first->share / all : 0),
                     first->object.empty() ? "" : " for " + first->object + ',',
                     abbreviate(first->statement));
}

TextTable wait_event_table(const Profile& run) {
  TextTable table{
      .title = fmt::format("{}: time by wait event, at {:.0f} tps", title_of(run), run.tps.value()),
      .headings = {"wait event", "time", "each transaction", "after being woken"}};
  const std::vector<WaitEvent> events = wait_events_of(run);
  for (const WaitEvent& event : first_of(events, kLongTableRows)) {
    if (event.share < kMinShareShown) break;
    table.rows.push_back({event.name, share_cell(event.share), time_text(run.microseconds_each(event.share)),
                          share_cell(event.waiting_for_cpu)});
  }
  return table;
}

TextTable statement_table(const Profile& run) {
  TextTable table{.title = title_of(run) + ": waits by table and statement",
                  .headings = {"wait event", "time", "waits", "table or key", "statement"}};
  for (const StatementWait& wait : first_of(run.statements)) {
    if (wait.share < kMinShareShown) break;
    table.rows.push_back({wait.event, share_cell(wait.share), std::to_string(wait.waits),
                          wait.object.empty() ? "-" : wait.object, abbreviate(wait.statement)});
  }
  return table;
}

TextTable holder_table(const Profile& run) {
  constexpr std::size_t kRowsOfLock = 4;
  TextTable table{.title = title_of(run) + ": who held each lock while clients waited for it",
                  .headings = {"lock", "of its waiting", "taken in", "mode", "the holder was"}};
  for (const LockStatistics& lock : first_of(run.locks, kRowsShown / 2)) {
    for (const Holder& holder : first_of(lock.holders, kRowsOfLock)) {
      if (lock.time.lost() < kMinShareShown || holder.part < kMinPartShown) break;
      auto& row = table.rows.emplace_back(std::vector{lock.name, percent_text(holder.part)});
      if (holder.function.empty()) {
        row.emplace_back("(free)");
        table.footnotes = {
            "(free): The lock had been released, and its waiters had yet to be woken or to take it."};
      } else {
        row.insert(row.end(), {holder.function, mode_of(holder), activity_of(holder)});
      }
    }
  }
  return table;
}

// As `perf report` has them.
TextTable function_table(const Profile& run) {
  struct Own {
    double running = 0;
    double stalled = 0;
    double with_callees = 0;
  };
  std::map<std::string, Own> functions;
  visit_calls(run.calls, [&](const Call& call, const CallPath& path) {
    if (call.is_wait || path.empty()) return;
    Own& own = functions[call.name];
    own.running += call.self[State::running];
    own.stalled += call.stalled;
    if (std::ranges::count(path, call.name) == 1) own.with_callees += call.total().in_engine();
  });
  std::vector<std::pair<std::string, Own>> ranked(functions.begin(), functions.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.second.running; });
  TextTable table{.title = title_of(run) + ": functions by their own running time",
                  .headings = {"function", "of all running", "each transaction", "stalled part",
                               "with callees and waits"}};
  for (const auto& [name, own] : first_of(ranked, kLongTableRows)) {
    if (own.running == 0) break;
    table.rows.push_back({name, share_cell(own.running / run.time[State::running]),
                          time_text(run.microseconds_each(own.running)),
                          share_cell(own.stalled / own.running),
                          time_text(run.microseconds_each(own.with_callees))});
  }
  return table;
}

TextTable source_table(const Profile& run) {
  constexpr std::size_t kRowsOfLine = 3;
  TextTable table{.title = title_of(run) + ": source lines that stall on those cache lines",
                  .headings = {"place", "of its stalls", "source"}};
  for (const HotLine& line : first_of(run.lines, kRowsShown / 2)) {
    for (const Part& source : first_of(line.sources, kRowsOfLine)) {
      if (source.part >= kMinPartShown)
        table.rows.push_back({line.name, percent_text(source.part), source.name});
    }
  }
  return table;
}

TextTable line_change_table(const Profile& before, const Profile& after) {
  std::map<std::string, Change> by_structure;
  for (const HotLine& line : before.lines)
    by_structure[structure_of(line)].microseconds_before += before.microseconds_each(line.stalled_share);
  for (const HotLine& line : after.lines)
    by_structure[structure_of(line)].microseconds_after += after.microseconds_each(line.stalled_share);
  std::vector<std::pair<std::string, Change>> ranked(by_structure.begin(), by_structure.end());
  std::ranges::stable_sort(ranked, std::greater(),
                           [](const auto& entry) { return std::abs(entry.second.microseconds()); });
  TextTable table{
      .title = fmt::format("What changed most at {}: stalls on contended cache lines, for each transaction",
                           counted(after.clients, "client")),
      .headings = {"structure", before.variant, after.variant, "change"}};
  for (const auto& [name, change] : first_of(ranked)) {
    table.rows.push_back({name, time_text(change.microseconds_before), time_text(change.microseconds_after),
                          (change.microseconds() > 0 ? "+" : "") + time_text(change.microseconds())});
  }
  return table;
}

}  // namespace contend::profiler
