// Decides which columns of a pasted table are throughput, and what their numbers mean.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "commands/import/decimal_mark.hpp"
#include "commands/import/import_series.hpp"
#include "commands/import/table_headings.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace contend {
namespace {

constexpr std::string_view kOurTitle = "): transactions per second";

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
    const bool our_details = table_.headings[0] == "column" &&
                             (group_.starts_with("Latency in m") || group_.starts_with("Count") ||
                              group_.starts_with("Costs") || group_.starts_with("Statistics"));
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
    return !heading.empty() && kinds_[column] == wanted && holds_figures(column) == true &&
           !is_quotient(column);
  }

  // Whatever its heading, it may be the last figures so far over the first: a ratio, a percentage or a gain.
  bool is_quotient(std::size_t column) const {
    if (figures_.size() < 2) return false;
    return std::all_of(table_.rows.begin(), table_.rows.end(), [&](const PastedRow& row) {
      const auto value = [&](std::size_t at) {
        return read_throughput(row.cells[at]).read_with(DecimalMark::point);
      };
      const auto [cell, above, below] =
          std::array{value(column), value(figures_.back()), value(figures_.front())};
      if (!cell || !above || !below) return !cell;
      const double ratio = *above / *below;
      const bool fits = std::abs(*cell - ratio) < 0.011 || std::abs(*cell - 100 * ratio) < 0.6 ||
                        std::abs(*cell - 100 * (ratio - 1)) < 0.6;
      return fits && *cell * 5 < *below;
    });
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
    if (keys_.empty() || figures_.size() > 1) parts.push_back(table_.headings[column]);
    for (const std::size_t key : keys_) {
      parts.push_back(kinds_[key] == HeadingKind::parameter ? table_.headings[key] + "=" + row.cells[key]
                                                            : row.cells[key]);
    }
    return fmt::format("{}", fmt::join(parts, " "));
  }

  void read_column(std::size_t column) {
    const double scale = ours_ ? 1 : scale_of_heading(table_.headings[column]);
    std::optional<DecimalMark> mark = options_.decimal;
    std::map<std::string, std::size_t> positions;
    for (const PastedRow& row : table_.rows) {
      const std::string label = label_of(row, column);
      const auto [position, is_new] = positions.try_emplace(label, contents_.series.size());
      if (is_new) {
        const bool crossed = !keys_.empty() && column != figures_.front();
        contents_.series.push_back(
            {label, group_, crossed ? label_of(row, figures_.front()) : baselines_[label]});
      }
      Series& series = contents_.series[position->second];
      series.points.try_emplace(row.clients);
      const std::string& cell = row.cells[column];
      if (means_no_figure(cell)) continue;
      const PastedNumber number = read_throughput(cell);
      if (number.is_ambiguous() && !mark) {
        mark = ours_ ? DecimalMark::point
                     : decide_decimal_mark({table_, figures_, others_}, row, column, source_,
                                           contents_.warnings);
      }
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
};

}  // namespace

void add_table(SourceContents& contents, const PastedTable& table, const std::string& source,
               const ImportOptions& options) {
  TableImporter(contents, table, source, options).import();
}

}  // namespace contend
