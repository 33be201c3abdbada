// The last step in reading a table: its cells become the runs of one or more series.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "import/roles.hpp"
#include "import/source.hpp"
#include "import/vocabulary.hpp"
#include "result/statistics.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace contend::importer {
namespace {

class SeriesReader {
 public:
  SeriesReader(Source& source, const Table& table, const ImportOptions& options)
      : source_(source),
        table_(table),
        options_(options),
        throughput_(table.with_role(Role::throughput)),
        keys_(table.with_role(Role::series)) {}

  std::vector<Series> read() {
    const bool splits_at_spaces = spaces_separate_runs();
    std::map<std::pair<std::size_t, std::string>, std::size_t> positions;
    std::vector<Series> all;
    for (const std::size_t at : throughput_) {
      const Column& column = table_.columns[at];
      mark_ = table_.is_own ? DecimalMark::point : options_.decimal;
      for (std::size_t row = 0; row < table_.clients.size(); ++row) {
        const std::string label = label_of(row, at);
        const auto [position, is_new] =
            positions.try_emplace({column.is_run ? SIZE_MAX : at, label}, all.size());
        if (is_new) {
          const std::string baseline = !column.baseline.empty() && keys_.empty() ? column.baseline
                                       : table_.is_own                           ? ""
                                                       : label_of(has_one_label() ? 0 : row, throughput_[0]);
          all.push_back({label, table_.title, baseline == label ? "" : baseline, table_.grid.header.number});
          check_column_count(all.size());
        }
        all[position->second].points.try_emplace(table_.clients[row]);
        const std::string& cell = table_.grid.rows[row].cells[at];
        std::vector<std::string> runs = split_runs(cell);
        // Under "master/patched", the numbers between slashes are not runs.
        const bool are_named = cell.find('/') != cell.npos && column.heading.find('/') != cell.npos &&
                               !unit_in(column.heading).kind;
        if (runs.empty() || are_named || (!splits_at_spaces && read_number(cell))) runs = {cell};
        for (const std::string& run : is_missing_value(cell) ? std::vector<std::string>() : runs)
          all[position->second].add(table_.clients[row], {.tps = throughput_in(run, row, at)});
      }
    }
    return all;
  }

 private:
  [[noreturn]] void refuse(std::size_t row, const std::string& fault) const {
    throw InputError(fmt::format("{}, {}: {}", source_.name, table_.grid.rows[row].line.cited(), fault));
  }

  bool has_one_label() const {
    return std::ranges::all_of(throughput_, [&](std::size_t at) {
      return table_.columns[at].label == table_.columns[throughput_[0]].label;
    });
  }

  std::string label_of(std::size_t row, std::size_t column) const {
    std::string label = keys_.empty() || !has_one_label() ? table_.columns[column].label : "";
    for (const std::size_t key : keys_) label = join_words(label, table_.columns[key].series[row]);
    return label;
  }

  // "521 529" may be one number or two runs. Groups of thousands are seldom of similar size by chance.
  bool spaces_separate_runs() const {
    std::vector<std::size_t> doubtful_rows;
    for (std::size_t row = 0; row < table_.clients.size(); ++row) {
      for (const std::size_t at : throughput_) {
        const std::string& cell = table_.grid.rows[row].cells[at];
        const Number number = cell.find(' ') != cell.npos ? read_number(cell) : Number();
        const std::size_t runs = split_runs(cell).size();
        if (runs > 2 || (runs == 2 && !number && cell.find_first_of("/;,") == cell.npos)) return true;
        if (number && runs == 0) return false;
        if (number) doubtful_rows.push_back(row);
      }
    }
    if (options_.runs_in_cells || options_.decimal || doubtful_rows.size() < 2) return options_.runs_in_cells;
    if (doubtful_rows.size() >= 4) return true;
    refuse(doubtful_rows[0],
           "a space may separate thousands or runs. Give --decimal point for thousands, or --runs-in-cells");
  }

  double throughput_in(const std::string& cell, std::size_t row, std::size_t at) {
    const Column& column = table_.columns[at];
    const Number number = read_throughput(cell);
    if (number.is_ambiguous() && !mark_) mark_ = decide_mark(number, row, at);
    const bool has_multiplier =
        number.value() != read_leading_number(cell).value() && read_leading_number(cell);
    double tps = number.value(mark_.value_or(DecimalMark::point)).value_or(NAN);
    if (!has_multiplier && column.multiplier != 1) tps = std::round(tps * column.multiplier * 1e3) / 1e3;
    if (tps <= kMaxThroughput) return tps / column.seconds;
    refuse(row, fmt::format("'{}' under '{}' is not a throughput; correct it, or write - for a missing value",
                            abbreviate(cell), abbreviate(column.heading)));
  }

  // Returns the decimal mark if the cells of these columns allow only one.
  std::optional<DecimalMark> mark_proven_by(const std::vector<std::size_t>& columns) const {
    std::set<DecimalMark> proven;
    for (const GridRow& row : table_.grid.rows) {
      for (const std::size_t at : columns) {
        const Number number = read_leading_number(row.cells[at]);
        if (number && !(number.with_point && number.with_comma))
          proven.insert(number.with_point ? DecimalMark::point : DecimalMark::comma);
      }
    }
    return proven.size() == 1 ? std::optional(*proven.begin()) : std::nullopt;
  }

