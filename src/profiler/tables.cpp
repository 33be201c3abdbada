// A profile as text: the findings first, and then the tables that they come from.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "profiler/findings.hpp"
#include "profiler/gain_text.hpp"
#include "profiler/output.hpp"
#include "profiler/server_text.hpp"
#include "runs/build_info.hpp"
#include "support/text.hpp"
#include "view/mail.hpp"
#include "view/narrow_text.hpp"
#include "view/wording.hpp"

namespace contend::profiler {
namespace {

std::string duration_cell(const Percentiles& percentiles, Duration Percentiles::*which) {
  return percentiles.samples == 0 ? "-" : time_text(to_seconds(percentiles.*which) * 1e6);
}

// A subject does no I/O and has no client to wait for.
void drop_empty_columns(TextTable& table, std::initializer_list<std::string_view> headings) {
  for (const std::string_view heading : headings) {
    const auto at = std::ranges::find(table.headings, heading) - table.headings.begin();
    if (std::ranges::any_of(table.rows, [&](const auto& row) { return row[at] != share_cell(0); })) continue;
    table.headings.erase(table.headings.begin() + at);
    for (auto& row : table.rows) row.erase(row.begin() + at);
  }
}

TextTable time_table(const std::vector<const Profile*>& runs, const Result& sweep) {
  TextTable table{.title = "Where the clients' time goes",
                  .headings = {"variant", "clients", sweep.provenance.unit.empty() ? "tps" : "ops/s"}};
  for (const State state : kStates) table.headings.emplace_back(words_for(state));
  for (const Profile* run : runs) {
    auto& row = table.rows.emplace_back();
    row = {run->variant, std::to_string(run->clients), fmt::format("{:.0f}", run->tps.value())};
    for (const State state : kStates) row.push_back(share_cell(run->time[state]));
  }
  drop_empty_columns(table, {words_for(State::io), words_for(State::client)});
  return table;
}

TextTable change_table(const Profile& before, const Profile& after) {
  TextTable table{
      .title = fmt::format("What changed most at {}: client time for each transaction, and its share",
                           counted(after.clients, "client")),
      .headings = {"time", before.variant, "share", after.variant, "share", "change"}};
  const std::vector<Change> changes = changes_between(before, after);
  for (const Change& change : first_of(changes, after.has_real_stacks ? kLongTableRows : kRowsShown)) {
    table.rows.push_back({change.what, time_text(change.microseconds_before), share_cell(change.share_before),
                          time_text(change.microseconds_after), share_cell(change.share_after),
                          (change.microseconds() > 0 ? "+" : "") + time_text(change.microseconds())});
  }
  return table;
}

TextTable lock_table(const Profile& run) {
  TextTable table{.title = title_of(run) + ": locks by time lost",
                  .headings = {"lock", "lost", "spinning", "acquisitions", "waits", "spin delays", "hold p50",
                               "hold p99", "wait p50", "wait p99"}};
  for (const LockStatistics& lock : first_of(run.locks)) {
    table.rows.push_back(
        {lock.name, share_cell(lock.time.lost()), share_cell(lock.time[State::spinning]),
         lock.acquisitions == 0 ? "-" : std::to_string(lock.acquisitions), std::to_string(lock.waits),
         std::to_string(lock.spin_delays), duration_cell(lock.hold, &Percentiles::p50),
         duration_cell(lock.hold, &Percentiles::p99), duration_cell(lock.wait, &Percentiles::p50),
         duration_cell(lock.wait, &Percentiles::p99)});
  }
  return table;
}

TextTable nested_table(const Profile& run) {
  TextTable table{.title = title_of(run) + ": asleep while holding a lock",
                  .headings = {"asleep on", "while holding", "sleeps", "time"}};
  for (const SleepWhileHolding& sleep : first_of(run.nested)) {
    table.rows.push_back({sleep.awaited + (sleep.state == State::io && !run.has_real_stacks ? " (I/O)" : ""),
                          sleep.held, std::to_string(sleep.sleeps), share_cell(sleep.share)});
  }
  return table;
}

TextTable nested_spin_table(const Profile& run) {
  TextTable table{.title = title_of(run) + ": spinning while holding a lock",
                  .headings = {"spinning on", "while holding", "waits", "time"}};
  for (const SleepWhileHolding& spin : first_of(run.nested_spins))
    table.rows.push_back({spin.awaited, spin.held, std::to_string(spin.sleeps), share_cell(spin.share)});
  return table;
}

TextTable caller_table(const Profile& run, Format format) {
  constexpr double kMinPart = 0.02;
  TextTable table{
      .title = title_of(run) + ": callers, each including what it calls",
      .headings = {"total", "running", "spinning", "asleep", "I/O", "of all spinning", "scope or [wait]"}};
  const double spinning = run.time[State::spinning];
  visit_calls(run.calls, [&](const Call& call, const CallPath& path) {
    const Shares total = call.total();
    const bool loses_much = total.lost() > kMinPart * std::max(run.time.lost(), 0.1 * run.time.in_engine());
    if (total.in_engine() < kMinPart * run.time.in_engine() && !loses_much) return;
    std::string name;
    for (std::size_t i = 0; i < path.size(); ++i)
      name += format == Format::table ? "  " : format == Format::mail ? ". " : "· ";
    name += call.is_wait ? "[" + call.name + "]" : call.name;
    table.rows.push_back({share_cell(total.in_engine()), share_cell(total[State::running]),
                          share_cell(total[State::spinning]), share_cell(total[State::asleep]),
                          share_cell(total[State::io]),
                          share_cell(spinning > 0 ? total[State::spinning] / spinning : 0), name});
  });
  drop_empty_columns(table, {"I/O", "of all spinning"});
  // A narrow table repeats its first column in each of its parts.
  if (format == Format::mail) {
    std::ranges::rotate(table.headings, table.headings.end() - 1);
    for (auto& row : table.rows) std::ranges::rotate(row, row.end() - 1);
  }
  return table;
}

// A real server's line has its first field in its name.
std::string fields_cell(const HotLine& line, bool is_real) {
  constexpr std::size_t kFieldsShown = 3;
  const std::span<const std::string> shown = first_of(line.fields, kFieldsShown);
  return fmt::format("{}{}", fmt::join(shown.subspan(is_real && !shown.empty() ? 1 : 0), ", "),
                     line.fields.size() > kFieldsShown ? ", ..." : "");
}

TextTable line_table(const Profile& run) {
  TextTable table{.title = title_of(run) + ": hottest cache lines",
                  .headings = {"place", run.has_real_stacks ? "other fields" : "fields", "lines", "stalled",
                               "transfers", "across sockets", "false sharing"}};
  for (const HotLine& line : first_of(run.lines, run.has_real_stacks ? kLongTableRows : kRowsShown)) {
    table.rows.push_back(
        {line.name, fields_cell(line, run.has_real_stacks), std::to_string(line.lines),
         share_cell(line.stalled_share), std::to_string(line.transfers),
         share_cell(static_cast<double>(line.across_sockets) / static_cast<double>(line.transfers)),
         share_cell(line.false_part()) + (line.is_falsely_shared() ? " !" : "  ")});
    if (line.is_falsely_shared())
      table.footnotes = {
          "! False sharing: these transfers come from cores that use other data in the same line."};
  }
  return table;
}

TextTable csv_table(const Profiles& profiles) {
  TextTable table{
      .headings = {"variant", "clients", "lock", "lost_share", "spinning_share", "acquisitions", "waits",
                   "spin_delays", "hold_p50_ns", "hold_p99_ns", "wait_p50_ns", "wait_p99_ns"},
      .origin = profiles.sweep.origin};
  if (std::ranges::any_of(profiles.runs, [](const Profile& run) { return run.what_if.has_value(); }))
    table.headings.emplace_back("what_if_gain");
  for (const Profile& run : profiles.runs) {
    for (std::size_t i = 0; run.tps && i < run.locks.size(); ++i) {
      const LockStatistics& lock = run.locks[i];
      auto& row = table.rows.emplace_back();
      row = {run.variant,
             std::to_string(run.clients),
             lock.name,
             fmt::format("{:.6f}", lock.time.lost()),
             fmt::format("{:.6f}", lock.time[State::spinning]),
             std::to_string(lock.acquisitions),
             std::to_string(lock.waits),
             std::to_string(lock.spin_delays)};
      for (const Percentiles& times : {lock.hold, lock.wait}) {
        for (const Duration time : {times.p50, times.p99})
          row.push_back(times.samples == 0 ? "" : std::to_string(time.count()));
      }
      if (!run.what_if) continue;
      const auto tried = std::ranges::find(*run.what_if, lock.name, &WhatIf::lock);
      row.push_back(tried == run.what_if->end() ? "" : format_exact(tried->gain.ratio));
    }
  }
  return table;
}

std::string paragraph(const std::string& text, Format format) {
  const std::string line = render_line(text, format);
  return fmt::format("{}\n", fmt::join(wrapped(line, line_width(format).value_or(line.size())), "\n"));
}

std::string bullet(const std::string& sentence, Format format) {
  constexpr std::size_t kWidest = 108;
  const std::size_t width = std::min(kWidest, line_width(format).value_or(kWidest)) - 2;
  return fmt::format("- {}\n", fmt::join(wrapped(render_line(sentence, format), width), "\n  "));
}

std::string findings_text(const Profiles& profiles, Format format) {
  const Result& sweep = profiles.sweep;
  const std::string title = fmt::format("Profile of {}, {}{}", sweep.experiment, machine_of(profiles),
                                        describe_release(sweep, "; "));
  std::string text = paragraph(title, format);
  for (const Profile& run : profiles.runs) {
    text += '\n' + paragraph(title_of(run) + ':', format);
    for (const std::string& sentence : findings_among(run, profiles.runs)) text += bullet(sentence, format);
  }
  return text;
}

}  // namespace

std::string title_of(const Profile& profile) {
  return fmt::format("{}, {}", profile.variant, counted(profile.clients, "client"));
}

std::string machine_of(const Profiles& profiles) {
  const Result& sweep = profiles.sweep;
  return sweep.origin == "simulated" ? "simulated " + abbreviate(sweep.machine) : sweep.machine;
}

std::string meaning_of_shares(const Profiles& profiles) {
  return std::string("Percentages of time are of all the clients' time in the measured window.") +
         (std::ranges::any_of(profiles.runs, &Profile::has_real_stacks)
              ? " A client is a backend here, and not pgbench."
              : "");
}

std::vector<TextTable> profile_tables(const Profiles& profiles, Format format) {
  std::vector<const Profile*> runs;
  for (const Profile& run : profiles.runs) {
    if (run.tps) runs.push_back(&run);
  }
  std::vector<TextTable> tables;
  for (const Profile* run : runs) std::ranges::move(gain_tables(*run), std::back_inserter(tables));
  for (const Profile* run : runs) {
    const Profile* baseline = baseline_of(*run, profiles.runs);
    if (baseline != nullptr) tables.push_back(change_table(*baseline, *run));
    if (baseline != nullptr && run->has_real_stacks) tables.push_back(line_change_table(*baseline, *run));
  }
  if (!runs.empty() && !runs.front()->has_real_stacks) tables.push_back(time_table(runs, profiles.sweep));
  for (const Profile* run : runs) {
    if (run->has_real_stacks) {
      tables.insert(tables.end(), {wait_event_table(*run), statement_table(*run), lock_table(*run),
                                   holder_table(*run), nested_table(*run), nested_spin_table(*run),
                                   function_table(*run), line_table(*run), source_table(*run)});
    } else {
      tables.insert(tables.end(), {lock_table(*run), nested_table(*run), nested_spin_table(*run),
                                   caller_table(*run, format), line_table(*run)});
    }
  }
  std::erase_if(tables, [](const TextTable& table) { return table.rows.empty(); });
  for (TextTable& table : tables) table.title += profiles.sweep.is_simulated() ? " (simulated)" : "";
  return tables;
}

std::string render_profiles(const Profiles& profiles, Format format) {
  if (format == Format::json) return profile_document(profiles);
  if (format == Format::csv) return render(csv_table(profiles), format);
  Result as_saved = profiles.sweep;
  as_saved.plan.reset();
  std::string text = mail_opening(as_saved, build_info(), format) + findings_text(profiles, format);
  for (const TextTable& table : profile_tables(profiles, format)) text += '\n' + render(table, format);
  text += '\n' + paragraph(meaning_of_shares(profiles), format);
  for (const std::string& note : profiles.sweep.notes) text += paragraph(note, format);
  return text + closing_command(profiles.sweep.provenance.command, format);
}

}  // namespace contend::profiler
