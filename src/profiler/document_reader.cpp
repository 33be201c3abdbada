// Reads a saved profile back, so that `show` and `report` compute the same findings and tables as `profile`.
#include <algorithm>
#include <cmath>

#include "profiler/output.hpp"
#include "support/errors.hpp"
#include "support/json.hpp"

namespace contend::profiler {
namespace {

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

std::vector<Part> parts_at(const Json& json, const char* key) {
  std::vector<Part> parts;
  for (const Json& item : list_at(json, key)) parts.push_back({item.at("name"), share_at(item, "part")});
  return parts;
}

// Each frame follows its caller. One that is too deep for the frames before it goes to the last of them.
Call read_frames(const Json& frames) {
  constexpr std::size_t kMaxDepth = 1000;
  Call root;
  std::vector<Call*> path;
  for (const Json& frame : frames) {
    path.resize(std::min({path.size(), kMaxDepth, std::max<std::size_t>(1, count_at(frame, "depth"))}));
    Call& call = *path.emplace_back(path.empty() ? &root : &path.back()->children.emplace_back());
    call = {frame.at("name"), frame.value("kind", "") == "wait", read_shares(frame)};
    call.stalled = std::min(share_at(frame, "stalled"), call.self[State::running]);
  }
  return root;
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
  run.has_real_stacks = json.contains("frames");
  if (run.has_real_stacks) run.calls = read_frames(json["frames"]);
  run.unsteady_because = text_at(json, "unsteady_because");
  for (const Json& item : list_at(json, "statements")) {
    run.statements.push_back({item.at("event"), text_at(item, "object"), item.at("statement"),
                              count_at(item, "waits"), share_at(item, "share")});
  }
  for (const Json& item : list_at(json, "locks")) {
    LockStatistics& lock =
        run.locks.emplace_back(LockStatistics{item.at("name"), count_at(item, "acquisitions"),
                                              count_at(item, "waits"), count_at(item, "spin_delays")});
    lock.time[State::spinning] = share_at(item, "spinning_share");
    lock.time[State::asleep] = std::max(0.0, share_at(item, "lost_share") - lock.time[State::spinning]);
    lock.hold = read_percentiles(item.value("hold_ns", Json()));
    lock.wait = read_percentiles(item.value("wait_ns", Json()));
    lock.callers = parts_at(item, "callers");
    for (const Json& holder : list_at(item, "holders")) {
      lock.holders.push_back({text_at(holder, "function"), holder.value("shared", false),
                              text_at(holder, "activity"), share_at(holder, "part")});
    }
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
                         count_at(item, "false_transfers"), share_at(item, "stalled_share"),
                         parts_at(item, "sources")});
  }
  if (json.contains("what_if")) run.what_if.emplace();
  for (const Json& item : list_at(json, "what_if"))
    run.what_if->push_back({item.at("lock"), read_gain(item)});
  if (json.contains("advice")) run.advice = read_advice(json["advice"]);
  return run;
}

}  // namespace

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

}  // namespace contend::profiler
