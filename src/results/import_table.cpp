// Decides which columns of a pasted table are throughput, and what their numbers mean.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "results/detail_groups.hpp"
#include "results/import_series.hpp"
#include "results/table_headings.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace contend {
namespace {

constexpr std::string_view kOurTitle = "): transactions per second";

// Which decimal marks some cells prove.
struct MarkEvidence {
  bool point = false;
  bool comma = false;

  void add(const PastedNumber& number) {
    point = point || (number.with_point && !number.with_comma);
    comma = comma || (number.with_comma && !number.with_point);
  }
  std::optional<DecimalMark> verdict() const {
    return point == comma ? std::nullopt : std::optional(point ? DecimalMark::point : DecimalMark::comma);
  }
};

class TableImporter {
 public:
  TableImporter(SourceContents& contents, const PastedTable& table, const std::string& source,
                const ImportOptions& options)
      : contents_(contents), table_(table), source_(source), options_(options) {}

  void import() {
    read_title();
    read_origin();
    if (is_about_something_else()) return;
    classify();
    for (const std::string& warning : table_.warnings) warn(warning);
    if (figures_.empty()) {
      return warn(fmt::format("{}: no column of this table is throughput; name one with --column HEADING",
                              table_.header->cited()));
    }
    find_keys();
    for (const std::size_t column : figures_) read_column(column);
  }

 private:
  void warn(const std::string& text) { contents_.warnings.push_back(fmt::format("{}, {}", source_, text)); }

  // `show` prints "retag on xeon (simulated): transactions per second", and perhaps a line of settings.
  void read_title() {
    for (const std::string& line : table_.titles) {
      const std::size_t end = line.rfind(kOurTitle);
      const std::size_t origin = line.rfind(" (", end);
      if (end == std::string::npos || origin == std::string::npos) continue;
      ours_ = true;
      const std::string subject(trim(std::string_view(line).substr(0, origin)));
      const std::size_t on = subject.find(" on ");
      contents_.experiment = subject == "Throughput" ? "" : subject.substr(0, on);
      if (on != std::string::npos) contents_.machine = subject.substr(on + 4);
      contents_.simulated =
          contents_.simulated || std::string_view(line).substr(0, end).ends_with("simulated");
      group_ = subject;
    }
    if (!ours_ && !table_.titles.empty() && bare_title(table_.titles[0]).size() <= 60)
      group_ = bare_title(table_.titles[0]);
  }

  bool starts_as_our_csv() const { return trim(table_.header->text).starts_with("clients,"); }

  // Our CSV may end in a column that says where its figures come from.
  void read_origin() {
    static const std::set<std::string> origins{"native", "simulated", "postgres", "imported", "published"};
    if (table_.headings.back() != "origin" || table_.rows.empty()) return;
    const std::string& origin = table_.rows[0].cells.back();
    contents_.simulated = contents_.simulated || origin == "simulated";
    ours_ = ours_ || (starts_as_our_csv() && origins.contains(origin));
  }

  bool is_about_something_else() {
    if (ours_ || !options_.figure_headings.empty()) return false;
    const bool our_details =
        table_.headings[0] == "column" && (group_.starts_with("Latency in m") ||
                                           group_.starts_with("Count") || group_.starts_with("Statistics"));
    if (our_details) return true;
    const auto names_rate = [](const std::string& text) {
      return kind_of_heading(text) == HeadingKind::throughput;
    };
    const std::string title = to_lower(group_);
    if (title.find("latenc") == std::string::npos || names_rate(title) ||
        std::any_of(table_.headings.begin(), table_.headings.end(), names_rate))
      return false;
    warn(fmt::format("{}: this table is left out, as its title '{}' says latency", table_.header->cited(),
                     group_));
    return true;
  }

  // Of the cells that are not empty, whether at least half are figures; nothing if all are empty.
  std::optional<bool> holds_figures(std::size_t column) const {
    std::size_t filled = 0;
    std::size_t numbers = 0;
    for (const PastedRow& row : table_.rows) {
      if (means_no_figure(row.cells[column])) continue;
      ++filled;
      if (read_throughput(row.cells[column]).is_number()) ++numbers;
    }
    return filled == 0 ? std::nullopt : std::optional(numbers * 2 >= filled);
  }

