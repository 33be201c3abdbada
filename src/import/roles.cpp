#include "import/roles.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <climits>
#include <set>
#include <span>

#include "import/vocabulary.hpp"
#include "support/text.hpp"

namespace contend::importer {
namespace {

using Positions = std::vector<std::size_t>;

class RoleAssigner {
 public:
  RoleAssigner(Table& table, const ImportOptions& options)
      : table_(table), grid_(table.grid), columns_(table.columns), options_(options) {}

  void assign() {
    for (const std::string& heading : grid_.headings) {
      columns_.push_back({.heading = heading, .label = heading});
      meanings_.push_back(meaning_of(heading));
    }
    columns_[clients_at_].role = Role::clients;
    table_.is_certain =
        client_rank(grid_.headings[clients_at_]) < kRankOfThreads || !options_.client_column.empty();
    Positions open;  // the columns that have no role yet
    for (std::size_t at = 0; at < columns_.size(); ++at) {
      if (at != clients_at_ && !is_derived(at)) open.push_back(at);
    }
    recognize_own_table(open);
    std::erase_if(open, [&](std::size_t at) { return takes_role_from_options(at); });
    const Positions unnamed = open;  // by any option
    if (!table_.is_own) std::erase_if(open, [&](std::size_t at) { return takes_role_as_label(at); });
    if (options_.throughput_columns.empty()) choose_throughput(open);
    for (const std::size_t at : unnamed) {
      if (columns_[at].role == Role::ignored && !table_.is_own && is_setting(at))
        make_series(at, labels_of(at));
    }
    for (const std::size_t at : table_.with_role(Role::throughput)) take_unit(columns_[at]);
    if (table_.refusal.empty() && table_.with_role(Role::throughput).empty())
      table_.refusal = "no column of this table is throughput; name one with --column HEADING";
  }

 private:
  // Whether at least half of the values in a column are numbers. Returns nothing if it has no values.
  std::optional<bool> is_numeric(std::size_t column) const {
    std::vector<std::string> cells = grid_.column(column);
    std::erase_if(cells, is_missing_value);
    const auto is_number = [](auto& cell) { return read_throughput(cell) || !split_runs(cell).empty(); };
    if (cells.empty()) return std::nullopt;
    return 2 * std::ranges::count_if(cells, is_number) >= std::ssize(cells);
  }

  // In our own table of many columns, a ratio follows its throughput. Its baseline is the nearest column on
  // the left that has none. A table with a column of that name has headings such as "b / a" instead.
  bool is_brief_ratio(std::size_t at) {
    const std::vector<std::string>& headings = grid_.headings;
    if (!table_.has_own_title || at < 3 || headings[at] != "ratio" ||
        headings.back().find('/') != std::string::npos)
      return false;
    std::size_t baseline = at - 2;
    while (baseline > 2 && headings[baseline] == "ratio") baseline -= 2;
    columns_[at - 1].baseline = headings[baseline];
    return true;
  }

  // True for a ratio such as "b 1G / a 1G" or "b / a 1G", and for the further columns of our own CSV.
  bool is_derived(std::size_t at) {
    static const Pattern kDetail(R"( (?:latency_ms|per_transaction|statistics|counters|counter_coverage)\.)");
    static const Pattern kPartOfRatio("^ (?:low|high|significant)$");
    const std::string& heading = grid_.headings[at];
    const auto earlier = [&](std::string_view name) -> std::size_t {
      return std::find(grid_.headings.begin(), grid_.headings.begin() + long(at), name) -
             grid_.headings.begin();
    };
    for (std::size_t slash = heading.find('/'); slash < 500; slash = heading.find('/', slash + 1)) {
      const std::string above(trim(heading.substr(0, slash))), below(trim(heading.substr(slash + 1)));
      const std::size_t with_tail = earlier(above + below.substr(std::min(below.find(' '), below.size())));
      const std::size_t numerator = with_tail < at ? with_tail : earlier(above);
      if (numerator == at || earlier(below) == at) continue;
      columns_[numerator].baseline = below;
      last_ratio_ = heading;
      return true;
    }
    if (!last_ratio_.empty() && heading.starts_with(last_ratio_) &&
        kPartOfRatio.find(heading.substr(last_ratio_.size())))
      return true;
    static const Pattern kOfModel(R"(^model range$|. (?:steady|model low|model high)$)");
    return is_brief_ratio(at) || kDetail.find(heading) || (table_.is_simulated && kOfModel.find(heading)) ||
           (heading == "origin" && at + 1 == columns_.size() && is_numeric(at) == false);
  }

