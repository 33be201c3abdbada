// A reproduction as tables.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "accuracy/reproduction.hpp"
#include "view/wording.hpp"

namespace contend {
namespace {

std::string whole(std::optional<double> value) { return value ? fmt::format("{:.0f}", *value) : ""; }
std::string percent(std::optional<double> share) { return share ? fmt::format("{:.1f}%", 100 * *share) : ""; }
std::string two_places(std::optional<double> value) { return value ? fmt::format("{:.2f}", *value) : ""; }
std::string three_places(std::optional<double> value) { return value ? fmt::format("{:.3f}", *value) : ""; }

bool has_throughput(const PublishedTable& table) {
  return std::any_of(table.result.points.begin(), table.result.points.end(),
                     [](const Point& point) { return point.tps.has_value(); });
}

std::vector<std::string> row_of(const Reproduction& reproduction, int clients, bool with_published) {
  const std::vector<std::string>& columns = reproduction.table.result.columns;
  std::vector<std::string> row{std::to_string(clients)};
  std::vector<std::string> ratios;
  for (const std::string& column : columns) {
    const ReproducedCell cell = cell_at(reproduction, column, clients);
    if (with_published) row.push_back(whole(cell.published));
    const Point* point = reproduction.simulated.find(column, clients);
    row.push_back((point != nullptr && point->first_unsteady() != nullptr ? kUnsteadyMark : "") +
                  whole(cell.simulated));
    const std::string error = cell.error ? fmt::format("{:+.1f}%", 100 * *cell.error) : "";
    if (with_published) row.push_back(cell.excluded ? "x" : cell.fitted ? "*" + error : error);
    const std::string anchor = reproduction.table.baseline_of(column);
    if (anchor.empty()) continue;
    const ReproducedCell baseline = cell_at(reproduction, anchor, clients);
    if (with_published) ratios.push_back(two_places(quotient(cell.published, baseline.published)));
    ratios.push_back(two_places(quotient(cell.simulated, baseline.simulated)));
  }
  row.insert(row.end(), ratios.begin(), ratios.end());
  return row;
}

void add_error_notes(const Reproduction& reproduction, std::vector<std::string>& notes) {
  const Agreement& agreement = reproduction.agreement;
  std::vector<std::string> by_column;
  for (const std::string& column : reproduction.table.result.columns) {
    if (agreement.errors.contains(column))
      by_column.push_back(fmt::format("{} {}", column, percent(median_of(agreement.errors.at(column)))));
  }
  if (by_column.empty()) return;
  notes.push_back(fmt::format("Median error of throughput: {} ({}).", percent(agreement.throughput_error()),
                              fmt::join(by_column, ", ")));
  for (const PairAgreement& pair : agreement.pairs) {
    const std::string name = fmt::format("{} / {}", pair.column, pair.baseline);
    notes.push_back(
        pair.errors.empty()
            ? fmt::format("{}: no published gap exceeds {:.0f}%.", name, 100 * kRealGap)
            : fmt::format(
                  "Median error of {}: {}, over {} of the rows, where the published gap exceeds {:.0f}%.",
                  name, three_places(median_of(pair.errors)), pair.errors.size(), 100 * kRealGap));
    if (!pair.false_gains.empty())
      notes.push_back(fmt::format("False gain above {:.0f}% in {} at {} clients.", 100 * kClearGap, name,
                                  fmt::join(pair.false_gains, ", ")));
    if (!pair.wrong_winners.empty())
      notes.push_back(
          fmt::format("Wrong winner in {} at {} clients.", name, fmt::join(pair.wrong_winners, ", ")));
  }
}

std::string describe(const Condition& condition, const Judgement& judgement) {
  std::vector<std::string> bounds;
  if (condition.at_least) bounds.push_back(fmt::format("at least {}", *condition.at_least));
  if (condition.at_most) bounds.push_back(fmt::format("at most {}", *condition.at_most));
  return fmt::format("{}: {} (simulated {:.2f}; wanted {})",
                     !judgement.held               ? "NOT held"
                     : condition.is_met_by_a_tie() ? "No evidence, since a tie satisfies it too"
                                                   : "Held",
                     condition.text, fmt::join(judgement.values, ", "), fmt::join(bounds, " and "));
}

std::string machine_of(const Reproduction& reproduction) {
  return reproduction.simulated.machine + (reproduction.table.machine_is_a_guess ? " (a guess)" : "");
}

}  // namespace

ReproducedCell cell_at(const Reproduction& reproduction, const std::string& column, int clients) {
  const PublishedTable& table = reproduction.table;
  ReproducedCell cell{throughput_at(table.result, column, clients),
                      throughput_at(reproduction.simulated, column, clients)};
  if (const auto ratio = quotient(cell.simulated, table.figure(column, clients))) cell.error = *ratio - 1;
  cell.excluded = table.excludes(column, clients);
  cell.fitted = !cell.excluded && reproduction.is_fitted(column, clients);
  return cell;
}

TextTable cell_table(const Reproduction& reproduction) {
  const PublishedTable& published = reproduction.table;
  const std::vector<std::string>& columns = published.result.columns;
  const bool with_published = has_throughput(published);
  TextTable table{.title = fmt::format("{}: {}{} simulated on {}", published.id,
                                       with_published ? "published throughput beside " : "",
                                       throughput_unit(reproduction.simulated), machine_of(reproduction)),
                  .headings{"clients"}};
  if (!published.credit.empty()) table.title += "\nPublished by " + published.credit;
  for (const std::string& column : columns) {
    table.headings.push_back(column);
    if (with_published) table.headings.insert(table.headings.end(), {"simulated", "error"});
  }
  for (const std::string& column : columns) {
    if (published.baseline_of(column).empty()) continue;
    table.headings.push_back(columns.size() == 2 ? "ratio" : column + " ratio");
    if (with_published) table.headings.emplace_back("simulated");
  }
  for (const int clients : published.clients)
    table.rows.push_back(row_of(reproduction, clients, with_published));

  table.footnotes.emplace_back(
      reproduction.is_predicted
          ? "Predicted: the simulator was not fitted to this table."
          : "Fitted: the simulator was fitted to this table, so these errors are not its accuracy.");
  if (reproduction.fitted_work) {
    table.footnotes.push_back(
        published.runs_as.empty()
            ? fmt::format("* work={} was fitted to these cells.", *reproduction.fitted_work)
            : fmt::format("The first rows give work={}. Only the loaded rows are simulated.",
                          *reproduction.fitted_work));
  }
  if (const std::optional<std::string> note = describe_unsteady(reproduction.simulated))
    table.footnotes.push_back(*note);
  for (const PublishedTable::Exclusion& part : published.exclusions)
    table.footnotes.push_back(fmt::format("x Excluded: {}.", part.reason));
  add_error_notes(reproduction, table.footnotes);
  for (std::size_t i = 0; i < published.conditions.size(); ++i)
    table.footnotes.push_back(describe(published.conditions[i], reproduction.judgements[i]));
  for (const std::string& claim : published.unchecked_claims)
    table.footnotes.push_back("Not checked, because it has no condition: " + claim);
  if (published.machine_is_a_guess)
    table.footnotes.emplace_back(
        "The machine was not described, so agreement here is no evidence for the model.");
  return table;
}

TextTable summary_table(const std::vector<Reproduction>& reproductions) {
  TextTable table{.title = "Median errors of the simulated tables",
                  .headings{"table", "machine", "work", "throughput", "ratio", "false gains", "wrong winners",
                            "conditions held", "fit"}};
  for (const Reproduction& each : reproductions) {
    std::size_t false_gains = 0;
    std::size_t wrong_winners = 0;
    for (const PairAgreement& pair : each.agreement.pairs) {
      false_gains += pair.false_gains.size();
      wrong_winners += pair.wrong_winners.size();
    }
    const auto [held, conditions] = each.conditions_held();
    table.rows.push_back({each.table.id, machine_of(each), each.fitted_work.value_or(""),
                          percent(each.agreement.throughput_error()),
                          three_places(each.agreement.ratio_error()), std::to_string(false_gains),
                          std::to_string(wrong_winners),
                          conditions == 0 ? "" : fmt::format("{} of {}", held, conditions),
                          each.is_predicted ? "predicted" : "fitted"});
  }
  return table;
}

TextTable long_table(const std::vector<Reproduction>& reproductions) {
  TextTable table{.headings{"table", "column", "clients", "published", "simulated", "error", "mark"}};
  for (const Reproduction& each : reproductions) {
    for (const std::string& column : each.table.result.columns) {
      for (const int clients : each.table.clients) {
        const ReproducedCell cell = cell_at(each, column, clients);
        table.rows.push_back({each.table.id, column, std::to_string(clients), whole(cell.published),
                              whole(cell.simulated), three_places(cell.error),
                              cell.excluded ? "excluded"
                              : cell.fitted ? "fitted"
                                            : ""});
      }
    }
  }
  return table;
}

}  // namespace contend