  // A ratio of two earlier columns, or one of the further columns of our own CSV.
  bool is_derived(std::size_t column, const std::vector<std::string>& earlier) {
    const std::string& heading = table_.headings[column];
    if (const auto sides = sides_of_ratio(heading, earlier)) {
      baselines_.insert(*sides);
      last_ratio_ = heading;
      return true;
    }
    for (const char* part : {" low", " high", " significant"}) {
      if (!last_ratio_.empty() && heading == last_ratio_ + part) return true;
    }
    return (heading == "origin" && column + 1 == table_.headings.size() && holds_figures(column) == false) ||
           std::any_of(kDetailGroups.begin(), kDetailGroups.end(), [&](const DetailGroup& group) {
             return heading.find(fmt::format(" {}.", group.name)) != std::string::npos;
           });
  }

  void classify() {
    std::vector<std::string> earlier;
    std::vector<std::size_t> candidates;
    for (std::size_t column = 0; column < table_.headings.size(); ++column) {
      kinds_.push_back(kind_of_heading(table_.headings[column]));
      if (is_derived(column, earlier)) continue;
      earlier.push_back(table_.headings[column]);
      candidates.push_back(column);
    }
    const bool ratios_come_last = !candidates.empty() && candidates.back() + 1 == candidates.size();
    ours_ =
        ours_ || (starts_as_our_csv() && ratios_come_last && last_ratio_.find(" / ") != std::string::npos);
    const bool named_rates = std::any_of(candidates.begin(), candidates.end(), [&](std::size_t column) {
      return kinds_[column] == HeadingKind::throughput && holds_figures(column) == true;
    });
    std::vector<std::string> passed_over;
    for (const std::size_t column : candidates) {
      if (is_figure_column(column, named_rates ? HeadingKind::throughput : HeadingKind::name)) {
        figures_.push_back(column);
      } else if (holds_figures(column)) {
        others_.push_back(column);
        passed_over.push_back("'" + abbreviate(table_.headings[column]) + "'");
      }
    }
    if (figures_.empty() || passed_over.empty() || !options_.figure_headings.empty()) return;
    warn(fmt::format("line {}: not taken as throughput: {}; --column HEADING chooses", table_.header->number,
                     fmt::join(passed_over, ", ")));
  }

  bool is_figure_column(std::size_t column, HeadingKind wanted) const {
    const std::string& heading = table_.headings[column];
    const std::vector<std::string>& chosen = options_.figure_headings;
    if (!chosen.empty()) {
      return std::any_of(chosen.begin(), chosen.end(),
                         [&](auto& name) { return to_lower(name) == to_lower(heading); });
    }
    if (ours_) return holds_figures(column) != false;
    return !heading.empty() && kinds_[column] == wanted && holds_figures(column) == true;
  }

  // Where client counts recur, a column such as "variant" or "scale" may say which series each row is in.
  void find_keys() {
    std::set<int> counts;
    for (const PastedRow& row : table_.rows) counts.insert(row.clients);
    if (counts.size() == table_.rows.size()) return;
    for (const std::size_t column : others_) {
      const bool is_text = kinds_[column] == HeadingKind::name && holds_figures(column) == false;
      std::map<int, std::string> first_at;
      const bool separates = std::any_of(table_.rows.begin(), table_.rows.end(), [&](const PastedRow& row) {
        return first_at.try_emplace(row.clients, row.cells[column]).first->second != row.cells[column];
      });
      if (separates && (is_text || kinds_[column] == HeadingKind::parameter)) keys_.push_back(column);
    }
    if (keys_.empty())
      warn(fmt::format("line {}: rows with the same client count are taken as repeats",
                       table_.header->number));
  }

  std::string label_of(const PastedRow& row, std::size_t column) const {
    std::vector<std::string> parts;
    for (const std::size_t key : keys_) {
      parts.push_back(kinds_[key] == HeadingKind::parameter ? table_.headings[key] + "=" + row.cells[key]
                                                            : row.cells[key]);
    }
    if (keys_.empty() || figures_.size() > 1) parts.push_back(table_.headings[column]);
    return fmt::format("{}", fmt::join(parts, " "));
  }

  MarkEvidence evidence_in(const std::vector<std::size_t>& columns) const {
    MarkEvidence evidence;
    for (const PastedRow& row : table_.rows) {
      for (const std::size_t column : columns) evidence.add(read_leading_number(row.cells[column]));
    }
    return evidence;
  }