  // Our tables have a title. Our CSV has none, but it ends in ratios or in the origin of its numbers.
  void recognize_own_table(const Positions& open) {
    const bool ends_in_derived =
        !open.empty() && open.back() == open.size() && open.back() + 1 < columns_.size();
    const bool has_origin = (open.size() == 1 || table_.is_simulated) && grid_.headings.back() == "origin";
    table_.is_own |= trim(grid_.header.text).starts_with("clients,") && ends_in_derived &&
                     (has_origin || last_ratio_.find(" / ") != std::string::npos);
    table_.is_certain |= table_.is_own;
  }

  bool takes_role_from_options(std::size_t at) {
    Column& column = columns_[at];
    for (const std::string& choice : options_.throughput_columns) {
      const bool renames =
          to_lower(choice).ends_with("=" + to_lower(column.heading)) && !is_among(choice, grid_.headings);
      if (!renames && !is_among(column.heading, {choice})) continue;
      if (renames) column.label = choice.substr(0, choice.size() - column.heading.size() - 1);
      column.role = Role::throughput;
      column.is_run = renames;
      return table_.is_certain = true;
    }
    if (is_among(column.heading, options_.repeat_columns)) column.role = Role::repeat;
    if (is_among(column.heading, options_.series_columns)) make_series(at, labels_of(at));
    return column.role != Role::ignored || is_among(column.heading, options_.ignored_columns);
  }

  // Whether some series to the left of the column never has a value in it, as a build lacks a patch's
  // setting.
  bool is_blank_for_a_series(std::size_t column) const {
    for (const std::size_t at : table_.with_role(Role::series)) {
      std::map<std::string, bool> has_value;
      for (std::size_t row = 0; row < grid_.rows.size() && at < column; ++row)
        has_value[columns_[at].series[row]] |= !grid_.rows[row].cells[column].empty();
      if (std::ranges::any_of(has_value, [](auto& series) { return !series.second; })) return true;
    }
    return false;
  }

  // A label may be written only on the first row of its group.
  std::vector<std::string> labels_of(std::size_t column) const {
    std::vector<std::string> labels = grid_.column(column);
    for (std::size_t row = 1; row < labels.size(); ++row) {
      if (labels[row].find_first_not_of("\"'") == std::string::npos) labels[row] = labels[row - 1];
    }
    const std::vector<std::string> written = grid_.column(column);
    if (labels.empty() || labels[0].empty() || is_blank_for_a_series(column)) return written;
    return differ(labels) || (labels.size() > 2 && std::ranges::count(written, labels[0]) == 1) ? labels
                                                                                                : written;
  }

  void make_series(std::size_t at, std::vector<std::string> labels) {
    for (std::string& label : labels) {
      if (is_missing_value(label) && is_numeric(at) == true) {
        label.clear();
      } else if (!label.empty() &&
                 (meanings_[at] == Meaning::parameter || is_numeric(at) == true || read_number(label))) {
        label = grid_.headings[at] + "=" + label;
      }
    }
    columns_[at].role = Role::series;
    columns_[at].series = std::move(labels);
  }

  // Whether the labels tell apart some rows that have the same client count.
  bool separates(const std::vector<std::string>& labels) const {
    std::map<int, std::string> first;
    for (std::size_t row = 0; row < labels.size(); ++row) {
      if (first.try_emplace(table_.clients[row], labels[row]).first->second != labels[row]) return true;
    }
    return false;
  }

  // Whether nearly every label occurs at nearly every client count, which a measured value does not.
  // A column after the throughput is more likely to be measured, so it may leave no gap.
  bool crosses_client_counts(std::size_t at, const std::vector<std::string>& labels) const {
    std::set<std::pair<std::string, int>> pairs;
    for (std::size_t row = 0; row < labels.size(); ++row) pairs.emplace(labels[row], table_.clients[row]);
    const std::size_t counts = std::set(table_.clients.begin(), table_.clients.end()).size();
    const std::size_t possible = counts * std::set(labels.begin(), labels.end()).size();
    const bool follows_throughput =
        std::ranges::count(std::span(meanings_).first(at), Meaning::throughput) > 0;
    return counts > 1 && (follows_throughput ? pairs.size() == possible : 3 * pairs.size() >= 2 * possible);
  }

  // How often each label occurs in each group of rows with one client count, series and perhaps repeat.
  // Groups with one label are left out.
  std::vector<std::map<std::string, int>> counts_in_groups(const std::vector<std::string>& labels,
                                                           bool by_repeat) const {
    std::map<std::vector<std::string>, std::map<std::string, int>> groups;
    const Positions series = table_.with_role(Role::series);
    const Positions repeats = by_repeat ? table_.with_role(Role::repeat) : Positions();
    for (std::size_t row = 0; row < labels.size(); ++row) {
      std::vector<std::string> key{std::to_string(table_.clients[row])};
      for (const std::size_t at : series) key.push_back(columns_[at].series[row]);
      for (const std::size_t at : repeats) key.push_back(grid_.rows[row].cells[at]);
      ++groups[key][labels[row]];
    }
    std::vector<std::map<std::string, int>> varied;
    for (auto& [key, counts] : groups) {
      if (counts.size() > 1) varied.push_back(std::move(counts));
    }
    return varied;
  }

