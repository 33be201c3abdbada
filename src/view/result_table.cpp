#include "view/result_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "view/detail_table.hpp"
#include "view/sensitivity_table.hpp"
#include "commands/import/table_headings.hpp"
#include "support/text.hpp"

namespace contend {
namespace {

constexpr std::size_t kMostFailuresListed = 5;
constexpr std::size_t kMostSettingsListed = 6;

const Run* first_failure(const Point& point) {
  const auto failed =
      std::find_if(point.runs.begin(), point.runs.end(), [](const Run& run) { return !run.failure.empty(); });
  return failed == point.runs.end() ? nullptr : &*failed;
}

std::string extra_text(const Result& result, const char* key) {
  if (!result.extra.contains(key)) return "";
  const Json& value = result.extra[key];
  return value.is_string() ? value.get<std::string>() : value.is_number() ? value.dump() : "";
}

std::string describe_repeats(const Result& result) {
  std::set<std::size_t> counts;
  for (const Point& point : result.points) {
    if (point.tps) counts.insert(figures_of(point.runs).size());
  }
  counts.erase(0);
  if (counts.empty()) return "";
  if (*counts.rbegin() == 1) return ", one run each";
  const std::string stat = extra_text(result, "stat");
  return fmt::format(", {} of {}{} runs", stat.empty() ? "median" : stat,
                     counts.size() > 1 ? fmt::format("{} to ", *counts.begin()) : "", *counts.rbegin());
}

std::string throughput_title(const Result& result) {
  std::string title = describe_result(result) + ": transactions per second" + describe_repeats(result);
  Choices variants = result.points.empty() ? Choices() : result.points.front().variants;
  // A sweep of the engine has dozens of settings. These say what was run, and the command what else was
  // changed.
  const bool has_few = variants.empty() && result.settings.size() <= kMostSettingsListed;
  const std::string command = extra_text(result, "command");
  std::vector<std::string> settings;
  for (const auto& [name, value] : result.settings) {
    const bool defining = name == "workload" || name == "scale" || name == "shared_buffers";
    if (defining || has_few || command.find(name + "=") != std::string::npos) {
      settings.insert(name == "workload" ? settings.begin() : settings.end(), name + "=" + abbreviate(value));
    }
  }
  for (const Point& point : result.points) keep_shared(variants, point.variants);
  for (const auto& [axis, variant] : variants) {
    if (const std::string pair = axis + "=" + variant; command.find(pair) != std::string::npos)
      settings.push_back(abbreviate(pair));
  }
  return settings.empty() ? title : fmt::format("{}\n{}", title, fmt::join(settings, " "));
}

// "one-lock scale=1" to "two-lock scale=1" is "one-lock / two-lock scale=1".
std::string ratio_heading(std::string_view column, std::string_view baseline) {
  const std::size_t ours = column.find(' ');
  const std::size_t theirs = baseline.find(' ');
  const bool same_tail = ours != std::string_view::npos && theirs != std::string_view::npos &&
                         column.substr(ours) == baseline.substr(theirs);
  return fmt::format("{} / {}", same_tail ? column.substr(0, ours) : column, baseline);
}

class ThroughputTable {
 public:
  ThroughputTable(const Result& result, bool for_programs)
      : result_(result), index_(result), clients_(result.client_counts()), for_programs_(for_programs) {
    for (const Point& point : result.points) format_.include(point.tps);
    table_.title = throughput_title(result);

    table_.headings = {"clients"};
    for (const int clients : clients_) table_.rows.push_back({std::to_string(clients)});
    for (const std::string& column : result.columns) add_figures(column);
    for (const std::string& column : result.columns) add_ratios(column, result.baseline_of(column));
    add_footnotes();
    // A lone column named after a file, such as "latency_test", would not be taken for throughput on import.
    const bool lone = table_.headings.size() == 2 && to_lower(table_.headings[1]) != "tps";
    if (lone && kind_of_heading(table_.headings[1]) != HeadingKind::name) table_.origin = result.origin;
    if (result.is_simulated()) table_.origin = "simulated";
  }

  TextTable take() { return std::move(table_); }

 private:
  void add_figures(const std::string& column) {
    table_.headings.push_back(column);
    for (std::size_t row = 0; row < clients_.size(); ++row) {
      table_.rows[row].push_back(figure_cell(index_.find(column, clients_[row])));
    }
  }

  std::string figure_cell(const Point* point) const {
    if (point == nullptr) return "";
    if (for_programs_) return point->tps ? fmt::format("{}", *point->tps) : "";
    return !point->tps && first_failure(*point) != nullptr ? "failed" : format_(point->tps);
  }

  void add_ratios(const std::string& column, const std::string& baseline) {
    if (baseline.empty()) return;
    std::vector<std::optional<Ratio>> ratios;
    for (const int clients : clients_) {
      const Point* point = index_.find(column, clients);
      const Point* base = index_.find(baseline, clients);
      ratios.push_back(point != nullptr && base != nullptr ? ratio_of(*point, *base, result_.is_interleaved())
                                                           : std::nullopt);
    }
    const bool intervals =
        std::any_of(ratios.begin(), ratios.end(), [](auto& r) { return r && r->interval; });
    const std::string heading = ratio_heading(column, baseline);
    table_.headings.push_back(heading);
    if (for_programs_ && intervals) {
      for (const char* part : {" low", " high", " significant"}) table_.headings.push_back(heading + part);
    }
    if (for_programs_) {
      for (std::size_t row = 0; row < ratios.size(); ++row) add_ratio_fields(table_.rows[row], ratios[row]);
    } else {
      add_ratio_cells(ratios);
    }
  }