  // Little's law: throughput is clients over latency, give or take far less than a factor of 1000.
  std::optional<DecimalMark> mark_that_fits_latency(const PastedRow& row, const PastedNumber& number) const {
    for (const std::size_t column : others_) {
      const PastedNumber latency = read_leading_number(row.cells[column]);
      const bool in_ms =
          to_lower(table_.headings[column] + row.cells[column]).find("ms") != std::string::npos;
      if (kinds_[column] != HeadingKind::latency || !in_ms || !latency.is_number() || latency.is_ambiguous())
        continue;
      const double expected = row.clients * 1000.0 / *latency.read_with(DecimalMark::point);
      for (const DecimalMark mark : {DecimalMark::point, DecimalMark::comma}) {
        if (std::abs(std::log10(*number.read_with(mark) / expected)) < 0.5) return mark;
      }
    }
    return std::nullopt;
  }

  // For a column in which `row` has a number with two readings.
  DecimalMark decide_mark(std::size_t column, const PastedRow& row, const PastedNumber& number) {
    if (options_.decimal) return *options_.decimal;
    if (const auto mark = evidence_in({column}).verdict()) return *mark;
    if (!figure_evidence_) figure_evidence_ = evidence_in(figures_);
    if (const auto mark = figure_evidence_->verdict()) return *mark;
    const bool dotted = *number.with_point < *number.with_comma;
    const std::string cell = abbreviate(row.cells[column]);
    if (const auto mark = mark_that_fits_latency(row, number)) {
      if (mark == DecimalMark::comma) {
        warn(fmt::format(
            "{}: {} is ambiguous, and is read as {} since that fits the latency; --decimal overrides",
            row.line->cited(), cell, *number.with_comma));
      }
      return *mark;
    }
    const MarkEvidence elsewhere = evidence_in(others_);
    if (elsewhere.verdict() == DecimalMark::comma) return DecimalMark::comma;
    // A comma before three digits marks thousands, except where semicolons hint at a decimal comma. A point
    // before three digits is trusted only in what a program wrote.
    if (ours_ || (dotted ? table_.separator == ',' : table_.separator != ';' || elsewhere.point))
      return DecimalMark::point;
    throw InputError(fmt::format(
        "{}, {}: {} is ambiguous: the {} may mark thousands or decimals. Give --decimal point to read {}, or "
        "--decimal comma to read {}",
        source_, row.line->cited(), cell, dotted ? "dot" : "comma", *number.with_point, *number.with_comma));
  }

  void read_column(std::size_t column) {
    const double scale = ours_ ? 1 : scale_of_heading(table_.headings[column]);
    std::optional<DecimalMark> mark;
    std::map<std::string, std::size_t> positions;
    for (const PastedRow& row : table_.rows) {
      const std::string label = label_of(row, column);
      const auto [position, is_new] = positions.try_emplace(label, contents_.series.size());
      if (is_new) contents_.series.push_back({label, group_, baselines_[label]});
      Series& series = contents_.series[position->second];
      series.points.try_emplace(row.clients);
      const std::string& cell = row.cells[column];
      if (means_no_figure(cell)) continue;
      const PastedNumber number = read_throughput(cell);
      if (number.is_ambiguous() && !mark) mark = decide_mark(column, row, number);
      const std::optional<double> figure = number.read_with(mark.value_or(DecimalMark::point));
      if (!figure || *figure * scale > kMaxThroughput) {
        throw InputError(
            fmt::format("{}, {}: '{}' under '{}' is not a throughput; correct it, or write - for no figure",
                        source_, row.line->cited(), abbreviate(cell), abbreviate(table_.headings[column])));
      }
      series.add(row.clients, {.tps = *figure * scale});
    }
  }

  SourceContents& contents_;
  const PastedTable& table_;
  const std::string& source_;
  const ImportOptions& options_;
  bool ours_ = false;  // printed by contend: every column but the ratios is throughput, whatever its name
  std::string group_;
  std::string last_ratio_;
  Choices baselines_;
  std::vector<HeadingKind> kinds_;
  std::vector<std::size_t> figures_, others_, keys_;  // positions of columns
  std::optional<MarkEvidence> figure_evidence_;
};

}  // namespace

void add_table(SourceContents& contents, const PastedTable& table, const std::string& source,
               const ImportOptions& options) {
  TableImporter(contents, table, source, options).import();
}

}  // namespace contend