  // Whatever its heading, a column is a setting if it tells apart rows that would be pooled, and its values
  // come back by design, which measured ones do not.
  bool is_setting(std::size_t at) const {
    if (is_numeric(at) != true || meanings_[at] == Meaning::throughput) return false;
    const std::vector<std::string> labels = labels_of(at);
    const auto groups = counts_in_groups(labels, false);
    if (groups.empty()) return false;
    std::map<std::string, int> in_all;
    for (const auto& counts : groups) {
      for (const auto& [label, count] : counts) in_all[label] += count;
    }
    if (std::ranges::any_of(in_all, [](auto& entry) { return entry.second < 2; })) return false;
    // Runs that have the same number must differ in something else.
    const bool has_repeats = !table_.with_role(Role::repeat).empty();
    if (has_repeats && !counts_in_groups(labels, true).empty()) return true;
    // Otherwise each value must have been repeated everywhere under a heading that suggests no measurement,
    // or run equally often.
    const auto is_repeated = [](const auto& counts) {
      return std::ranges::all_of(counts, [](auto& entry) { return entry.second > 1; });
    };
    if (meanings_[at] == Meaning::name && std::ranges::all_of(groups, is_repeated)) return true;
    const int runs = groups.front().begin()->second;
    const auto is_even = [&](const auto& counts) {
      return std::ranges::all_of(counts, [&](auto& entry) { return entry.second == runs; });
    };
    return std::ranges::all_of(groups, is_even) &&
           (runs > 1 || (!has_repeats && crosses_client_counts(at, labels)));
  }

  bool takes_role_as_label(std::size_t at) {
    const bool numeric = is_numeric(at) != false;
    std::vector<std::string> labels = labels_of(at);
    const auto is_word = [](auto& label) {
      return label.size() > 1 && std::ranges::none_of(label, is_digit);
    };
    if (meanings_[at] == Meaning::repeat && !std::ranges::all_of(labels, is_word)) {
      columns_[at].role = Role::repeat;
    } else if (meanings_[at] == Meaning::parameter) {
      if (separates(labels)) make_series(at, labels);
    } else if (meanings_[at] != Meaning::name && meanings_[at] != Meaning::repeat) {
      return false;
    } else if (numeric) {
      const bool is_key = crosses_client_counts(at, labels) &&
                          (at < clients_at_ || std::ranges::none_of(grid_.column(at), is_missing_value));
      if (is_key && separates(labels)) make_series(at, labels);
      return is_key && (at < clients_at_ || separates(labels));
    } else if (separates(labels)) {
      labels = series_of_labels(labels, table_.clients);
      columns_[at].role = Role::repeat;
      if (separates(labels)) make_series(at, labels);
    }
    return true;
  }

  // Whatever its heading, a column may be a later throughput over the first, as a ratio or a percentage.
  void drop_quotients(Positions& open) const {
    for (auto column = open.end(); column - open.begin() > 2;) {
      --column;
      const auto is_numerator = [&](std::size_t later) {
        return std::ranges::all_of(grid_.rows, [&](const GridRow& row) {
          const double cell = row.value(*column), below = row.value(open[0]),
                       ratio = row.value(later) / below;
          const bool fits = std::abs(cell - ratio) < 0.011 || std::abs(cell - 100 * ratio) < 0.6 ||
                            std::abs(cell - 100 * (ratio - 1)) < 0.6;
          return std::isnan(cell) || (fits && cell * 5 < below);
        });
      };
      if (std::any_of(open.begin() + 1, column, is_numerator)) column = open.erase(column);
    }
  }

  // Several columns often measure the same thing. Each rule below keeps those that measure it best.
  void choose_throughput(Positions open) {
    if (table_.is_own) {
      for (const std::size_t at : open)
        columns_[at].role = is_numeric(at) != false ? Role::throughput : Role::ignored;
      return;
    }
    const std::vector<std::string>& headings = grid_.headings;
    const std::vector<Statistic> statistics = statistics_in(headings);
    std::erase_if(open, [&](std::size_t at) {
      return headings[at].empty() || is_numeric(at) != true || includes_connecting(headings[at], headings) ||
             (meanings_[at] != Meaning::throughput && meanings_[at] != Meaning::name &&
              statistics[at].kind != Statistic::run) ||
             (statistics[at].kind == Statistic::run &&
              meaning_of(statistics[at].subject) > Meaning::throughput);
    });
    const auto keep_best = [&](const auto& rank) {
      std::vector<int> ranks(headings.size());
      int best = INT_MAX;
      for (const std::size_t at : open) best = std::min(best, ranks[at] = rank(at));
      std::erase_if(open, [&](std::size_t at) { return ranks[at] > best; });
    };
    drop_quotients(open);  // before one that is headed "r1" can be taken for a run
    keep_best([&](std::size_t at) {
      return meanings_[at] != Meaning::throughput && statistics[at].kind != Statistic::run;
    });
    keep_best([&](std::size_t at) { return unit_in(headings[at]).kind.value_or(Unit::tps); });
    drop_quotients(open);
    for (const std::size_t at : open) {
      const Statistic& own = statistics[at];
      const auto supersedes = [&](std::size_t other) {
        return statistics[other].kind < own.kind &&
               (own.subject.empty() || own.subject == statistics[other].subject);
      };
      if (own.kind > Statistic::run && std::ranges::any_of(open, supersedes)) continue;
      columns_[at].role = Role::throughput;
      columns_[at].is_run = own.kind == Statistic::run;
      if (columns_[at].is_run) columns_[at].label = own.subject.empty() ? "tps" : own.subject;
    }
    check_titles();
  }