  void add_ratio_fields(std::vector<std::string>& row, const std::optional<Ratio>& ratio) const {
    if (ratio) row.push_back(fmt::format("{:.4f}", ratio->value));
    if (ratio && ratio->interval) {
      row.push_back(fmt::format("{:.4f}", ratio->interval->low));
      row.push_back(fmt::format("{:.4f}", ratio->interval->high));
      row.emplace_back(ratio->is_significant() ? "1" : "0");
    }
    row.resize(table_.headings.size());
  }

  // Padded to one width, so that the ratios line up whatever follows them.
  void add_ratio_cells(const std::vector<std::optional<Ratio>>& ratios) {
    std::size_t width = 0;
    for (std::size_t row = 0; row < ratios.size(); ++row) {
      const std::optional<Ratio>& ratio = ratios[row];
      width = std::max(width, table_.rows[row].emplace_back(ratio ? format_ratio(*ratio) : "").size());
      if (ratio) (ratio->interval ? any_interval_ : any_bare_ratio_) = true;
    }
    for (std::vector<std::string>& row : table_.rows) {
      if (!row.back().empty()) row.back().resize(width, ' ');
    }
  }

  void add_footnotes() {
    if (any_interval_) {
      table_.footnotes.emplace_back(
          "In brackets: the ratio's 95% confidence interval. ~ marks a difference within the noise.");
    }
    if (any_bare_ratio_ && result_.origin != "published") {
      table_.footnotes.emplace_back(
          result_.is_interleaved() ? "A ratio from one run has no interval and may be noise; raise --repeats."
                                   : "A ratio from one run has no interval and may be noise.");
    }
    for (const std::string& caveat : caveats_of(result_)) table_.footnotes.push_back(caveat);
  }

  const Result& result_;
  const PointIndex index_;
  const std::vector<int> clients_;
  const bool for_programs_;  // CSV: every digit, and one number in a cell
  ThroughputFormat format_;
  TextTable table_;
  bool any_interval_ = false;
  bool any_bare_ratio_ = false;
};

}  // namespace

void ThroughputFormat::include(std::optional<double> figure) {
  if (!figure || *figure == std::floor(*figure)) return;
  // Never three decimals, which some readers take for thousands.
  decimals_ = std::max(decimals_, *figure >= 1000 ? 0 : *figure >= 100 ? 1 : *figure >= 10 ? 2 : 4);
}

std::string ThroughputFormat::operator()(std::optional<double> figure) const {
  return figure ? fmt::format("{:.{}f}", *figure, decimals_) : "";
}

std::string format_ratio(const Ratio& ratio) {
  if (!ratio.interval) return fmt::format("{:.3f}", ratio.value);
  // Rounded outwards, and with more digits where three would make a significant interval touch 1.
  const double gap = std::max(ratio.interval->low - 1, 1 - ratio.interval->high);
  const int digits = gap > 0 && gap < 0.001 ? (gap < 0.0001 ? 5 : 4) : 3;
  const double scale = std::pow(10, digits);
  return fmt::format("{0:.{1}f} [{2:.{1}f}, {3:.{1}f}]{4}", ratio.value, digits,
                     std::floor(ratio.interval->low * scale + 1e-4) / scale,
                     std::ceil(ratio.interval->high * scale - 1e-4) / scale,
                     ratio.is_significant() ? "" : " ~");
}

std::string describe_result(const Result& result) {
  std::string subject = abbreviate(result.experiment);
  if (!result.machine.empty() && result.machine != result.origin)
    subject += (subject.empty() ? "" : " on ") + abbreviate(result.machine);
  const std::string origin = abbreviate(result.origin) +
                             (result.is_simulated() && result.origin != "simulated" ? ", simulated" : "");
  return fmt::format("{} ({})", subject.empty() ? "Throughput" : subject, origin);
}

std::vector<std::string> caveats_of(const Result& result) {
  std::vector<std::string> caveats;
  std::size_t failures = 0;
  for (const Point& point : result.points) {
    const Run* failed = first_failure(point);
    if (failed == nullptr || ++failures > kMostFailuresListed) continue;
    caveats.push_back(fmt::format(
        "{} with {}: {} of {} runs failed: {}", point.column, counted(point.clients, "client"),
        point.runs.size() - figures_of(point.runs).size(), point.runs.size(), abbreviate(failed->failure)));
  }
  if (failures > kMostFailuresListed) {
    caveats.push_back(fmt::format("Runs failed at {} more points.", failures - kMostFailuresListed));
  }
  if (const std::string shard = extra_text(result, "shard"); !shard.empty()) {
    caveats.push_back(fmt::format("This is shard {} of a sweep; contend merge joins the shards.", shard));
  }
  if (const std::string missing = extra_text(result, "missing_runs"); !missing.empty()) {
    caveats.push_back(fmt::format(
        "Incomplete: {} runs are missing; the sweep's command with --out and --resume adds them.", missing));
  }
  for (const std::string& note : result.notes()) caveats.push_back(note);
  return caveats;
}

std::string render_result(const Result& result, Format format, bool details) {
  if (format == Format::json) return to_json_text(result);
  TextTable throughput = ThroughputTable(result, format == Format::csv).take();
  if (format == Format::csv) {
    append_detail_columns(throughput, result, details);
    append_sensitivity_columns(throughput, result);
    return render(throughput, format);
  }
  std::string text = render(throughput, format);
  for (const TextTable& table : detail_tables(result, details)) text += "\n" + render(table, format);
  if (const auto table = sensitivity_table(result)) text += "\n" + render(*table, format);
  return text;
}

}  // namespace contend
