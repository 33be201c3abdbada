#include "runs/ledger.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/errors.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace contend {
namespace {

Choices shared_settings(const std::vector<Column>& columns) {
  Choices shared = columns.empty() ? Choices() : columns.front().settings;
  for (const Column& column : columns) keep_shared(shared, column.settings);
  return shared;
}

Json plan_record(const Plan& plan) {
  const auto duration = [](std::optional<Duration> value) {
    return value ? Json(format_duration(*value)) : Json();
  };
  Json identity = Json::array();
  for (const auto& item : plan.identity.items()) identity.push_back(item.key());
  return {{"repeats", plan.repeats},
          {"duration", duration(plan.duration)},
          {"warmup", duration(plan.warmup)},
          {"identity", identity}};
}

// All that two results of one plan agree on.
Json plan_essence(const Result& result) {
  const auto extra = [&](const std::string& key) { return result.extra.value(key, Json()); };
  Json essence = {{"experiment", result.experiment},
                  {"origin", result.origin},
                  {"machine", result.machine},
                  {"columns", result.columns},
                  {"clients", result.client_counts()},
                  {"settings", result.settings},
                  {"seed", extra("seed")},
                  {"stat", extra("stat")}};
  const Json& plan = result.extra["plan"];
  for (const char* key : {"repeats", "duration", "warmup"}) essence[key] = plan.value(key, Json());
  for (const Point& point : result.points) {
    if (point.clients != result.points.front().clients) break;
    essence["column " + point.column] = {{"variants", point.variants}, {"settings", point.settings}};
  }
  for (const Json& key : plan["identity"]) {
    if (key != "build") essence[key.get<std::string>()] = extra(key.get<std::string>());
  }
  return essence;
}

std::optional<std::string> json_difference(const std::string& path, const Json& found, const Json& expected) {
  if (found.is_object() && expected.is_object()) {
    for (const Json* side : {&expected, &found}) {
      for (const auto& item : side->items()) {
        const std::string& key = item.key();
        auto difference = json_difference(path.empty() ? key : path + "." + key, found.value(key, Json()),
                                          expected.value(key, Json()));
        if (difference) return difference;
      }
    }
    return std::nullopt;
  }
  const auto text = [](const Json& value) { return value.is_null() ? "unset" : json_line(value); };
  if (found == expected || text(found) == text(expected)) return std::nullopt;
  return fmt::format("{} is {}, not {}", abbreviate(path), abbreviate(text(found)),
                     abbreviate(text(expected)));
}

auto place_of_repeat(const std::vector<Run>& runs, int repeat) {
  return std::partition_point(runs.begin(), runs.end(), [&](const Run& run) { return run.repeat < repeat; });
}

bool has_repeat(const Point& point, int repeat) {
  const auto place = place_of_repeat(point.runs, repeat);
  return place != point.runs.end() && place->repeat == repeat;
}

}  // namespace

Result outline_of(const Plan& plan) {
  Result result{plan.experiment, plan.origin, plan.machine, shared_settings(plan.columns)};
  for (const Column& column : plan.columns) {
    result.columns.push_back(column.name);
    if (!column.baseline.empty()) result.baselines[column.name] = column.baseline;
  }
  for (const int clients : plan.clients) {
    for (const Column& column : plan.columns) {
      result.points.push_back({column.name, clients, column.variants, column.settings});
    }
  }
  result.extra = {{"stat", plan.stat}, {"seed", plan.seed}, {"plan", plan_record(plan)}};
  for (const Json* keys : {&plan.context, &plan.identity}) {
    for (const auto& [key, value] : keys->items()) result.extra[key] = value;
  }
  return result;
}

void require_plan(const Result& result, const std::string& source) {
  const Json plan = result.extra.value("plan", Json());
  const auto is_text = [](const Json& value) { return value.is_string(); };
  const bool sound =
      plan.contains("repeats") && plan["repeats"].is_number_integer() && plan["repeats"] >= 1 &&
      plan["repeats"] <= kMaxPlanRuns / std::max<std::size_t>(1, result.points.size()) &&
      plan.contains("identity") && std::all_of(plan["identity"].begin(), plan["identity"].end(), is_text) &&
      is_text(result.extra.value("stat", Json()));
  if (!sound) {
    throw InputError(fmt::format(
        "{} records no plan: only files that `sweep` or `pg` wrote can be resumed or merged", source));
  }
}

std::optional<std::string> plan_difference(const Result& result, const Result& expected) {
  return json_difference("", plan_essence(result), plan_essence(expected));
}

int shard_of(std::size_t row, int repeat, int repeats, int shards) {
  return static_cast<int>((static_cast<std::int64_t>(row) * repeats + repeat) % shards) + 1;
}

Ledger::Ledger(Result outline)
    : result_(std::move(outline)),
      repeats_(result_.extra["plan"]["repeats"].get<int>()),
      stat_(parse_stat(result_.extra["stat"].get<std::string>())),
      stale_(result_.points.size(), true) {
  for (std::size_t position = 0; position < result_.points.size(); ++position) {
    Point& point = result_.points[position];
    point.runs.clear();
    positions_[{point.clients, point.column}] = position;
  }
}

bool Ledger::has(const std::string& column, int clients, int repeat) const {
  return has_repeat(result_.points[positions_.at({clients, column})], repeat);
}

bool Ledger::add(const std::string& column, int clients, Run run) {
  const auto position = positions_.find({clients, column});
  if (position == positions_.end() || run.repeat >= repeats_) return false;
  Point& point = result_.points[position->second];
  if (has_repeat(point, run.repeat)) return false;
  const auto place = place_of_repeat(point.runs, run.repeat);
  point.runs.insert(place, std::move(run));
  stale_[position->second] = true;
  ++size_;
  return true;
}

std::size_t Ledger::add_all(const Result& other) {
  const std::size_t before = size_;
  for (const Point& point : other.points) {
    for (const Run& run : point.runs) add(point.column, point.clients, run);
  }
  return size_ - before;
}

void Ledger::keep_conclusions_of(const Result& saved) {
  if (saved.extra.contains("missing_runs") || saved.extra.contains("shard")) return;
  for (const auto& [key, value] : saved.extra.items()) result_.extra.emplace(key, Json(value));
}

std::vector<Ledger::Gap> Ledger::gaps(int shard, int shards) const {
  std::vector<Gap> missing;
  for (std::size_t position = 0; position < result_.points.size(); ++position) {
    const Point& point = result_.points[position];
    for (int repeat = 0; repeat < repeats_; ++repeat) {
      const bool ours = shard_of(position / result_.columns.size(), repeat, repeats_, shards) == shard;
      if (ours && !has_repeat(point, repeat)) missing.push_back({&point, repeat});
    }
  }
  return missing;
}

const Result& Ledger::result(int shard, int shards) {
  for (std::size_t position = 0; position < result_.points.size(); ++position) {
    if (!stale_[position]) continue;
    stale_[position] = false;
    Point& point = result_.points[position];
    summarize(point, stat_);
    // An engine that failed its audit once is wrong, and its other runs were lucky. A server that lost a
    // client once is only unreliable.
    if (result_.origin != "postgres" && figures_of(point.runs).size() < point.runs.size()) {
      point.tps.reset();
      point.interval.reset();
    }
  }
  result_.extra.erase("shard");
  result_.extra.erase("missing_runs");
  if (shards > 1) result_.extra["shard"] = fmt::format("{}/{}", shard, shards);
  if (const std::size_t missing = gaps(shard, shards).size(); missing > 0)
    result_.extra["missing_runs"] = missing;
  return result_;
}

}  // namespace contend
