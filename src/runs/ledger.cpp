#include "runs/ledger.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "result/findings.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace contend {
namespace {

Choices shared_settings(const std::vector<Column>& columns) {
  Choices shared = columns.empty() ? Choices() : columns.front().settings;
  for (const Column& column : columns) keep_shared(shared, column.settings);
  return shared;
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
  const auto text = [](std::optional<Duration> time) {
    return time ? std::optional(format_duration(*time)) : std::nullopt;
  };
  result.stat = plan.stat;
  result.seed = plan.seed;
  result.plan = {plan.repeats, text(plan.duration), text(plan.warmup)};
  result.provenance = plan.provenance;
  result.notes = plan.notes;
  return result;
}

void require_plan(const Result& result, const std::string& source) {
  const auto repeats = static_cast<std::size_t>(result.plan ? result.plan->repeats : 0);
  if (repeats == 0 || repeats * result.points.size() > kMaxPlanRuns || result.stat.empty()) {
    throw InputError(fmt::format(
        "{} records no plan: only files that `sweep` or `pg` wrote can be resumed or merged", source));
  }
}

std::optional<std::string> plan_difference(const Result& result, const Result& expected) {
  const NamedList<std::string> found = plan_facts(result);
  const NamedList<std::string> wanted = plan_facts(expected);
  Choices found_by_path(found.begin(), found.end());
  Choices wanted_by_path(wanted.begin(), wanted.end());
  for (const NamedList<std::string>* side : {&wanted, &found}) {
    for (const auto& [path, unused] : *side) {
      const std::string& is = found_by_path.try_emplace(path, "unset").first->second;
      const std::string& should_be = wanted_by_path.try_emplace(path, "unset").first->second;
      if (is != should_be)
        return fmt::format("{} is {}, not {}", abbreviate(path), abbreviate(is), abbreviate(should_be));
    }
  }
  return std::nullopt;
}

Ledger::Ledger(Result outline)
    : result_(std::move(outline)),
      repeats_(result_.plan.value().repeats),
      stat_(parse_stat(result_.stat)),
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

void Ledger::keep_additions_of(const Result& saved) {
  if (saved.missing_runs == 0 && saved.shard.empty()) result_.sensitivity = saved.sensitivity;
  keep_notes_of(saved);
  result_.publication = saved.publication;
  result_.unknown_keys = saved.unknown_keys;
  for (const Point& point : saved.points) {
    if (const auto position = positions_.find({point.clients, point.column}); position != positions_.end())
      result_.points[position->second].unknown_keys = point.unknown_keys;
  }
}

void Ledger::keep_notes_of(const Result& other) {
  for (const std::string& note : other.notes) {
    if (!is_saved_finding(note)) result_.add_note(note);
  }
}

int Ledger::shard_of(std::size_t row, int repeat, int shards) const {
  const bool shares_starts =
      result_.origin == "simulated" && (!result_.plan.value().duration || result_.is_of_postgres());
  return static_cast<int>((shares_starts ? row : row * repeats_ + repeat) % shards) + 1;
}

std::vector<Ledger::Gap> Ledger::gaps(int shard, int shards) const {
  std::vector<Gap> missing;
  for (std::size_t position = 0; position < result_.points.size(); ++position) {
    const Point& point = result_.points[position];
    for (int repeat = 0; repeat < repeats_; ++repeat) {
      const bool ours = shard_of(position / result_.columns.size(), repeat, shards) == shard;
      if (ours && !has_repeat(point, repeat)) missing.push_back({&point, repeat});
    }
  }
  return missing;
}

void Ledger::refresh(std::size_t position) {
  if (!stale_[position]) return;
  stale_[position] = false;
  Point& point = result_.points[position];
  summarize(point, stat_);
  // One failed run of the engine voids the point, because its other runs were only lucky. A PostgreSQL
  // server that lost a client once is only unreliable, so its other runs still count.
  if (result_.origin != "postgres" && throughputs_of(point.runs).size() < point.runs.size()) {
    point.tps.reset();
    point.interval.reset();
  }
}

Result Ledger::row(int clients) {
  Result row{.origin = result_.origin,
             .columns = result_.columns,
             .baselines = result_.baselines,
             .provenance = result_.provenance};
  for (const std::string& column : result_.columns) {
    const std::size_t position = positions_.at({clients, column});
    refresh(position);
    row.points.push_back(result_.points[position]);
  }
  return row;
}

const Result& Ledger::result(int shard, int shards) {
  for (std::size_t position = 0; position < result_.points.size(); ++position) refresh(position);
  result_.shard = shards > 1 ? fmt::format("{}/{}", shard, shards) : "";
  result_.missing_runs = gaps(shard, shards).size();
  return result_;
}

}  // namespace contend
