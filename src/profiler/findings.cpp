#include "profiler/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "profiler/gain_text.hpp"
#include "profiler/server_text.hpp"
#include "support/text.hpp"

namespace contend::profiler {
namespace {

// A cause is named if it takes this share of the time in the engine.
constexpr double kWorthNaming = 0.03;
// It is called the bottleneck if it takes this share.
constexpr double kBottleneck = 0.2;
// A change is mentioned only if it is at least this share of a transaction's latency.
constexpr double kMinChange = 0.01;

struct Cause {
  double share;
  std::string sentence;
};

// The share of each scope itself, wherever it is called from. The root's name is empty.
std::map<std::string, double> running_by_scope(const Profile& profile) {
  std::map<std::string, double> shares;
  visit_calls(profile.calls, [&](const Call& call, const CallPath& path) {
    if (!call.is_wait) shares[path.empty() ? "" : call.name] += call.self[State::running];
  });
  return shares;
}

std::map<std::string, double> io_by_event(const Profile& profile) {
  std::map<std::string, double> shares;
  visit_calls(profile.calls, [&](const Call& call, const CallPath& /*path*/) {
    if (call.self[State::io] > 0) shares[call.name] += call.self[State::io];
  });
  return shares;
}

// A server's wait event lasts until the process runs again, and its stalls are known by function.
void refine_uses(const Profile& profile, std::map<std::string, double>& uses) {
  const auto move = [&](double share, const std::string& from, const std::string& to) {
    uses[from] -= share;
    uses[to] += share;
  };
  visit_calls(profile.calls, [&](const Call& call, const CallPath& path) {
    if (call.stalled > 0 && !path.empty())
      move(call.stalled, "running in " + call.name, "stalled in " + call.name);
    if (!call.is_wait) return;
    move(call.self[State::cpu], words_for(State::cpu),
         call.self[State::client] > 0 ? words_for(State::client)
                                      : (call.self[State::io] > 0 ? "waiting for " : "lost to ") + call.name);
  });
  std::erase_if(uses, [](const auto& use) { return use.second < 1e-12; });
}

std::map<std::string, double> uses_of_time(const Profile& profile) {
  std::map<std::string, double> uses;
  for (const LockStatistics& lock : profile.locks) uses["lost to " + lock.name] = lock.time.lost();
  for (const auto& [event, share] : io_by_event(profile)) uses["waiting for " + event] = share;
  for (const auto& [scope, share] : running_by_scope(profile))
    uses[!scope.empty()            ? "running in " + scope
         : profile.has_real_stacks ? "running elsewhere"
                                   : "running outside the engine"] = share;
  for (const State state : {State::cpu, State::client}) uses[words_for(state)] = profile.time[state];
  if (profile.has_real_stacks) refine_uses(profile, uses);
  return uses;
}

// Returns the spinning that takes up at least half of a typical hold of `lock`, or null. Such a lock is slow
// only because of the lock inside it.
const SleepWhileHolding* spin_that_prolongs(const Profile& profile, const LockStatistics& lock) {
  if (lock.hold.samples == 0) return nullptr;
  const double held = to_seconds(lock.hold.p50) * static_cast<double>(lock.acquisitions);
  const double client_time = to_seconds(profile.window) * profile.clients;
  const auto found =
      std::find_if(profile.nested_spins.begin(), profile.nested_spins.end(), [&](const auto& spin) {
        return spin.held == lock.name && spin.awaited != lock.name && spin.share * client_time >= held / 2;
      });
  return found == profile.nested_spins.end() ? nullptr : &*found;
}

// Some of a server's sleeps, such as that for the leader of a group, are not for a lock.
std::string described(const LockStatistics& lock) {
  const bool is_lock = !lock.name.starts_with("IPC:") && !lock.name.starts_with("Extension:");
  return (is_lock ? "the lock " : "the wait event ") + lock.name;
}

std::string lock_cause_name(const Profile& profile, const LockStatistics& lock) {
  const SleepWhileHolding* spin = spin_that_prolongs(profile, lock);
  return spin == nullptr ? described(lock)
                         : fmt::format("spinning on {} while holding {}", spin->awaited, lock.name);
}

Cause lock_cause(const Profile& profile, const LockStatistics& lock) {
  std::map<std::string, double> callers{{profile.calls.name, std::numeric_limits<double>::min()}};
  visit_calls(profile.calls, [&](const Call& call, const CallPath& path) {
    if (call.is_wait && call.name == lock.name)
      callers[path.size() > 1 ? path[path.size() - 2] : profile.calls.name] += call.self.lost();
  });
  const auto [caller, there] = lock.callers.empty() ? largest_parts(callers).at(0) : lock.callers.front();
  std::string sentence =
      fmt::format("Clients lose {} of their time to {} ({} spinning, {} asleep), {} of that in {}.",
                  percent_text(lock.time.lost()), described(lock), percent_text(lock.time[State::spinning]),
                  percent_text(lock.time[State::asleep]), percent_text(there), caller);
  if (lock.time[State::spinning] >= kWorthNaming * profile.time.in_engine()) {
    sentence += fmt::format(" It has {} of all spinning.",
                            percent_text(lock.time[State::spinning] / profile.time[State::spinning]));
  }
  if (const SleepWhileHolding* spin = spin_that_prolongs(profile, lock)) {
    sentence += fmt::format(" Its holders spend most of their time in it spinning on {}.", spin->awaited);
  }
  return {lock.time.lost(), sentence + finding_on_holders(lock) + finding_on_statements(profile, lock.name)};
}

Cause line_cause(const HotLine& line) {
  const std::string place = line.lines == 1 ? "the cache line of " + line.name
                                            : fmt::format("{} cache lines of {}", line.lines, line.name);
  std::string sentence = fmt::format(
      "Clients stall for {} of their time on {}{}, which other cores keep taking.",
      percent_text(line.stalled_share), place,
      line.fields.empty() || line.name.ends_with('.' + line.fields[0]) ? "" : " (" + line.fields[0] + ")");
  if (!line.sources.empty())
    sentence +=
        fmt::format(" {} of that is at {}.", percent_text(line.sources[0].part), line.sources[0].name);
  if (line.is_falsely_shared()) {
    sentence += fmt::format(" False sharing causes {} of the transfers; padding would avoid those.",
                            percent_text(line.false_part()));
  }
  return {line.stalled_share, sentence};
}

// Each cause comes with a short name, for the sentence that names the bottleneck.
std::vector<std::pair<std::string, Cause>> causes_of(const Profile& profile) {
  std::vector<std::pair<std::string, Cause>> causes;
  for (const LockStatistics& lock : profile.locks) {
    if (lock.time.lost() > 0) causes.emplace_back(lock_cause_name(profile, lock), lock_cause(profile, lock));
  }
  for (const auto& [event, share] : io_by_event(profile)) {
    causes.emplace_back(
        event, Cause{share, fmt::format("Clients wait for {} during {} of their time.{}", event,
                                        percent_text(share), finding_on_statements(profile, event))});
  }
  for (const auto& [scope, share] : running_by_scope(profile)) {
    if (scope.empty() || share < kBottleneck / 2 * profile.time.in_engine()) continue;
    causes.emplace_back("the work in " + scope,
                        Cause{share, fmt::format("Clients spend {} of their running time in {}.",
                                                 percent_text(share / profile.time[State::running]), scope)});
  }
  std::erase_if(causes, [&](const auto& cause) {
    return cause.second.share < kWorthNaming * profile.time.in_engine();
  });
  std::stable_sort(causes.begin(), causes.end(),
                   [](const auto& a, const auto& b) { return a.second.share > b.second.share; });
  // A cache line comes last, because its stalls are part of the running and spinning above, and explain them.
  const bool has_hot_line =
      !profile.lines.empty() && profile.lines[0].stalled_share >= kWorthNaming * profile.time.in_engine();
  causes.resize(std::min<std::size_t>(causes.size(), 3));
  if (has_hot_line) causes.emplace_back("traffic on " + profile.lines[0].name, line_cause(profile.lines[0]));
  return causes;
}

// A sleep under a lock of the same kind matters however short it is, since such waits form chains. A real
// server always has a few.
const SleepWhileHolding* notable_nested_sleep(const Profile& profile) {
  const double least_in_chain = profile.has_real_stacks ? kWorthNaming / 10 : 0;
  const auto found = std::find_if(profile.nested.begin(), profile.nested.end(), [&](const auto& sleep) {
    return sleep.state == State::asleep &&
           sleep.share >=
               (sleep.awaited == sleep.held ? least_in_chain : kWorthNaming) * profile.time.in_engine();
  });
  return found == profile.nested.end() ? nullptr : &*found;
}

}  // namespace

std::vector<Change> changes_between(const Profile& before, const Profile& after) {
  std::map<std::string, Change> by_use;
  for (const auto& [what, share] : uses_of_time(before)) by_use[what].share_before = share;
  for (const auto& [what, share] : uses_of_time(after)) by_use[what].share_after = share;
  std::vector<Change> changes;
  for (const auto& [what, shares] : by_use) {
    if (shares.share_before == 0 && shares.share_after == 0) continue;
    changes.push_back({what, shares.share_before, shares.share_after,
                       before.microseconds_each(shares.share_before),
                       after.microseconds_each(shares.share_after)});
  }
  std::stable_sort(changes.begin(), changes.end(), [](const Change& a, const Change& b) {
    return std::abs(a.microseconds()) > std::abs(b.microseconds());
  });
  return changes;
}

std::string bottleneck_of(const Profile& profile) {
  const auto causes = causes_of(profile);
  const auto worst =
      std::ranges::max_element(causes, {}, [](const auto& cause) { return cause.second.share; });
  return worst != causes.end() && worst->second.share >= kBottleneck * profile.time.in_engine() ? worst->first
                                                                                                : "";
}

std::vector<std::string> findings_of(const Profile& profile) {
  if (!profile.tps) return {"The run failed: " + profile.failure};
  std::vector<std::string> sentences;
  if (const std::string bottleneck = bottleneck_of(profile); !bottleneck.empty()) {
    sentences.push_back(fmt::format("The bottleneck is {}.", bottleneck));
  } else {
    sentences.push_back(fmt::format("No single bottleneck: all locks together cost {} of the clients' time.",
                                    percent_text(profile.time.lost())));
  }
  for (const auto& [name, cause] : causes_of(profile)) sentences.push_back(cause.sentence);
  if (const SleepWhileHolding* sleep = notable_nested_sleep(profile)) {
    sentences.push_back(fmt::format(
        "Clients slept on {} while holding {}{} ({}, {} of their time), which delays every client "
        "that wants that lock.",
        sleep->awaited, sleep->awaited == sleep->held ? "another " : "", sleep->held,
        counted(sleep->sleeps, "sleep"), percent_text(sleep->share)));
  }
  if (profile.time[State::cpu] >= kBottleneck) {
    sentences.push_back(
        fmt::format("More threads want to run than there are CPUs: clients queue for one {} of the time.",
                    percent_text(profile.time[State::cpu])));
  }
  if (!profile.unsteady_because.empty())
    sentences.push_back(fmt::format("The run is not steady, because {}.", profile.unsteady_because));
  std::ranges::move(findings_on_gains(profile), std::back_inserter(sentences));
  return sentences;
}

// Queueing for a CPU and for the client follows from what the engine does, so it explains nothing.
std::string finding_between(const Profile& before, const Profile& after) {
  std::string text = fmt::format("{} has {:.2f} times the throughput of {}.", after.variant,
                                 after.tps.value() / before.tps.value(), before.variant);
  for (const Change& change : changes_between(before, after)) {
    if (change.what == words_for(State::cpu) || change.what == words_for(State::client)) continue;
    if (std::abs(change.microseconds()) < kMinChange * before.microseconds_each(1)) break;
    return text + fmt::format(" The largest change is that the time {} goes from {} to {} per transaction.",
                              change.what, time_text(change.microseconds_before),
                              time_text(change.microseconds_after));
  }
  return text;
}

std::vector<std::string> findings_among(const Profile& profile, const std::vector<Profile>& all) {
  std::vector<std::string> sentences = findings_of(profile);
  if (const Profile* baseline = baseline_of(profile, all))
    sentences.insert(sentences.begin(), finding_between(*baseline, profile));
  return sentences;
}

std::string leading_lock(const Profile& profile) {
  if (profile.locks.empty() || profile.locks[0].time.lost() < kWorthNaming * profile.time.in_engine())
    return "";
  const SleepWhileHolding* spin = spin_that_prolongs(profile, profile.locks[0]);
  return spin != nullptr ? spin->awaited : profile.locks[0].name;
}

std::string percent_text(double share) {
  if (share == 0) return "0%";
  if (share < 0.0001) return "<0.01%";
  return fmt::format("{:.{}f}%", share * 100, share < 0.001 ? 2 : 1);
}

std::string time_text(double microseconds) {
  const double size = std::abs(microseconds);
  if (size < 1) return fmt::format("{:.0f} ns", microseconds * 1e3);
  const double unit = size < 1e3 ? 1 : size < 1e6 ? 1e3 : 1e6;
  const int decimals = size / unit < 10 ? 2 : size / unit < 100 ? 1 : 0;
  return fmt::format("{:.{}f} {}", microseconds / unit, decimals,
                     unit == 1     ? "µs"
                     : unit == 1e3 ? "ms"
                                   : "s");
}

}  // namespace contend::profiler
