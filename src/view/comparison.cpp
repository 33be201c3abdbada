#include "view/comparison.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "result/findings.hpp"
#include "support/errors.hpp"
#include "support/names.hpp"
#include "support/text.hpp"
#include "view/wording.hpp"

namespace contend {
namespace {

constexpr double kNearThePeak = 0.95;

struct ColumnPair {
  std::string baseline, candidate;
};

bool has_column(const Result& result, const std::string& name) {
  return std::find(result.columns.begin(), result.columns.end(), name) != result.columns.end();
}

std::vector<ColumnPair> pairs_within(const NamedResult& only, const ComparisonRequest& request) {
  const Result& result = only.result;
  std::vector<ColumnPair> pairs;
  for (const std::string& column : result.columns) {
    if (request.candidate && column != request.candidate) continue;
    std::string baseline = request.baseline.value_or(result.baseline_of(column));
    if (baseline.empty() && request.candidate && result.columns.size() == 2)
      baseline = result.columns[column == result.columns[0] ? 1 : 0];
    if (!baseline.empty() && baseline != column) pairs.push_back({baseline, column});
  }
  if (!pairs.empty()) return pairs;
  throw InputError(result.columns.size() == 1
                       ? fmt::format("{} has one column; give a second file to compare it with", only.source)
                       : "name two different columns with --baseline and --candidate");
}

std::vector<ColumnPair> pairs_across(const NamedResult& old, const NamedResult& fresh,
                                     const ComparisonRequest& request) {
  const auto counterpart = [](const std::optional<std::string>& given,
                              const std::optional<std::string>& other, const Result& result) {
    if (given) return *given;
    return other && has_column(result, *other) ? *other : result.columns.size() == 1 ? result.columns[0] : "";
  };
  std::vector<ColumnPair> pairs;
  for (const std::string& column : fresh.result.columns) {
    if (!request.baseline && !request.candidate && has_column(old.result, column))
      pairs.push_back({column, column});
  }
  if (!pairs.empty()) return pairs;
  const ColumnPair pair{counterpart(request.baseline, request.candidate, old.result),
                        counterpart(request.candidate, request.baseline, fresh.result)};
  if (!pair.baseline.empty() && !pair.candidate.empty()) return {pair};
  throw InputError(fmt::format(
      "the files have no column in common; choose --baseline from {} ({}) and --candidate from {} ({})",
      old.source, fmt::join(old.result.columns, ", "), fresh.source, fmt::join(fresh.result.columns, ", ")));
}

Curve curve_of(const std::string& name, const std::string& column, const ResultRatios& index,
               const std::vector<int>& counts) {
  std::vector<const Point*> points;
  for (const int clients : counts) {
    if (const Point* point = index.find(column, clients); point != nullptr && point->tps)
      points.push_back(point);
  }
  if (points.empty()) return {name};
  const Point& peak =
      **std::max_element(points.begin(), points.end(), [](auto* a, auto* b) { return a->tps < b->tps; });
  const Point* knee = *std::find_if(points.begin(), points.end(),
                                    [&](auto* point) { return point->tps >= kNearThePeak * *peak.tps; });
  return {name,
          *peak.tps,
          peak.clients,
          knee == points.back() ? std::nullopt : std::optional(knee->clients),
          *points.back()->tps,
          points.back()->clients,
          peak.first_unsteady() == nullptr && knee->first_unsteady() == nullptr &&
              points.back()->first_unsteady() == nullptr};
}

// Simulated runs with one seed draw the same random numbers, so they are pairs even in separate sweeps.
bool share_seeds(const Point& a, const Point& b) {
  const std::size_t both = std::min(a.runs.size(), b.runs.size());
  return std::equal(a.runs.begin(), a.runs.begin() + static_cast<std::ptrdiff_t>(both), b.runs.begin(),
                    [](const Run& x, const Run& y) { return x.seed != 0 && x.seed == y.seed; });
}

class Comparer {
 public:
  Comparer(const std::vector<NamedResult>& results, const ComparisonRequest& request)
      : old_(results.front()),
        new_(results.back()),
        old_index_(old_.result),
        new_index_(new_.result),
        old_counts_(old_.result.client_counts()),
        new_counts_(new_.result.client_counts()),
        request_(request) {}

