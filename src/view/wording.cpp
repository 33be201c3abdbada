#include "view/wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "result/findings.hpp"
#include "support/text.hpp"
#include "view/load.hpp"

namespace contend {
namespace {

constexpr std::size_t kMaxFailuresListed = 5;
constexpr std::size_t kMaxSettingsListed = 6;

void list_points(std::vector<std::string>& notes, const char* opening,
                 const std::vector<const Point*>& points) {
  std::map<std::string, std::vector<int>> clients_by_column;
  for (const Point* point : points) clients_by_column[point->column].push_back(point->clients);
  for (const auto& [column, clients] : clients_by_column) {
    notes.push_back(fmt::format("{}: {} (clients: {}).", opening, column, fmt::join(clients, ", ")));
  }
}

void add_control_notes(std::vector<std::string>& notes, const Result& result) {
  const ResultRatios ratios(result);
  if (!ratios.has_control()) return;
  if (ratios.floors().empty()) {
    notes.emplace_back(
        "The control has too few successful runs to give a floor, so no difference can be judged.");
    return;
  }
  std::vector<std::string> floors;
  for (const auto& [clients, floor] : ratios.floors()) {
    floors.push_back(fmt::format("{:.1f}% with {}", floor * 100, counted(clients, "client")));
  }
  notes.push_back(fmt::format("The control's floor, within which a build may differ from itself: {}.",
                              fmt::join(floors, ", ")));
  const ControlFindings findings = control_findings(result, ratios);
  list_points(notes, "Beyond the floor", findings.beyond_floor);
  list_points(notes, "Could not be judged, because too few runs succeeded", findings.unjudged);
  if (findings.beyond_floor.empty() && findings.unjudged.empty())
    notes.emplace_back("No difference is beyond the floor.");
  for (const Point& point : result.points) {
    const std::optional<JudgedRatio> ratio = ratios.of(point);
    if (ratio && ratio->is_decided_by_floor)
      notes.push_back(explain_floor(point.column, point.clients, *ratio));
  }
}

// The cost is in proportion to the virtual time. Without --duration, the runs are the parts of one window,
// and only a longer window than that would help.
std::string advise_longer_runs(const Result& result, const Point& point) {
  constexpr int kWarmUp = 2;
  constexpr int kDuration = 5;
  constexpr std::size_t kRepeatsWithDuration = 3;
  double measured = 0;
  for (const Run& run : point.runs) measured += run.seconds;
  const bool had_duration = result.plan && result.plan->duration;
  const double window = had_duration ? point.first_unsteady()->seconds : measured;
  if (!(window > 0)) return "";
  const double milliseconds = std::ceil(window * 1e3);
  const bool keeps_repeats =
      had_duration || result.provenance.command.find(" --repeats") != std::string::npos;
  const auto repeats = static_cast<double>(keeps_repeats ? point.runs.size() : kRepeatsWithDuration);
  const double cost = repeats * (kWarmUp + kDuration) * milliseconds / 1e3 / measured;
  return fmt::format(
      " Longer runs may help: try --warmup {}ms --duration {}ms. That takes up to {:.0f} times as long for "
      "this "
      "point{}.",
      kWarmUp * milliseconds, kDuration * milliseconds, cost,
      result.client_counts().size() > 1
          ? fmt::format(", so run its row alone with --clients {}", point.clients)
          : "");
}

std::string marks_of(const JudgedRatio& ratio) {
  const std::string marks = std::string(ratio.interval && !ratio.is_significant() ? "~" : "") +
                            (ratio.is_steady ? "" : kUnsteadyMark);
  return marks.empty() ? "" : " " + marks;
}

// A note of the plan reads "VARIANT is unsafe: REASON."
std::vector<std::string> unsafe_variants(const Result& result) {
  std::vector<std::string> variants;
  for (const std::string& note : result.notes) {
    if (const std::size_t end = note.find(' ');
        end != std::string::npos && note.substr(end).starts_with(" is unsafe: "))
      variants.push_back(note.substr(0, end));
  }
  return variants;
}

std::string format_slope(const Mean& slope) {
  return fmt::format("{:.2f} ns [{:.2f}, {:.2f}]", slope.value, slope.interval.low, slope.interval.high);
}

}  // namespace

Result with_labels(Result result) {
  const Choices labels = std::exchange(result.provenance.labels, {});
  const auto label = [&](const std::string& column) {
    return labels.contains(column) ? labels.at(column) : column;
  };
  std::vector<std::string> columns(result.columns.size());
  std::ranges::transform(result.columns, columns.begin(), label);
  // An edited file may give two columns one label.
  if (std::set(columns.begin(), columns.end()).size() < columns.size()) return result;
  result.columns = columns;
  for (Point& point : result.points) point.column = label(point.column);
  for (const auto& [column, baseline] : std::exchange(result.baselines, {}))
    result.baselines[label(column)] = label(baseline);
  for (std::size_t i = 0; result.sensitivity && i < result.sensitivity->ratios.size(); ++i) {
    PerturbedRatio& ratio = result.sensitivity->ratios[i];
    ratio.column = label(ratio.column);
    ratio.baseline = label(ratio.baseline);
  }
  return result;
}

bool is_unsafe(const Result& result, const std::string& column) {
  const std::vector<std::string> unsafe = unsafe_variants(result);
  if (unsafe.empty()) return false;
  std::vector<std::string> used = split(split_column_name(column).first, '+');
  for (std::string& part : used) part.erase(0, part.find('=') + 1);
  if (const auto point = std::ranges::find(result.points, column, &Point::column);
      point != result.points.end()) {
    for (const auto& [axis, variant] : point->variants) used.push_back(variant);
  }
  return std::ranges::any_of(used, [&](const std::string& variant) {
    return std::ranges::count(unsafe, variant.substr(0, variant.find(':'))) > 0;
  });
}

std::string marked_unsafe(const std::string& column) {
  const auto [variant, setting] = split_column_name(column);
  return variant + kUnsafeMark + (setting.empty() ? "" : " " + setting);
}

std::pair<std::string, std::string> split_column_name(const std::string& name) {
  const std::size_t space = name.rfind(' ', name.find('=', name.find(' ')));
  if (space == std::string::npos || name.find('=', space) == std::string::npos) return {name, ""};
  return {name.substr(0, space), name.substr(space + 1)};
}

std::string describe_result(const Result& result) {
  std::string subject = abbreviate(result.experiment);
  if (!result.machine.empty() && result.machine != result.origin)
    subject += (subject.empty() ? "" : " on ") + abbreviate(result.machine);
  const std::string origin =
      abbreviate(result.origin) + (result.imported_from_simulation ? ", simulated" : "");
  return fmt::format("{} ({})", subject.empty() ? "Throughput" : subject, origin);
}

std::string describe_release(const Result& result, std::string_view separator) {
  if (result.provenance.on.empty()) return "";
  std::vector<std::string> parts = split(abbreviate(result.provenance.on), '+');
  const std::string& name = parts.front();
  const bool is_postgres = name.size() > 2 && name.starts_with("pg") &&
                           name.find_first_not_of("0123456789.", 2) == std::string::npos;
  const std::string text =
      fmt::format("{}everything else as in {}", separator,
                  is_postgres ? "PostgreSQL " + name.substr(2) : "the configuration " + name);
  return parts.size() == 1
             ? text
             : fmt::format("{}, except for {}", text, fmt::join(parts.begin() + 1, parts.end(), ", "));
}

std::string describe_settings(const Result& result) {
  const auto was_chosen = [&](const std::string& name) {
    return std::ranges::count(result.provenance.overrides, name) > 0;
  };
  Choices variants = result.points.empty() ? Choices() : result.points.front().variants;
  const bool has_few = variants.empty() && result.settings.size() <= kMaxSettingsListed;
  std::vector<std::string> shown;
  for (const auto& [name, value] : result.settings) {
    const bool is_main = name == "workload" || name == "scale" || name == "shared_buffers" ||
                         (result.is_of_postgres() && (name == "fsync" || name == "data_checksums"));
    if (has_few || is_main || was_chosen(name))
      shown.insert(name == "workload" ? shown.begin() : shown.end(), name + "=" + abbreviate(value));
  }
  for (const Point& point : result.points) keep_shared(variants, point.variants);
  for (const auto& [axis, variant] : variants) {
    if (was_chosen(axis)) shown.push_back(abbreviate(axis + "=" + variant));
  }
  return fmt::format("{}", fmt::join(shown, " "));
}

std::optional<std::string> describe_unsteady(const Result& result) {
  const auto is_unsteady = [](const Point& point) { return point.first_unsteady() != nullptr; };
  const auto first = std::ranges::find_if(result.points, is_unsteady);
  if (first == result.points.end()) return std::nullopt;
  return fmt::format("{} marks {} that did not settle, such as {} with {}: {}.{}", kUnsteadyMark,
                     counted(std::ranges::count_if(result.points, is_unsteady), "point"),
                     abbreviate(first->column), counted(first->clients, "client"),
                     first->first_unsteady()->unsteady_because,
                     result.provenance.command.empty() ? "" : advise_longer_runs(result, *first));
}

std::string describe_fit(const Result& result) {
  const std::optional<ModelError>& error = result.provenance.model_error;
  return !error ? "" : error->fitted ? "fitted machine" : "extrapolated machine";
}

std::vector<std::string> caveats_of(const Result& result) {
  std::vector<std::string> caveats;
  std::size_t failures = 0;
  for (const Point& point : result.points) {
    const Run* failed = point.first_failure();
    if (failed == nullptr || ++failures > kMaxFailuresListed) continue;
    caveats.push_back(fmt::format("{} with {}: {} of {} runs failed: {}", point.column,
                                  counted(point.clients, "client"),
                                  point.runs.size() - throughputs_of(point.runs).size(), point.runs.size(),
                                  abbreviate(failed->failure)));
  }
  if (failures > kMaxFailuresListed)
    caveats.push_back(fmt::format("Runs failed at {} more points.", failures - kMaxFailuresListed));
  if (const std::optional<std::string> note = describe_unsteady(result)) caveats.push_back(*note);
  if (!result.shard.empty())
    caveats.push_back(
        fmt::format("This is shard {} of a sweep; contend merge joins the shards.", result.shard));
  if (result.missing_runs > 0) {
    caveats.push_back(
        fmt::format("Incomplete: {} runs are missing; the sweep's command with --out and --resume adds them.",
                    result.missing_runs));
  }
  for (const std::string& note : result.notes) {
    if (!is_saved_finding(note)) caveats.push_back(note);
  }
  return caveats;
}

std::vector<std::string> notes_on(const Result& result) {
  std::vector<std::string> notes = caveats_of(result);
  add_control_notes(notes, result);
  for (const std::string& note : notes_on_rates(result)) notes.push_back(note);
  for (const IdleCost& cost : idle_costs(result)) {
    notes.push_back(fmt::format(
        "{} with {}: an idle connection adds {} to a transaction, and {} of server CPU.", cost.series,
        counted(cost.clients, "client"), format_slope(cost.latency_ns), format_slope(cost.server_cpu_ns)));
  }
  return notes;
}

std::string explain_floor(const std::string& column, int clients, const JudgedRatio& ratio) {
  const std::string opening =
      fmt::format("{} with {} is not called {} although its interval excludes 1", column,
                  counted(clients, "client"), ratio.value > 1 ? "faster" : "slower");
  if (std::isinf(ratio.floor.value()))
    return opening + ": the control has too few runs there to give a floor.";
  return fmt::format("{}: the interval reaches within the control's floor of {:.1f}%.", opening,
                     *ratio.floor * 100);
}

std::string format_ratio(const JudgedRatio& ratio) {
  if (!ratio.interval) return format_brief_ratio(ratio);
  // The interval is rounded outwards, and gets more digits where three would make it touch 1.
  const double gap = std::max(ratio.interval->low - 1, 1 - ratio.interval->high);
  const int digits = gap > 0 && gap < 0.001 && !ratio.is_within_model_error() ? (gap < 0.0001 ? 5 : 4) : 3;
  const double scale = std::pow(10, digits);
  return fmt::format("{0:.{1}f} [{2:.{1}f}, {3:.{1}f}]{4}", ratio.value, digits,
                     std::floor(ratio.interval->low * scale + 1e-4) / scale,
                     std::ceil(ratio.interval->high * scale - 1e-4) / scale, marks_of(ratio));
}

std::string format_brief_ratio(const JudgedRatio& ratio) {
  return fmt::format("{:.3f}{}", ratio.value, marks_of(ratio));
}

std::string explain_noise_mark(const Result& result) {
  return fmt::format("~ marks a difference within the noise{}.",
                     result.provenance.model_error ? " or the model's range" : "");
}

std::string format_exact(std::optional<double> value) { return value ? fmt::format("{}", *value) : ""; }

std::string throughput_unit(const Result& result) {
  return (result.provenance.unit.empty() ? "transactions" : result.provenance.unit) + " per second";
}

void ThroughputFormat::include(std::optional<double> tps) {
  if (!tps || *tps == std::floor(*tps)) return;
  // Three decimals are never used, because some readers take them for thousands.
  decimals_ = std::max(decimals_, *tps >= 1000 ? 0 : *tps >= 100 ? 1 : *tps >= 10 ? 2 : 4);
}

std::string ThroughputFormat::cell_of(const Point& point) const {
  if (!point.tps && point.first_failure() != nullptr) return "failed";
  return (point.first_unsteady() != nullptr ? kUnsteadyMark : "") + (*this)(point.tps);
}

std::string ThroughputFormat::operator()(std::optional<double> tps) const {
  return tps ? fmt::format("{:.{}f}", *tps, decimals_) : "";
}

}  // namespace contend
