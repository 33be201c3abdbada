// What a report shows of a profile.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "profiler/findings.hpp"
#include "profiler/output.hpp"
#include "profiler/server_text.hpp"
#include "support/text.hpp"
#include "view/wording.hpp"

namespace contend::profiler {
namespace {

constexpr std::size_t kMaxRunsSummarized = 3;

// A smaller share would be written as 0.0%.
constexpr double kMinShare = 0.0005;

std::string describe_losses(const std::vector<const Profile*>& runs) {
  std::vector<std::string> losses;
  for (const Profile* run : runs) {
    const auto worst = std::ranges::max_element(run->locks, {}, [](auto& lock) { return lock.time.lost(); });
    if (!run->tps || worst == run->locks.end() || worst->time.lost() < kMinShare) continue;
    losses.push_back(fmt::format("{} loses most to {}, {} of client time", run->variant, worst->name,
                                 percent_text(worst->time.lost())));
  }
  return losses.empty() ? "Almost no time is lost to any lock."
                        : fmt::format("Among the locks, {}.", fmt::join(losses, "; "));
}

// The first runs at one client count. That is the highest at which all runs settled, if there is one.
std::vector<const Profile*> leading_runs(const std::vector<Profile>& all) {
  const auto rank = [&](const Profile& run) {
    const auto is_unsettled = [&](const Profile& other) {
      return other.clients == run.clients && !other.unsteady_because.empty();
    };
    return std::pair(std::ranges::none_of(all, is_unsettled), run.clients);
  };
  const int clients = std::ranges::max_element(all, {}, rank)->clients;
  std::vector<const Profile*> runs;
  for (const Profile& run : all) {
    if (run.clients == clients && runs.size() < kMaxRunsSummarized) runs.push_back(&run);
  }
  return runs;
}

std::string describe_bottleneck(const Profile& run) {
  if (!run.tps) return fmt::format("the run of {} failed", run.variant);
  const std::string bottleneck = bottleneck_of(run);
  return bottleneck.empty() ? run.variant + " has no single bottleneck"
                            : fmt::format("the bottleneck of {} is {}", run.variant, bottleneck);
}

// Throughputs are compared only if both runs settled.
void summarize_findings(ReportSection& section, const Profiles& profiles) {
  const std::vector<const Profile*> runs = leading_runs(profiles.runs);
  std::vector<std::string> bottlenecks;
  std::string comparison;
  bool has_settled = true;
  for (const Profile* run : runs) {
    bottlenecks.push_back(describe_bottleneck(*run));
    has_settled &= run->unsteady_because.empty();
    if (const Profile* baseline = baseline_of(*run, profiles.runs); baseline != nullptr && comparison.empty())
      comparison = finding_between(*baseline, *run) + " ";
  }
  section.summary = fmt::format("{} at {}, {}.",
                                !profiles.sweep.is_simulated() ? "Measured"
                                : has_settled                  ? "In simulation"
                                                               : "In a simulation that did not settle",
                                counted(runs.front()->clients, "client"), fmt::join(bottlenecks, "; "));
  if (has_settled) section.details = comparison;
  if (std::ranges::any_of(runs, [](const Profile* run) { return run->tps.has_value(); }))
    section.details += describe_losses(runs);
}

Profiles with_unsafe_marked(Profiles profiles) {
  for (Profile& run : profiles.runs) {
    for (std::string* name : {&run.variant, &run.baseline}) {
      if (is_unsafe(profiles.sweep, *name)) *name = marked_unsafe(*name);
    }
  }
  return profiles;
}

// As in the table of callers, a frame leaves out the time spent waiting for a CPU or for the client. Callees
// are in alphabetical order, so that the graphs of two variants can be compared.
void add_frames(const Call& call, int depth, double start, std::vector<FlameFrame>& frames) {
  const Shares total = call.total();
  if (call.is_wait) {
    for (const State state : {State::spinning, State::asleep, State::io}) {
      if (total[state] > 0)
        frames.push_back({"[" + call.name + "]", words_for(state), depth, start, total[state]});
      start += total[state];
    }
    return;
  }
  if (total.in_engine() <= 0) return;
  frames.push_back({call.name, words_for(State::running), depth, start, total.in_engine()});
  std::vector<const Call*> callees;
  for (const Call& child : call.children) callees.push_back(&child);
  std::ranges::stable_sort(callees, {}, &Call::name);
  for (const Call* callee : callees) {
    add_frames(*callee, depth + 1, start, frames);
    start += callee->total().in_engine();
  }
  if (call.stalled > 0) frames.push_back({"[stalled]", kStalledWords, depth + 1, start, call.stalled});
}

// Every run gets the same events, and a chart has colours for only a few.
NamedList<double> leading_wait_events(const Profile& run, const std::vector<Profile>& all) {
  constexpr std::size_t kMaxEvents = 8;
  std::map<std::string, double> sums;
  for (const Profile& other : all) {
    for (const WaitEvent& event : wait_events_of(other)) sums[event.name] += event.share;
  }
  std::vector<Part> leading = largest_parts(sums);
  // The first gets the colour that running has in the flame graph.
  std::ranges::stable_partition(leading, [](const Part& part) { return part.name == kRunningEvent; });
  const std::vector<WaitEvent> own = wait_events_of(run);
  NamedList<double> shares;
  double rest = 1;
  for (const Part& part : first_of(leading, kMaxEvents)) {
    const auto event = std::ranges::find(own, part.name, &WaitEvent::name);
    rest -= shares.emplace_back(part.name, event != own.end() ? event->share : 0).second;
  }
  shares.emplace_back("others", std::max(0.0, rest));
  return shares;
}

}  // namespace

ReportSection profile_section(const Profiles& saved, const std::string& file) {
  const Profiles profiles = with_unsafe_marked(saved);
  ReportSection section = outline_section(file, profiles.sweep);
  section.title += ": profile";
  summarize_findings(section, profiles);
  section.tables = profile_tables(profiles, Format::markdown);
  for (const Profile& run : profiles.runs) {
    ProfileSeries& series = section.profiles.emplace_back(ProfileSeries{run.variant, run.clients, run.tps});
    for (const State state : kStates) series.states.emplace_back(words_for(state), run.time[state]);
    if (run.has_real_stacks) series.wait_events = leading_wait_events(run, profiles.runs);
    for (const LockStatistics& lock : run.locks) series.locks.emplace_back(lock.name, lock.time.lost());
    add_frames(run.calls, 0, 0, series.frames);
    series.findings = findings_among(run, profiles.runs);
  }
  section.notes = profiles.sweep.notes;
  section.notes.insert(section.notes.begin(), meaning_of_shares(profiles));
  return section;
}

}  // namespace contend::profiler
