#include "measure/model_error.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "support/embedded_file.hpp"
#include "support/json.hpp"

namespace contend {

std::span<const EmbeddedFile> model_error_files();

namespace {

Json model_errors() {
  Json all;
  for (const EmbeddedFile& file : model_error_files()) all.update(Json::parse(file.text));
  return all;
}

}  // namespace

void record_model_error(Plan& plan, const std::vector<MachineProfile>& profiles, SimulatedCode code) {
  constexpr std::array kKeys{"engine", "subjects", "server"};
  const bool of_subjects = code == SimulatedCode::subjects;
  const Json all = model_errors();
  const Json& errors = all.at(kKeys.at(static_cast<std::size_t>(code)));
  ModelError& error = plan.provenance.model_error.emplace(
      ModelError{true, errors.at("low"), errors.at("high"), errors.at("ratio_floor"),
                 errors.at("ratio_overstated"), errors.at("ratio_understated"), errors.at("coverage"),
                 errors.at("direction_floor"), errors.at("ratio_coverage")});
  std::set<std::string> warnings;
  for (std::size_t i = 0; i < profiles.size(); ++i) {
    const Choices& settings = plan.columns[i].settings;
    const std::string workload =
        of_subjects || !settings.contains("workload") ? "subjects" : settings.at("workload");
    bool is_fitted = false;
    std::pair<double, std::string> worst;  // the error and its table
    for (const Json& table : all.at("tables")) {
      if (table.at("machine") != profiles[i].name || table.at("workload") != workload) continue;
      is_fitted = is_fitted || (table.at("in_fit") && profiles[i].is_fitted);
      if (table.value("known_error", 0.0) > worst.first) worst = {table.at("known_error"), table.at("table")};
    }
    if (worst.first > 0) {
      warnings.insert(
          fmt::format("The model is known to be wrong for this machine and workload: `contend reproduce {}` "
                      "is off by {:.0f}%.",
                      worst.second, 100 * worst.first));
    }
    error.fitted = error.fitted && is_fitted;
  }
  plan.notes.insert(plan.notes.end(), warnings.begin(), warnings.end());
}

bool is_fitted_table(const std::string& id) {
  const Json tables = model_errors().at("tables");
  return std::ranges::any_of(
      tables, [&](const Json& table) { return table.at("table") == id && table.at("in_fit"); });
}

}  // namespace contend