  // Decides whether 1.436 is about one or about a thousand.
  DecimalMark decide_mark(const Number& number, std::size_t row, std::size_t column) {
    if (const auto mark = mark_proven_by({column})) return *mark;
    if (const auto mark = mark_proven_by(throughput_)) return *mark;
    const GridRow& line = table_.grid.rows[row];
    const std::string doubt = abbreviate(line.cells[column]) + " is ambiguous";
    const std::vector<std::size_t> others = table_.with_role(Role::ignored);
    // By Little's law, throughput is clients over latency, give or take far less than a factor of 1000.
    for (const std::size_t at : others) {
      const std::string& heading = table_.columns[at].heading;
      if (meaning_of(heading) != Meaning::latency ||
          to_lower(heading + line.cells[at]).find("ms") == heading.npos)
        continue;
      const double expected =
          table_.clients[row] * 1000 / read_leading_number(line.cells[at]).as_decimal().value_or(0);
      if (std::abs(std::log10(*number.with_point / expected)) < 0.5) return DecimalMark::point;
      if (!(std::abs(std::log10(*number.with_comma / expected)) < 0.5)) continue;
      source_.warnings.push_back(
          fmt::format("{}, {}: {}, and is read as {} because that fits the latency; --decimal overrides this",
                      source_.name, line.line.cited(), doubt, *number.with_comma));
      return DecimalMark::comma;
    }
    const std::optional<DecimalMark> elsewhere = mark_proven_by(others);
    if (elsewhere == DecimalMark::comma) return DecimalMark::comma;
    // A comma before three digits separates thousands, unless semicolons hint at a decimal comma. A dot
    // before three digits is trusted only where a program wrote it.
    const bool dotted = *number.with_point < *number.with_comma;
    const char separator = table_.grid.separator;
    if (dotted ? separator == ',' || separator == '=' : separator != ';' || elsewhere)
      return DecimalMark::point;
    refuse(row, fmt::format("{}: the {} may mark thousands or decimals. Give --decimal point to read {}, or "
                            "--decimal comma to read {}",
                            doubt, dotted ? "dot" : "comma", *number.with_point, *number.with_comma));
  }

  Source& source_;
  const Table& table_;
  const ImportOptions& options_;
  const std::vector<std::size_t> throughput_, keys_;
  std::optional<DecimalMark> mark_;  // of the current column
};

// A later table may quote an earlier one, or continue it under a repeated header. Returns true in both cases,
// and moves the points of a continuation into `early`.
bool absorbs(Series& early, Series& late) {
  if (early.label != late.label || early.table == late.table || late.points.empty() || early.points.empty())
    return false;
  const auto is_same = [](auto& a, auto& b) {
    return a.first == b.first && throughputs_of(a.second.runs) == throughputs_of(b.second.runs);
  };
  if (std::ranges::equal(early.points, late.points, is_same)) return true;
  const bool continues = (late.title.empty() || late.title == early.title) &&
                         late.points.begin()->first > early.points.rbegin()->first;
  if (continues) early.points.merge(late.points);
  return continues;
}

void add_table(Source& source, const Table& table, const ImportOptions& options) {
  if (!table.grid.fault.empty()) throw InputError(source.name + ", " + table.grid.fault);
  source.readings.push_back(
      fmt::format("{}, line {}: {}", source.name, table.grid.header.number, table.reading()));
  for (const std::string& warning : table.grid.warnings)
    source.warnings.push_back(source.name + ", " + warning);
  if (std::set(table.clients.begin(), table.clients.end()).size() < table.clients.size() &&
      table.with_role(Role::series).empty() && table.with_role(Role::repeat).empty()) {
    source.warnings.push_back(
        fmt::format("{}, line {}: rows with the same client count are taken as repeats; "
                    "--series-column HEADING separates them",
                    source.name, table.grid.header.number));
  }
  source.simulated |= table.is_simulated;
  if (!table.unit.empty()) source.unit = table.unit;
  if (const std::size_t on = table.title.find(" on "); table.has_own_title) {
    source.experiment = table.title == "Throughput" ? "" : table.title.substr(0, on);
    source.machine = on == std::string::npos ? "" : table.title.substr(on + 4);
  }
  for (Series& late : SeriesReader(source, table, options).read()) {
    if (std::none_of(source.series.rbegin(), source.series.rend(),
                     [&](Series& early) { return absorbs(early, late); }))
      source.series.push_back(std::move(late));
  }
  check_column_count(source.series.size());
}

}  // namespace

void add_tables(Source& source, std::vector<Grid> grids, const ImportOptions& options) {
  std::vector<Table> tables;
  std::set<std::string> certain_labels;
  for (const Series& series : source.series) certain_labels.insert(series.label);
  for (Grid& grid : grids) {
    // Below its throughput, `show` prints tables of ratios, and of details with a row for each column.
    const bool is_derived = grid.headings[1] == "column" || grid.headings[1] == "model range" ||
                            grid.headings[1].find('/') != std::string::npos;
    if (!tables.empty() && tables.back().has_own_title && is_derived) continue;
    const Table& table = tables.emplace_back(assign_roles(std::move(grid), options));
    for (const std::size_t at : table.with_role(Role::throughput)) {
      if (table.is_certain && table.refusal.empty()) certain_labels.insert(table.columns[at].label);
    }
  }
  for (Table& table : tables) {
    const auto is_known = [&](std::size_t at) { return certain_labels.contains(table.columns[at].label); };
    if (table.refusal.empty() && !table.is_certain && !certain_labels.empty() &&
        std::ranges::none_of(table.with_role(Role::throughput), is_known))
      table.refusal =
          "this table seems to measure something else, and is left out; --column HEADING takes it";
    if (table.clients.empty() && !table.grid.fault.empty()) {
      source.warnings.push_back(source.name + ", " + table.grid.fault);
    } else if (table.refusal.empty()) {
      add_table(source, table, options);
    } else {
      source.warnings.push_back(
          fmt::format("{}, {}: {}", source.name, table.grid.header.cited(), table.refusal));
    }
  }
}

}  // namespace contend::importer