  Comparison run() {
    if (request_.baseline) choose_name("column", *request_.baseline, old_.result.columns);
    if (request_.candidate) choose_name("column", *request_.candidate, new_.result.columns);
    const std::vector<ColumnPair> pairs =
        is_one_file() ? pairs_within(old_, request_) : pairs_across(old_, new_, request_);
    const auto describe = [](const Result& result) {
      return describe_result(result) + describe_release(result, ", ");
    };
    comparison_.subject = describe(old_.result);
    comparison_.unit = throughput_unit(old_.result);
    if (describe(new_.result) != comparison_.subject) comparison_.subject += " and " + describe(new_.result);
    comparison_.simulated = old_.result.is_simulated() || new_.result.is_simulated();
    comparison_.fail_below = request_.fail_below;
    for (const ColumnPair& pair : pairs) count_tests(pair);
    for (const ColumnPair& pair : pairs) comparison_.pairs.push_back(compare_pair(pair));
    if (rated_ == 0 && comparison_.regressions().empty()) {
      throw InputError(
          "the two sides have no client count at which both have a throughput; run them with the same "
          "--clients");
    }
    warn_of_circumstances();
    for (const ColumnPair& pair : pairs) warn_of_settings(pair);
    warn_of_doubt();
    return std::move(comparison_);
  }

 private:
  bool is_one_file() const { return &old_ == &new_; }

  void warn(const std::string& warning) {
    if (warned_.insert(warning).second) comparison_.warnings.push_back(warning);
  }

  void count_tests(const ColumnPair& pair) {
    for (const int clients : old_counts_) {
      const Point* baseline = old_index_.find(pair.baseline, clients);
      const Point* candidate = new_index_.find(pair.candidate, clients);
      if (baseline != nullptr && candidate != nullptr && is_repeated(*baseline) && is_repeated(*candidate))
        ++comparison_.tests;
    }
  }

  ComparedPair compare_pair(const ColumnPair& pair) {
    const bool namesakes = pair.baseline == pair.candidate;
    ComparedPair compared{
        curve_of(pair.baseline + (namesakes ? " (before)" : ""), pair.baseline, old_index_, old_counts_),
        curve_of(pair.candidate + (namesakes ? " (after)" : ""), pair.candidate, new_index_, new_counts_)};
    for (const int clients : old_counts_) {
      const Point* baseline = old_index_.find(pair.baseline, clients);
      const Point* candidate = new_index_.find(pair.candidate, clients);
      if (baseline != nullptr && candidate != nullptr)
        compared.rows.push_back(compare_points(*baseline, *candidate));
    }
    return compared;
  }

  ComparedRow compare_points(const Point& baseline, const Point& candidate) {
    const bool simulated = old_.result.origin == "simulated" && new_.result.origin == "simulated";
    const bool paired =
        is_one_file() ? old_.result.is_interleaved() : simulated && share_seeds(baseline, candidate);
    const std::optional<double> floor =
        std::max(old_index_.floor_at(baseline.clients), new_index_.floor_at(baseline.clients));
    ComparedRow row{baseline.clients, baseline.tps, candidate.tps,
                    judge_ratio(candidate, baseline, paired, floor, comparison_.tests)};
    if (!row.ratio) {
      row.regression =
          request_.fail_below && baseline.tps && !candidate.tps && candidate.first_failure() != nullptr;
      return row;
    }
    ++rated_;
    JudgedRatio& ratio = *row.ratio;
    for (const NamedResult* side : {&old_, &new_}) {
      if (const auto& error = side->result.provenance.model_error) apply_model_error(ratio, *error);
    }
    ratio.interval = ratio_of(candidate, baseline, paired, comparison_.tests)->interval;
    const double threshold = request_.fail_below.value_or(0.95);
    const bool is_below = request_.fail_below && ratio.value < threshold;
    // A threshold above 1 demands a gain, and a row that clearly lacks it fails too.
    const bool lacks_gain =
        threshold > 1 && ratio.interval && ratio.interval->high < threshold - floor.value_or(0);
    row.regression = is_below && (ratio.verdict == RatioVerdict::slower || lacks_gain);
    if (!ratio.interval) ++unrepeated_;
    if (ratio.interval && !ratio.differs_by(0) && ratio.interval->low < std::min(threshold, 1.0))
      ++undecided_;
    if (is_below && !row.regression)
      ++(ratio.differs_by(0) && ratio.is_within_model_error() ? within_model_ : let_through_);
    if (is_below && !row.regression && ratio.is_decided_by_floor && ratio.differs_by(0))
      warn(explain_floor(candidate.column, row.clients, ratio));
    return row;
  }

  void warn_if_different(std::string_view what, const std::string& before, const std::string& after) {
    if (before == after) return;
    const auto shown = [](const std::string& text) { return text.empty() ? "unknown" : abbreviate(text); };
    warn(fmt::format("the {} differ: {} and {}", what, shown(before), shown(after)));
  }

