// Reads a saved profile back, so that a report computes the same findings and tables as the terminal.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "profiler/findings.hpp"
#include "profiler/output.hpp"
#include "support/errors.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace contend::profiler {
namespace {

constexpr std::size_t kMaxRunsSummarized = 3;

// A smaller share would be written as 0.0%.
constexpr double kMinShare = 0.0005;

Json list_at(const Json& json, const char* key) { return json.value(key, Json::array()); }
double share_at(const Json& json, const char* key) { return std::clamp(json.value(key, 0.0), 0.0, 1.0); }
std::uint64_t count_at(const Json& json, const char* key) { return json.value(key, std::uint64_t{0}); }

Shares read_shares(const Json& json) {
  Shares shares{};
  for (const State state : kStates) shares[state] = share_at(json, key_of(state));
  return shares;
}

Percentiles read_percentiles(const Json& json) {
  if (json.is_null()) return {};
  const auto time = [&](const char* key) { return Duration(count_at(json, key)); };
  return {count_at(json, "samples"), time("p50"), time("p90"), time("p99"), time("max")};
}

// The document has each call's total time. Its own time is what its children leave.
Call read_call(const Json& json) {
  Call call{json.at("name"), json.at("kind") == "wait", read_shares(json.at("time"))};
  for (const Json& child : json.at("children")) {
    const Shares total = call.children.emplace_back(read_call(child)).total();
    for (const State state : kStates) call.self[state] -= total[state];
  }
  for (double& share : call.self.values) share = share < 1e-12 ? 0 : share;  // a rounding error
  return call;
}

std::string text_at(const Json& json, const char* key) {
  return json.value(key, Json()).is_null() ? "" : json[key].get<std::string>();
}

std::optional<Interval> interval_at(const Json& json, const char* key) {
  if (json.value(key, Json()).is_null()) return {};
  return Interval{json[key].at(0), json[key].at(1)};
}

Gain read_gain(const Json& json) {
  return {json.at("gain"), interval_at(json, "ci"), interval_at(json, "model_range"),
          json.value("significant", false)};
}

Advice read_advice(const Json& json) {
  Advice advice{text_at(json, "lock"), list_at(json, "tried")};
  for (const Json& item : list_at(json, "remedies")) {
    advice.remedies.push_back({item.at("change"), item.at("kind"), text_at(item, "released_in"),
                               text_at(item, "caveat"), read_gain(item)});
  }
  return advice;
}

Profile read_run(const Json& json) {
  Profile run{.variant = json.at("variant"),
              .baseline = json.value("comparison", Json::object()).value("baseline", ""),
              .clients = json.at("clients"),
              .failure = json.value("failure", ""),
              .time = read_shares(json.value("time", Json::object()))};
  if (!json.at("tps").is_null()) run.tps = json["tps"].get<double>();
  run.window = Duration(std::llround(std::clamp(json.value("seconds", 0.0), 0.0, 1e9) * 1e9));
  if (json.contains("callers")) run.calls = read_call(json["callers"]);
  for (const Json& item : list_at(json, "locks")) {
    LockStatistics& lock =
        run.locks.emplace_back(LockStatistics{item.at("name"), count_at(item, "acquisitions"),
                                              count_at(item, "waits"), count_at(item, "spin_delays")});
    lock.time[State::spinning] = share_at(item, "spinning_share");
    lock.time[State::asleep] = std::max(0.0, share_at(item, "lost_share") - lock.time[State::spinning]);
    lock.hold = read_percentiles(item.value("hold_ns", Json()));
    lock.wait = read_percentiles(item.value("wait_ns", Json()));
  }
  for (const Json& item : list_at(json, "asleep_while_holding")) {
    run.nested.push_back({item.at("awaited"), item.at("held"),
                          item.at("state") == key_of(State::io) ? State::io : State::asleep,
                          count_at(item, "sleeps"), share_at(item, "share")});
  }
  for (const Json& item : list_at(json, "spinning_while_holding")) {
    run.nested_spins.push_back({item.at("awaited"), item.at("held"), State::spinning,
                                count_at(item, "sleeps"), share_at(item, "share")});
  }
  for (const Json& item : list_at(json, "lines")) {
    run.lines.push_back({item.at("name"), item.at("fields"), count_at(item, "lines"),
                         count_at(item, "transfers"), count_at(item, "across_sockets"),
                         count_at(item, "false_transfers"), share_at(item, "stalled_share")});
  }
  if (json.contains("what_if")) run.what_if.emplace();
  for (const Json& item : list_at(json, "what_if"))
    run.what_if->push_back({item.at("lock"), read_gain(item)});
  if (json.contains("advice")) run.advice = read_advice(json["advice"]);
  return run;
}

Profiles read_profiles(Json document, const std::string& file) {
  Profiles profiles;
  for (const Json& run : list_at(document, "profiles")) profiles.runs.push_back(read_run(run));
  if (profiles.runs.empty())
    throw InputError(file + ": \"profiles\" is missing or empty, so there is nothing to report");
  // The keys that describe the sweep are those of a result.
  document.erase("profiles");
  document.update({{"format", "contend-result"}, {"columns", {"clients", "tps"}}, {"rows", Json::array()}});
  profiles.sweep = result_from_json(document, file);
  return profiles;
}

std::string describe_losses(const Profile& run) {
  if (!run.tps) return fmt::format("the run of {} failed", run.variant);
  const auto worst = std::ranges::max_element(run.locks, {}, [](auto& lock) { return lock.time.lost(); });
  if (worst == run.locks.end() || worst->time.lost() < kMinShare)
    return run.variant + " loses almost no time to any lock";
  return fmt::format("{} loses most to {}, {} of client time", run.variant, worst->name,
                     percent_text(worst->time.lost()));
}

std::string summarize_losses(const Profiles& profiles) {
  const int clients = std::ranges::max_element(profiles.runs, {}, &Profile::clients)->clients;
  std::vector<std::string> losses;
  for (const Profile& run : profiles.runs) {
    if (run.clients == clients && losses.size() < kMaxRunsSummarized) losses.push_back(describe_losses(run));
  }
  return fmt::format("{} at {}, {}.", profiles.sweep.is_simulated() ? "In simulation," : "Measured",
                     counted(clients, "client"), fmt::join(losses, "; "));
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
}

}  // namespace

ReportSection profile_section(const Json& document, const std::string& file) {
  const Profiles profiles = read_profiles(document, file);
  ReportSection section = outline_section(file, profiles.sweep);
  section.title += ": profile";
  section.summary = summarize_losses(profiles);
  section.details = "Percentages of time are of all the clients' time in the measured window.";
  section.tables = profile_tables(profiles, Format::markdown);
  for (const Profile& run : profiles.runs) {
    ProfileSeries& series = section.profiles.emplace_back(ProfileSeries{run.variant, run.clients, run.tps});
    for (const State state : kStates) series.states.emplace_back(words_for(state), run.time[state]);
    for (const LockStatistics& lock : run.locks) series.locks.emplace_back(lock.name, lock.time.lost());
    add_frames(run.calls, 0, 0, series.frames);
    series.findings = findings_among(run, profiles.runs);
  }
  section.notes = profiles.sweep.notes;
  return section;
}

}  // namespace contend::profiler
