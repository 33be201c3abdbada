// Writes a result as JSON. Rows, ratios and findings are derived here, so they always agree with the points.
#include <cmath>

#include "result/findings.hpp"
#include "result/json_fields.hpp"
#include "support/json_text.hpp"

namespace contend {
namespace {

using json_fields::encode;
using json_fields::write_fields;

Json number_json(std::optional<double> value) {
  return value && std::isfinite(*value) ? Json(*value) : Json();
}

Json interval_json(const std::optional<Interval>& interval) {
  return interval ? Json::array({interval->low, interval->high}) : Json();
}

// An ordered object copies all its members whenever it grows, so room is reserved first.
Json reserved_object(std::size_t members) {
  Json object = Json::object();
  object.get_ref<Json::object_t&>().reserve(members);
  return object;
}

// Plain numbers are written as numbers.
Json choices_json(const Choices& choices) {
  Json object = Json::object();
  for (const auto& [name, text] : choices) {
    const bool numeric = !text.empty() && text.find_first_not_of("-.0123456789") == std::string::npos;
    const Json number = numeric ? Json::parse(text, nullptr, /*allow_exceptions=*/false) : Json();
    object[name] = number.is_number() && number.dump() == text ? number : Json(text);
  }
  return object;
}

void put_details(Json& object, const Details& details) {
  for (const DetailGroup& group : kDetailGroups) {
    const Metrics& metrics = details.*group.metrics;
    if (metrics.empty()) continue;
    Json& members = object[std::string(group.name)] = reserved_object(metrics.size());
    for (const auto& [name, value] : metrics) members[name] = number_json(value);
  }
}

void add_missing_members(Json& object, const Json& members) {
  for (auto member = members.begin(); member != members.end(); ++member) {
    if (!object.contains(member.key())) {
      object[member.key()] = *member;
    } else if (member->is_object() && object[member.key()].is_object()) {
      add_missing_members(object[member.key()], *member);
    }
  }
}

void put_unknown_keys(Json& object, const EmbeddedJson& keys) {
  if (!keys.text.empty()) add_missing_members(object, encode(keys));
}

Json run_json(const Run& run) {
  Json object = reserved_object(15);
  object["repeat"] = run.repeat;
  if (run.seed != 0) object["seed"] = run.seed;
  object["tps"] = number_json(run.tps);
  if (!run.failure.empty()) object["failure"] = run.failure;
  if (run.seconds > 0) object["seconds"] = run.seconds;
  if (run.transactions > 0) object["transactions"] = run.transactions;
  put_details(object, run.details);
  write_fields(object, run);
  put_unknown_keys(object, run.unknown_keys);
  return object;
}

Json point_json(const Point& point, const Result& result, const ResultRatios& ratios) {
  Json object = reserved_object(16);
  object["column"] = point.column;
  object["clients"] = point.clients;
  object["tps"] = number_json(point.tps);
  object["ci"] = interval_json(point.interval);
  if (const std::optional<Interval> range = model_range_of(point, result))
    object["model_range"] = interval_json(range);
  if (std::ranges::any_of(point.runs, [](const Run& run) { return run.steady.has_value(); }))
    object["steady"] = point.first_unsteady() == nullptr;
  if (const std::optional<JudgedRatio> ratio = ratios.of(point)) {
    object["ratio"] = {{"to", ratios.baseline_of(point)->column},
                       {"value", ratio->value},
                       {"ci", interval_json(ratio->interval)},
                       {"significant", ratio->interval ? Json(ratio->is_significant()) : Json()}};
    if (!ratio->is_steady) object["ratio"]["steady"] = false;
    if (ratio->model_range) object["ratio"]["model_range"] = interval_json(ratio->model_range);
  }
  if (!point.variants.empty()) object["variants"] = point.variants;
  if (!point.settings.empty()) object["settings"] = choices_json(point.settings);
  put_details(object, point.details);
  if (std::ranges::any_of(point.runs, [](const Run& run) { return run.wait_samples.has_value(); })) {
    object["wait_events"] = encode(wait_shares(point));
  }
  put_unknown_keys(object, point.unknown_keys);
  Json& runs = object["runs"] = Json::array();
  for (const Run& run : point.runs) runs.push_back(run_json(run));
  return object;
}

Json rows_json(const Result& result, const ResultRatios& ratios) {
  Json rows = Json::array();
  for (const int clients : result.client_counts()) {
    Json row = Json::array({clients});
    for (const std::string& column : result.columns) {
      const Point* point = ratios.find(column, clients);
      row.push_back(number_json(point != nullptr ? point->tps : std::nullopt));
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

Json control_json(const Result& result, const ResultRatios& ratios) {
  Json control = {{"floors", Json::array()}, {"beyond", Json::array()}, {"unjudged", Json::array()}};
  for (const auto& [clients, floor] : ratios.floors()) {
    control["floors"].push_back({{"clients", clients}, {"floor", floor}});
  }
  const ControlFindings findings = control_findings(result, ratios);
  for (const Point* point : findings.beyond_floor) {
    control["beyond"].push_back(
        {{"column", point->column}, {"clients", point->clients}, {"ratio", ratios.of(*point)->value}});
  }
  for (const Point* point : findings.unjudged) {
    control["unjudged"].push_back({{"column", point->column}, {"clients", point->clients}});
  }
  return control;
}

// These keys are for other programs. The reader does not use them.
void put_findings(Json& document, const Result& result, const ResultRatios& ratios) {
  if (!ratios.floors().empty()) document["control"] = control_json(result, ratios);
  const auto slope = [](const Mean& mean) {
    return Json{{"slope", mean.value}, {"ci", interval_json(mean.interval)}};
  };
  for (const IdleCost& cost : idle_costs(result)) {
    document["idle_cost"].push_back({{"series", cost.series},
                                     {"clients", cost.clients},
                                     {"latency_ns", slope(cost.latency_ns)},
                                     {"server_cpu_ns", slope(cost.server_cpu_ns)}});
  }
  for (std::size_t i = 0; result.sensitivity && i < result.sensitivity->ratios.size(); ++i) {
    const RatioRange range = range_of(result.sensitivity->ratios[i]);
    document["sensitivity"]["ratios"][i].update(
        {{"low", range.low},
         {"high", range.high},
         {"verdict", range.verdict},
         {"rests_on", range.rests_on},
         {"depends_most_on", range.depends_most_on.empty() ? Json() : Json(range.depends_most_on)}});
  }
}

void add_facts(NamedList<std::string>& facts, const std::string& path, const Json& value) {
  if (!value.is_object()) return void(facts.emplace_back(path, value.is_null() ? "unset" : json_line(value)));
  for (auto member = value.begin(); member != value.end(); ++member) {
    add_facts(facts, path.empty() ? member.key() : path + "." + member.key(), *member);
  }
}

// Spreads `levels` levels of containers over lines. Below the top, only rows, points and runs are spread.
void append_spread(std::string& text, const Json& value, int levels, std::size_t indent) {
  if (levels == 0 || !value.is_structured() || value.empty()) {
    text += json_line(value);
    return;
  }
  text += value.is_object() ? '{' : '[';
  const char* separator = "\n";
  for (auto member = value.begin(); member != value.end(); ++member) {
    text.append(std::exchange(separator, ",\n")).append(indent + 2, ' ');
    int inner_levels = levels - 1;
    if (value.is_object()) {
      text += json_line(member.key()) + ": ";
      inner_levels = member.key() == "points" ? 2 : member.key() == "rows" || member.key() == "runs" ? 1 : 0;
    }
    append_spread(text, *member, inner_levels, indent + 2);
  }
  text.append("\n").append(indent, ' ') += value.is_object() ? '}' : ']';
}

}  // namespace

EmbeddedJson embed_json(const Json& value) { return {json_line(value)}; }

Json to_json(const Provenance& provenance) {
  Json object = Json::object();
  write_fields(object, provenance);
  return object;
}

Json to_json(const Result& result) {
  const ResultRatios ratios(result);
  Json document = reserved_object(40);
  document["format"] = "contend-result";
  document["version"] = kResultVersion;
  document["experiment"] = result.experiment;
  document["origin"] = result.origin;
  document["machine"] = result.machine;
  document["settings"] = choices_json(result.settings);
  Json& columns = document["columns"] = Json::array({"clients"});
  for (const std::string& column : result.columns) columns.push_back(column);
  if (!result.baselines.empty()) document["baselines"] = result.baselines;
  document["rows"] = rows_json(result, ratios);
  write_fields(document, result);
  write_fields(document, result.provenance);
  write_fields(document, result.publication);
  if (result.plan) {
    document["notes"] = result.notes;
    document["overrides"] = result.provenance.overrides;
    Json& identity = document["plan"]["identity"] = Json::array();
    for (const char* key : json_fields::kDecisiveKeys) {
      if (document.contains(key)) identity.push_back(key);
    }
  }
  put_findings(document, result, ratios);
  put_unknown_keys(document, result.unknown_keys);
  Json& points = document["points"] = Json::array();
  for (const Point& point : result.points) points.push_back(point_json(point, result, ratios));
  return document;
}

std::string to_json_text(const Result& result) {
  std::string text;
  append_spread(text, to_json(result), 1, 0);
  return text += '\n';
}

NamedList<std::string> plan_facts(const Result& result) {
  Json plan = {{"experiment", result.experiment},   {"origin", result.origin},
               {"machine", result.machine},         {"columns", result.columns},
               {"clients", result.client_counts()}, {"settings", result.settings},
               {"seed", encode(result.seed)},       {"stat", result.stat}};
  plan.update(encode(result.plan.value()));
  for (const Point& point : result.points) {
    if (point.clients != result.points.front().clients) break;
    plan["column " + point.column] = {{"variants", point.variants}, {"settings", point.settings}};
  }
  const Json provenance = to_json(result.provenance);
  for (const std::string key : json_fields::kDecisiveKeys) {
    if (key != "build" && provenance.contains(key)) plan[key] = provenance[key];
  }
  NamedList<std::string> facts;
  add_facts(facts, "", plan);
  return facts;
}

std::string to_json_line(const JournalEntry& entry) {
  return json_line({{"column", entry.column}, {"clients", entry.clients}, {"run", run_json(entry.run)}}) +
         '\n';
}

}  // namespace contend