  void warn_of_circumstances() {
    const Result& before = old_.result;
    const Result& after = new_.result;
    for (const NamedResult* side : {&old_, &new_}) {
      for (const std::string& caveat : caveats_of(side->result)) warn(side->source + ": " + caveat);
    }
    warn_if_different("origins", before.origin, after.origin);
    warn_if_different("machines", before.machine, after.machine);
    warn_if_different("experiments", before.experiment, after.experiment);
    const EmbeddedJson& old_profile = before.provenance.machine_profile;
    const EmbeddedJson& new_profile = after.provenance.machine_profile;
    if (before.machine == after.machine && !old_profile.text.empty() && !new_profile.text.empty() &&
        old_profile != new_profile)
      warn("the machines differ: their profiles have the same name but different parameters");
    if (before.machine == after.machine && before.origin == after.origin)
      warn_if_different("machines", before.provenance.hardware(), after.provenance.hardware());
    if (!before.stat.empty() && !after.stat.empty() && before.stat != after.stat)
      warn("the throughputs are different statistics of their runs; use one --stat");
    if (before.plan && after.plan && before.plan->duration != after.plan->duration)
      warn("the settings differ: the runs have different durations");
    for (const std::string& difference : differing_inputs(before.provenance, after.provenance))
      warn(difference);
    if (old_counts_ != new_counts_) warn("the client counts differ; only those of both files are compared");
  }

  // Leaves out what the columns' names already say.
  void warn_of_settings(const ColumnPair& pair) {
    const auto settings_of = [](const Result& result, const std::string& column) {
      const auto point = std::find_if(result.points.begin(), result.points.end(),
                                      [&](const Point& p) { return p.column == column && p.tps; });
      Choices settings = point == result.points.end() ? Choices() : point->settings;
      settings.insert(result.settings.begin(), result.settings.end());
      if (point != result.points.end()) settings.insert(point->variants.begin(), point->variants.end());
      return settings;
    };
    const Choices before = settings_of(old_.result, pair.baseline);
    const Choices after = settings_of(new_.result, pair.candidate);
    const bool alike = old_.result.origin == new_.result.origin && !is_one_file();
    std::set<std::string> names;
    for (const Choices* side : {&before, &after}) {
      for (const auto& entry : *side) names.insert(entry.first);
    }
    for (const std::string& name : names) {
      const std::string was = before.contains(name) ? before.at(name) : "";
      const std::string is = after.contains(name) ? after.at(name) : "";
      const bool named =
          pair.baseline != pair.candidate && (pair.candidate.find(name + "=") != std::string::npos ||
                                              (!is.empty() && pair.candidate.starts_with(is)));
      if (was == is || named || (!alike && (was.empty() || is.empty()))) continue;
      warn(fmt::format("the settings differ: {} is {} and {}", abbreviate(name),
                       was.empty() ? "unset" : abbreviate(was), is.empty() ? "unset" : abbreviate(is)));
    }
  }

  void warn_of_doubt() {
    if (unrepeated_ > 0) {
      warn(
          fmt::format("too few repeats to tell a difference from noise in {} of {} rows: each side needs at "
                      "least two runs; raise --repeats, which lengthens the sweep in proportion",
                      unrepeated_, rated_));
    }
    if (undecided_ > 0) {
      warn(
          fmt::format("too few repeats to tell in {} of {} rows, whose interval holds both 1 and {}; raise "
                      "--repeats or --duration; it takes four times as long to halve an interval",
                      undecided_, rated_, request_.fail_below.value_or(0.95)));
    }
    if (let_through_ > 0) {
      warn(fmt::format("{} of {} rows are below {} but not significantly slower, and pass", let_through_,
                       rated_, *request_.fail_below));
    }
    if (within_model_ > 0) {
      warn(fmt::format(
          "{} of {} rows are below {} and beyond the noise, but pass because the model's range includes 1; "
          "more repeats do not narrow that range, so measure them on real hardware",
          within_model_, rated_, *request_.fail_below));
    }
  }

  const NamedResult& old_;
  const NamedResult& new_;
  const ResultRatios old_index_, new_index_;
  const std::vector<int> old_counts_, new_counts_;
  const ComparisonRequest& request_;
  Comparison comparison_;
  std::set<std::string> warned_;
  std::size_t rated_ = 0, unrepeated_ = 0, undecided_ = 0, let_through_ = 0, within_model_ = 0;  // rows
};

}  // namespace

std::vector<std::string> Comparison::regressions() const {
  std::vector<std::string> found;
  for (const ComparedPair& pair : pairs) {
    for (const ComparedRow& row : pair.rows) {
      if (!row.regression) continue;
      found.push_back(fmt::format("{} with {}: {}", pair.candidate.name, counted(row.clients, "client"),
                                  row.ratio ? format_ratio(*row.ratio) : "its runs failed"));
    }
  }
  return found;
}

Comparison compare(const std::vector<NamedResult>& results, const ComparisonRequest& request) {
  return Comparer(results, request).run();
}

}  // namespace contend
