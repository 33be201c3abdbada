#include "result/findings.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <set>

#include "support/text.hpp"

namespace contend {
namespace {

// The simulator cannot tell a ratio this close to 1 from 1.
constexpr double kModelResolution = 0.02;

// Nanoseconds for each transaction of a run that has a throughput.
using RunCost = std::optional<double> (*)(const Point&, const Run&);

std::optional<double> latency_ns(const Point& point, const Run& run) {
  return point.clients * 1e9 / *run.tps;
}

std::optional<double> server_cpu_ns(const Point& /*point*/, const Run& run) {
  const std::optional<double> microseconds = metric(run.details.per_transaction, "server_cpu_us");
  return microseconds ? std::optional(*microseconds * 1000) : std::nullopt;
}

// Fits a least-squares line to each repeat, whose runs lie close together in time, and returns the robust
// mean of the slopes.
std::optional<Mean> idle_slope(const std::vector<const Point*>& series, RunCost cost) {
  std::map<int, std::vector<std::pair<double, double>>> repeats;
  for (const Point* point : series) {
    const auto idle = static_cast<double>(std::strtoll(point->settings.at("idle").c_str(), nullptr, 10));
    for (const Run& run : point->runs) {
      const std::optional<double> nanoseconds = run.tps > 0.0 ? cost(*point, run) : std::nullopt;
      if (nanoseconds) repeats[run.repeat].emplace_back(idle, *nanoseconds);
    }
  }
  std::vector<double> slopes;
  for (const auto& entry : repeats) {
    const auto& samples = entry.second;
    double middle = 0;
    for (const auto& [idle, nanoseconds] : samples) middle += idle / static_cast<double>(samples.size());
    double products = 0;
    double squares = 0;
    for (const auto& [idle, nanoseconds] : samples) {
      products += (idle - middle) * nanoseconds;
      squares += (idle - middle) * (idle - middle);
    }
    if (samples.size() == series.size() && squares > 0) slopes.push_back(products / squares);
  }
  return robust_mean(slopes);
}

// "old idle=500 scale=1" is "old scale=1".
std::string without_idle(const Point& point) {
  const std::string part = " idle=" + point.settings.at("idle");
  std::string name = point.column;
  if (const std::size_t at = name.rfind(part); at != std::string::npos) name.erase(at, part.size());
  return name;
}

// A file that was only renamed does not differ.
std::set<std::string> names_that_differ(const Choices& before, const Choices& after) {
  std::set<std::string> names;
  for (const auto& [ours, theirs] : {std::pair(&before, &after), std::pair(&after, &before)}) {
    for (const auto& [name, text] : *ours) {
      const bool is_same = theirs->contains(name)
                               ? theirs->at(name) == text
                               : std::ranges::count(*theirs, text, &Choices::value_type::second) > 0;
      if (!is_same) names.insert(name);
    }
  }
  return names;
}

}  // namespace

ControlFindings control_findings(const Result& result, const ResultRatios& ratios) {
  ControlFindings findings;
  for (const Point& point : result.points) {
    if (is_control(point) || ratios.baseline_of(point) == nullptr) continue;
    const std::optional<JudgedRatio> ratio = ratios.of(point);
    if (!ratio || !ratio->interval || !ratios.floors().contains(point.clients)) {
      findings.unjudged.push_back(&point);
    } else if (ratio->is_significant()) {
      findings.beyond_floor.push_back(&point);
    }
  }
  return findings;
}

std::vector<IdleCost> idle_costs(const Result& result) {
  std::map<std::pair<int, std::string>, std::vector<const Point*>> all_series;
  for (const Point& point : result.points) {
    if (point.settings.contains("idle")) all_series[{point.clients, without_idle(point)}].push_back(&point);
  }
  std::vector<IdleCost> costs;
  for (const auto& [key, series] : all_series) {
    const std::optional<Mean> latency = idle_slope(series, latency_ns);
    const std::optional<Mean> cpu = idle_slope(series, server_cpu_ns);
    if (latency && cpu) costs.push_back({key.second, key.first, *latency, *cpu});
  }
  return costs;
}

NamedList<double> wait_shares(const Point& point) {
  std::map<std::string, double> counts;
  double total = 0;
  for (const Run& run : point.runs) {
    if (!run.tps || !run.wait_samples) continue;
    for (const auto& [name, count] : *run.wait_samples) {
      counts[name] += count;
      total += count;
    }
  }
  NamedList<double> shares;
  for (const auto& [name, count] : counts) shares.emplace_back(name, count / std::max(total, 1.0));
  std::stable_sort(shares.begin(), shares.end(), [](auto& a, auto& b) { return a.second > b.second; });
  return shares;
}

RatioRange range_of(const PerturbedRatio& perturbed) {
  RatioRange range{perturbed.ratio, perturbed.ratio, "fragile"};
  double widest = 0;
  std::string fails_with;  // a parameter with which a run stalled or failed
  const auto include = [&](const std::string& cause, double one, double other) {
    range.low = std::min({range.low, one, other});
    range.high = std::max({range.high, one, other});
    if (const double swing = std::abs(one - other); swing > widest) {
      widest = swing;
      range.depends_most_on = cause;
    }
  };
  for (const auto& [parameter, ratios] : perturbed.by_parameter) {
    if (!ratios[0] || !ratios[1]) fails_with = parameter;
    include(parameter, ratios[0].value_or(perturbed.ratio), ratios[1].value_or(perturbed.ratio));
  }
  for (const std::optional<double> ratio : perturbed.by_fit.value_or(std::vector<std::optional<double>>())) {
    if (!ratio) fails_with = "the fit";
    include("the fit", ratio.value_or(perturbed.ratio), perturbed.ratio);
  }
  const double gap = perturbed.ratio - 1;
  for (const auto& [rule, ratio] : perturbed.without_rule.value_or(NamedList<std::optional<double>>())) {
    if (!ratio) fails_with = rule;
    const double without = ratio.value_or(perturbed.ratio);
    include(rule, without, perturbed.ratio);
    if (std::abs(gap) > 2 * kModelResolution && (without - 1) / gap < 0.5) range.rests_on.push_back(rule);
  }
  if (!fails_with.empty()) {
    range.depends_most_on = fails_with;
  } else if (!range.rests_on.empty()) {
    return range;
  } else if (range.low > 1 + kModelResolution) {
    range.verdict = "robust win";
  } else if (range.high < 1 - kModelResolution) {
    range.verdict = "robust loss";
  } else if (range.low >= 1 - 2 * kModelResolution && range.high <= 1 + 2 * kModelResolution) {
    range.verdict = "no difference";
  }
  return range;
}

bool is_overloaded(const Point& point, double rate) {
  return rate * metric(point.details.statistics, kServiceTime).value_or(0) / 1000 >= point.clients;
}

std::vector<std::string> differing_inputs(const Provenance& before, const Provenance& after) {
  std::vector<std::string> found;
  if (before.scripts && after.scripts) {
    for (const std::string& name : names_that_differ(*before.scripts, *after.scripts)) {
      const bool is_in_both = before.scripts->contains(name) && after.scripts->contains(name);
      found.push_back("the workloads' texts differ: " + abbreviate(name) +
                      (is_in_both ? " has changed" : " is in only one of the files"));
    }
  }
  for (const auto& [name, hashes] : before.sources) {
    if (after.sources.contains(name) && after.sources.at(name) != hashes)
      found.push_back("the code differs: " + abbreviate(name) + ", its headers or its flags have changed");
  }
  const auto affinity = [](const Provenance& side) { return side.affinity.empty() ? "none" : side.affinity; };
  if (affinity(before) != affinity(after)) {
    found.push_back("the settings differ: --affinity is " + abbreviate(affinity(before)) + " and " +
                    abbreviate(affinity(after)));
  }
  return found;
}

bool is_saved_finding(const std::string& note) {
  constexpr std::array kPhrases{"The control's floor, within which",
                                "The control has too few sound runs",
                                "Beyond the floor: ",
                                "Could not be judged, for lack of sound runs: ",
                                "No difference is beyond the floor.",
                                "The other differences are within the floor.",
                                ": an idle connection adds "};
  return std::ranges::any_of(kPhrases, [&](const char* phrase) { return note.find(phrase) != note.npos; });
}

}  // namespace contend