  // Headings that are only names leave it to the title to say what was measured.
  void check_titles() {
    const Positions taken = table_.with_role(Role::throughput);
    if (taken.empty() || meanings_[taken[0]] == Meaning::throughput || options_.unit) return;
    const bool small =
        std::ranges::none_of(grid_.rows, [&](auto& row) { return row.value(taken[0]) >= 1000; });
    for (const std::string& title : grid_.titles) {
      if (announces_other_quantity(title, small)) {
        table_.refusal =
            fmt::format("the title '{}' says that this table is not throughput; if it is, add --unit tps",
                        bare_title(title));
      }
      if (meaning_of(title) == Meaning::throughput) return;
    }
  }

  // The unit and its multiplier come from --unit, or else from the heading, or else from a title.
  void take_unit(Column& column) {
    if (table_.is_own) return;
    Unit unit = unit_in(options_.unit.value_or(column.heading));
    for (const std::string& title : options_.unit ? std::vector<std::string>() : grid_.titles) {
      const Unit titled = unit_in(title);
      if (!unit.multiplier && (!unit.kind || !titled.kind || unit.kind == titled.kind))
        unit.multiplier = titled.multiplier;
      if (!unit.kind) unit.kind = titled.kind;
    }
    column.multiplier = unit.multiplier.value_or(1);
    column.seconds = unit.kind == Unit::tpm || unit.kind == Unit::new_orders ? 60 : 1;
    table_.is_certain |= unit.kind && unit.kind != Unit::other_rate && unit.kind != Unit::queries;
  }

  Table& table_;
  Grid& grid_;
  std::vector<Column>& columns_;
  const ImportOptions& options_;
  std::vector<Meaning> meanings_;
  const std::size_t clients_at_ = grid_.client_columns[0];
  std::string last_ratio_;
};

}  // namespace

std::vector<std::size_t> Table::with_role(Role role) const {
  Positions positions;
  for (std::size_t at = 0; at < columns.size(); ++at) {
    if (columns[at].role == role) positions.push_back(at);
  }
  return positions;
}

std::string Table::reading() const {
  std::vector<std::string> parts;
  for (const char* role : {"clients", "series", "repeat", "throughput", "ignored"}) {
    std::vector<std::string> headings;
    for (const std::size_t at : with_role(static_cast<Role>(parts.size()))) {
      const Column& column = columns[at];
      headings.push_back(
          fmt::format("'{}'{}{}{}", abbreviate(column.heading),
                      column.is_run ? " (a run of " + abbreviate(column.label) + ")" : "",
                      column.multiplier != 1 ? fmt::format(" times {}", column.multiplier) : "",
                      column.seconds != 1 ? " per minute" : ""));
    }
    if (headings.size() > 12) headings.resize(12), headings.back() = "and more";
    parts.push_back(headings.empty() ? "" : fmt::format("{}: {}", role, fmt::join(headings, ", ")));
  }
  std::erase(parts, "");
  return fmt::format("{}", fmt::join(parts, "; "));
}

Table assign_roles(Grid grid, const ImportOptions& options) {
  Table table{std::move(grid)};
  const Grid& own = table.grid;
  if (bare_title(own.titles[0]).size() <= 60) table.title = bare_title(own.titles[0]);
  table.is_simulated = own.headings.back() == "origin" && own.rows[0].cells.back() == "simulated";
  for (const std::string& line : own.titles) {
    const Match title = own_title_in(line);
    if (!title) continue;
    table.title = title[1];
    if (title[3] != "transactions") table.unit = title[3];
    table.is_own = table.has_own_title = true;
    table.is_simulated |= title[2].ends_with("simulated");
  }
  table.clients = read_client_counts(table.grid);
  RoleAssigner(table, options).assign();
  return table;
}

}  // namespace contend::importer
