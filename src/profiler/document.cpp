// The contend-profile document. docs/schemas/profile.schema.json describes it.
#include "profiler/findings.hpp"
#include "profiler/output.hpp"
#include "profiler/server_text.hpp"
#include "support/json_text.hpp"

namespace contend::profiler {
namespace {

template <class Item>
Json array_of(const std::vector<Item>& items, Json (*convert)(const Item&)) {
  Json array = Json::array();
  for (const Item& item : items) array.push_back(convert(item));
  return array;
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json shares_json(const Shares& shares) {
  Json json;
  for (const State state : kStates) json[key_of(state)] = shares[state];
  return json;
}

Json percentiles_json(const Percentiles& times) {
  if (times.samples == 0) return nullptr;
  return {{"samples", times.samples},
          {"p50", times.p50.count()},
          {"p90", times.p90.count()},
          {"p99", times.p99.count()},
          {"max", times.longest.count()}};
}

Json part_json(const Part& part) { return {{"name", part.name}, {"part", part.part}}; }

Json holder_json(const Holder& holder) {
  return {{"function", text_or_null(holder.function)},
          {"shared", holder.is_shared},
          {"activity", text_or_null(holder.activity)},
          {"part", holder.part}};
}

Json statement_json(const StatementWait& wait) {
  return {{"event", wait.event},
          {"object", text_or_null(wait.object)},
          {"statement", wait.statement},
          {"waits", wait.waits},
          {"share", wait.share}};
}

Json wait_event_json(const WaitEvent& event) {
  return {{"name", event.name}, {"share", event.share}, {"waiting_for_cpu", event.waiting_for_cpu}};
}

Json lock_json(const LockStatistics& lock) {
  Json json{{"name", lock.name},
            {"acquisitions", lock.acquisitions},
            {"waits", lock.waits},
            {"lost_share", lock.time.lost()},
            {"spinning_share", lock.time[State::spinning]},
            {"asleep_share", lock.time[State::asleep]},
            {"spin_delays", lock.spin_delays},
            {"hold_ns", percentiles_json(lock.hold)},
            {"wait_ns", percentiles_json(lock.wait)}};
  if (!lock.callers.empty()) json["callers"] = array_of(lock.callers, part_json);
  if (!lock.holders.empty()) json["holders"] = array_of(lock.holders, holder_json);
  return json;
}

Json nested_json(const SleepWhileHolding& sleep) {
  return {{"awaited", sleep.awaited},
          {"held", sleep.held},
          {"state", key_of(sleep.state)},
          {"sleeps", sleep.sleeps},
          {"share", sleep.share}};
}

Json line_json(const HotLine& line) {
  Json json{{"name", line.name},
            {"fields", line.fields},
            {"lines", line.lines},
            {"stalled_share", line.stalled_share},
            {"transfers", line.transfers},
            {"across_sockets", line.across_sockets},
            {"false_transfers", line.false_transfers},
            {"false_sharing", line.is_falsely_shared()}};
  if (!line.sources.empty()) json["sources"] = array_of(line.sources, part_json);
  return json;
}

Json change_json(const Change& change) {
  return {{"what", change.what},
          {"share_before", change.share_before},
          {"share_after", change.share_after},
          {"us_before", change.microseconds_before},
          {"us_after", change.microseconds_after}};
}

Json interval_json(const std::optional<Interval>& interval) {
  return interval ? Json{interval->low, interval->high} : Json();
}

Json with_gain(Json json, const Gain& gain) {
  json.update({{"gain", gain.ratio},
               {"ci", interval_json(gain.interval)},
               {"model_range", interval_json(gain.model_range)},
               {"significant", gain.is_significant}});
  return json;
}

Json what_if_json(const WhatIf& what_if) { return with_gain({{"lock", what_if.lock}}, what_if.gain); }

Json remedy_json(const Remedy& remedy) {
  return with_gain({{"change", remedy.change},
                    {"kind", remedy.kind},
                    {"released_in", text_or_null(remedy.released_in)},
                    {"caveat", text_or_null(remedy.caveat)}},
                   remedy.gain);
}

Json call_json(const Call& call) {
  return {{"name", call.name},
          {"kind", call.is_wait ? "wait" : "scope"},
          {"time", shares_json(call.total())},
          {"children", array_of(call.children, call_json)}};
}

// Real stacks are deeper than JSON should be nested.
Json frames_json(const Call& root) {
  Json frames = Json::array();
  visit_calls(root, [&](const Call& call, const CallPath& path) {
    Json& frame = frames.emplace_back(Json{{"depth", path.size()}, {"name", call.name}});
    if (call.is_wait) frame["kind"] = "wait";
    for (const State state : kStates) {
      if (call.self[state] > 0) frame[key_of(state)] = call.self[state];
    }
    if (call.stalled > 0) frame["stalled"] = call.stalled;
  });
  return frames;
}

Json run_json(const Profile& run, const Profiles& profiles) {
  Json json{{"variant", run.variant}, {"clients", run.clients}, {"tps", or_null(run.tps)}};
  if (!run.tps) {
    json.update({{"failure", run.failure}, {"time", Json::object()}, {"locks", Json::array()}});
    return json;
  }
  json.update({{"transactions", run.transactions},
               {"seconds", to_seconds(run.window)},
               {"findings", findings_of(run)},
               {"time", shares_json(run.time)},
               {"locks", array_of(run.locks, lock_json)},
               {"asleep_while_holding", array_of(run.nested, nested_json)},
               {"spinning_while_holding", array_of(run.nested_spins, nested_json)}});
  if (profiles.sweep.is_simulated()) json["unsteady_because"] = text_or_null(run.unsteady_because);
  if (run.has_real_stacks) {
    json.update({{"wait_events", array_of(wait_events_of(run), wait_event_json)},
                 {"statements", array_of(run.statements, statement_json)},
                 {"frames", frames_json(run.calls)}});
  } else {
    json["callers"] = call_json(run.calls);
  }
  if (profiles.sweep.origin == "simulated") json["lines"] = array_of(run.lines, line_json);
  if (run.what_if) json["what_if"] = array_of(*run.what_if, what_if_json);
  if (run.advice) {
    json["advice"] = {{"lock", text_or_null(run.advice->lock)},
                      {"tried", run.advice->tried},
                      {"remedies", array_of(run.advice->remedies, remedy_json)}};
  }
  if (const Profile* baseline = baseline_of(run, profiles.runs)) {
    json["comparison"] = {{"baseline", baseline->variant},
                          {"finding", finding_between(*baseline, run)},
                          {"changes", array_of(changes_between(*baseline, run), change_json)}};
  }
  return json;
}

}  // namespace

std::string profile_document(const Profiles& profiles) {
  const Result& sweep = profiles.sweep;
  Json document{{"format", "contend-profile"},    {"version", 1},
                {"experiment", sweep.experiment}, {"origin", sweep.origin},
                {"machine", sweep.machine},       {"settings", sweep.settings}};
  Json runs = Json::array();
  for (const Profile& run : profiles.runs) {
    const Point& point = *sweep.find(run.variant, run.clients);
    runs.emplace_back(run_json(run, profiles))["variants"] = point.variants;
  }
  if (sweep.columns.size() == 1) document.update(runs.back());
  document["profiles"] = std::move(runs);
  document["seed"] = or_null(sweep.seed);
  document["notes"] = sweep.notes;
  document.update(to_json(sweep.provenance));
  return json_page(document);
}

}  // namespace contend::profiler
