#include "accuracy/conditions.hpp"

#include <algorithm>

#include "result/statistics.hpp"
#include "runs/plan.hpp"
#include "support/errors.hpp"
#include "support/json.hpp"
#include "support/names.hpp"
#include "support/units.hpp"

namespace contend {
namespace {

std::vector<int> client_counts_in(const Json& json) {
  std::vector<int> counts;
  for (const Json& count : json.is_array() ? json : Json::array({json})) {
    counts.push_back(
        static_cast<int>(parse_integer("a condition's clients", count.dump(), 1, kMaxSweepClients)));
  }
  return counts;
}

// `outer` holds the column, clients, machine and settings inherited from the enclosing objects.
Quantity read_quantity(const Json& json, SimulatedCell outer) {
  if (json.is_string()) return read_quantity({{"column", json}}, outer);
  outer.column = json.value("column", outer.column);
  outer.machine = json.value("machine", outer.machine);
  const Json settings = json.value("settings", Json::object());
  for (const auto& [key, value] : settings.items())
    outer.settings[key] = value.is_string() ? value.get<std::string>() : value.dump();
  const std::vector<int> clients =
      json.contains("clients") ? client_counts_in(json["clients"]) : std::vector{outer.clients};
  if (clients.empty()) throw InputError("a condition has an empty list of clients; name some");
  outer.clients = clients.front();
  if (json.contains("of"))
    return {.quotient{read_quantity(json["of"], outer), read_quantity(json.at("over"), outer)}};

  if (outer.column.empty() || outer.clients == 0)
    throw InputError("a condition names no column or no clients; give it both");
  Quantity peak;
  for (const int count : clients) peak.cells.emplace_back(outer).clients = count;
  return peak;
}

void collect_cells(const Quantity& quantity, std::vector<SimulatedCell>& cells) {
  cells.insert(cells.end(), quantity.cells.begin(), quantity.cells.end());
  for (const Quantity& side : quantity.quotient) collect_cells(side, cells);
}

std::optional<double> value_of(const Quantity& quantity,
                               const std::function<std::optional<double>(const SimulatedCell&)>& throughput) {
  if (!quantity.quotient.empty())
    return quotient(value_of(quantity.quotient[0], throughput), value_of(quantity.quotient[1], throughput));
  std::optional<double> peak;
  for (const SimulatedCell& cell : quantity.cells) peak = std::max(peak, throughput(cell));
  return peak;
}

}  // namespace

Condition read_condition(const Json& json) {
  for (const auto& [key, value] : json.items()) {
    choose_name("key of a condition", key,
                {"claim", "text", "each", "of", "over", "column", "clients", "machine", "settings",
                 "at_least", "at_most"});
  }
  Condition condition{.claim = json.value("claim", ""), .text = json.at("text")};
  if (json.contains("at_least")) condition.at_least = json["at_least"].get<double>();
  if (json.contains("at_most")) condition.at_most = json["at_most"].get<double>();
  if (!condition.at_least && !condition.at_most)
    throw InputError("a condition has no bound; give it at_least or at_most");
  for (const int clients : json.contains("each") ? client_counts_in(json["each"]) : std::vector{0}) {
    condition.cases.push_back(read_quantity(json, {.clients = clients}));
  }
  return condition;
}

std::vector<SimulatedCell> cells_of(const Condition& condition) {
  std::vector<SimulatedCell> cells;
  for (const Quantity& quantity : condition.cases) collect_cells(quantity, cells);
  return cells;
}

Judgement judge(const Condition& condition,
                const std::function<std::optional<double>(const SimulatedCell&)>& throughput) {
  Judgement judgement;
  for (const Quantity& quantity : condition.cases) {
    const std::optional<double> value = value_of(quantity, throughput);
    if (value) judgement.values.push_back(*value);
    judgement.held = judgement.held && value && *value >= condition.at_least.value_or(*value) &&
                     *value <= condition.at_most.value_or(*value);
  }
  return judgement;
}

}  // namespace contend
