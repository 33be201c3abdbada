// Writes a reproduction as JSON, and reads it back for a report.
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "accuracy/reproduction.hpp"
#include "support/errors.hpp"
#include "support/json_text.hpp"

namespace contend {
namespace {

// The errors are computed again. The conditions' values are read, because they need further simulations.
Reproduction read_reproduction(const Json& json, const std::string& file) {
  Reproduction read{published_from_json(json.at("published"), file),
                    result_from_json(json.at("simulated"), file)};
  read.table.id = json.at("id");
  if (!json.value("fitted_work", Json()).is_null()) read.fitted_work = json["fitted_work"].get<std::string>();
  read.is_predicted = json.value("predicted", false);
  read.agreement = compare_with(read.table, read.simulated);
  for (std::size_t i = 0; i < read.table.conditions.size(); ++i) {
    const Json& condition = json.at("conditions").at(i);
    read.judgements.push_back({condition.at("held"), condition.at("values")});
  }
  return read;
}

std::string summarize_errors(std::span<const Reproduction> reproductions) {
  std::optional<double> throughput, ratio;
  std::size_t held = 0, conditions = 0;
  for (const Reproduction& each : reproductions) {
    throughput = std::max(throughput, each.agreement.throughput_error());
    ratio = std::max(ratio, each.agreement.ratio_error());
    held += each.conditions_held().first;
    conditions += each.conditions_held().second;
  }
  std::string text = "No published throughput is scored.";
  if (throughput) {
    text = fmt::format("The simulation's median error against {} {:.1f}% in throughput{}.",
                       reproductions.size() == 1 ? "the published table is" : "a table is at most",
                       *throughput * 100,
                       ratio ? fmt::format(" and {:.3f} in the ratio between variants", *ratio) : "");
  }
  const auto fitted = std::ranges::count(reproductions, false, &Reproduction::is_predicted);
  const bool is_one = reproductions.size() == 1;
  if (fitted == 0) {
    text += fmt::format(" The results are predicted: the simulator was not fitted to {}.",
                        is_one ? "this table" : "these tables");
  } else {
    text +=
        fmt::format(" The simulator was fitted to {}, so this does not show its accuracy.",
                    is_one ? "this table" : fmt::format("{} of the {} tables", fitted, reproductions.size()));
  }
  return conditions == 0 ? text : fmt::format("{} Conditions that hold: {} of {}.", text, held, conditions);
}

}  // namespace

Json to_json(const Reproduction& reproduction) {
  const PublishedTable& table = reproduction.table;
  Json cells = Json::array();
  for (const std::string& column : table.result.columns) {
    for (const int clients : table.clients) {
      const ReproducedCell cell = cell_at(reproduction, column, clients);
      cells.push_back({{"column", column},
                       {"clients", clients},
                       {"published", or_null(cell.published)},
                       {"simulated", or_null(cell.simulated)},
                       {"error", or_null(cell.error)},
                       {"fitted", cell.fitted},
                       {"excluded", cell.excluded}});
    }
  }
  Json ratios = Json::array();
  for (const PairAgreement& pair : reproduction.agreement.pairs) {
    ratios.push_back({{"column", pair.column},
                      {"to", pair.baseline},
                      {"error", or_null(median_of(pair.errors))},
                      {"rows", pair.errors.size()},
                      {"false_gains", pair.false_gains},
                      {"wrong_winners", pair.wrong_winners}});
  }
  Json conditions = Json::array();
  for (std::size_t i = 0; i < table.conditions.size(); ++i) {
    conditions.push_back({{"text", table.conditions[i].text},
                          {"held", reproduction.judgements[i].held},
                          {"met_by_a_tie", table.conditions[i].is_met_by_a_tie()},
                          {"values", reproduction.judgements[i].values}});
  }
  return {{"id", table.id},
          {"machine_is_a_guess", table.machine_is_a_guess},
          {"predicted", reproduction.is_predicted},
          {"fitted_work", or_null(reproduction.fitted_work)},
          {"throughput_error", or_null(reproduction.agreement.throughput_error())},
          {"ratio_error", or_null(reproduction.agreement.ratio_error())},
          {"ratios", ratios},
          {"conditions", conditions},
          {"cells", cells},
          {"published", table.document},
          {"simulated", to_json(reproduction.simulated)}};
}

std::vector<ReportSection> reproduction_sections(const Json& document, const std::string& file) {
  std::vector<Reproduction> all;
  for (const Json& table : document.value("tables", Json::array()))
    all.push_back(read_reproduction(table, file));
  if (all.empty()) throw InputError(file + ": \"tables\" is missing or empty, so there is nothing to report");
  std::vector<ReportSection> sections;
  if (all.size() > 1) {
    ReportSection& overview = sections.emplace_back(outline_section(file, {"Published tables", "simulated"}));
    overview.summary = summarize_errors(all);
    overview.tables = {summary_table(all)};
  }
  for (const Reproduction& each : all) {
    ReportSection& section = sections.emplace_back(outline_section(file, each.simulated));
    section.name = section.title = each.table.id;
    section.conditions +=
        each.is_predicted ? " · predicted, without fitting to this table" : " · fitted to this table";
    section.summary = summarize_errors({&each, 1});
    section.tables = {cell_table(each)};
    section.published = each.table.result;
    for (const auto& [name, fact] : publication_facts(each.table.result.publication))
      section.facts.emplace_back("published " + name, fact);
  }
  for (ReportSection& section : sections) section.result.provenance.command = document.value("command", "");
  return sections;
}

}  // namespace contend
