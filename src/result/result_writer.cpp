// Result → JSON. Rows and ratios are derived here, so that they cannot disagree with the points.
#include <cmath>

#include "result/detail_groups.hpp"
#include "result/result.hpp"
#include "result/statistics.hpp"
#include "support/json_text.hpp"

namespace contend {
namespace {

Json figure_json(std::optional<double> figure) {
  return figure && std::isfinite(*figure) ? Json(*figure) : Json();
}

Json interval_json(const std::optional<Interval>& interval) {
  return interval ? Json::array({interval->low, interval->high}) : Json();
}

// An ordered object that grows copies all that it holds.
Json roomy_object(std::size_t members) {
  Json object = Json::object();
  object.get_ref<Json::object_t&>().reserve(members);
  return object;
}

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
    const Figures& figures = details.*group.figures;
    if (figures.empty()) continue;
    Json& members = object[std::string(group.name)] = roomy_object(figures.size());
    for (const auto& [name, figure] : figures) members[name] = figure_json(figure);
  }
}

void put_extra(Json& object, const Json& extra) {
  for (const auto& [key, value] : extra.items()) {
    if (!object.contains(key)) object[key] = value;
  }
}

Json point_json(const Point& point, const Point* baseline, bool paired) {
  Json object = roomy_object(13 + point.extra.size());
  object["column"] = point.column;
  object["clients"] = point.clients;
  object["tps"] = figure_json(point.tps);
  object["ci"] = interval_json(point.interval);
  if (const auto ratio = baseline != nullptr ? ratio_of(point, *baseline, paired) : std::nullopt) {
    object["ratio"] = {{"to", baseline->column},
                       {"value", ratio->value},
                       {"ci", interval_json(ratio->interval)},
                       {"significant", ratio->interval ? Json(ratio->is_significant()) : Json()}};
  }
  if (!point.variants.empty()) object["variants"] = point.variants;
  if (!point.settings.empty()) object["settings"] = choices_json(point.settings);
  put_details(object, point.details);
  put_extra(object, point.extra);
  Json& runs = object["runs"] = Json::array();
  for (const Run& run : point.runs) runs.push_back(to_json(run));
  return object;
}

Json rows_json(const Result& result, const PointIndex& index) {
  Json rows = Json::array();
  for (const int clients : result.client_counts()) {
    Json row = Json::array({clients});
    for (const std::string& column : result.columns) {
      const Point* point = index.find(column, clients);
      row.push_back(figure_json(point != nullptr ? point->tps : std::nullopt));
    }
    rows.push_back(std::move(row));
  }
  return rows;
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

Json to_json(const Run& run) {
  Json object = roomy_object(11 + run.extra.size());
  object["repeat"] = run.repeat;
  if (run.seed != 0) object["seed"] = run.seed;
  object["tps"] = figure_json(run.tps);
  if (!run.failure.empty()) object["failure"] = run.failure;
  if (run.seconds > 0) object["seconds"] = run.seconds;
  if (run.transactions > 0) object["transactions"] = run.transactions;
  put_details(object, run.details);
  put_extra(object, run.extra);
  return object;
}

Json to_json(const Result& result) {
  const PointIndex index(result);
  Choices baselines;
  for (const std::string& column : result.columns) baselines[column] = result.baseline_of(column);

  Json document = roomy_object(10 + result.extra.size());
  document["format"] = "contend-result";
  document["version"] = kResultVersion;
  document["experiment"] = result.experiment;
  document["origin"] = result.origin;
  document["machine"] = result.machine;
  document["settings"] = choices_json(result.settings);
  Json& columns = document["columns"] = Json::array({"clients"});
  for (const std::string& column : result.columns) columns.push_back(column);
  if (!result.baselines.empty()) document["baselines"] = result.baselines;
  document["rows"] = rows_json(result, index);
  put_extra(document, result.extra);
  Json& points = document["points"] = Json::array();
  for (const Point& point : result.points) {
    const std::string& baseline = baselines[point.column];
    points.push_back(point_json(point, baseline.empty() ? nullptr : index.find(baseline, point.clients),
                                result.is_interleaved()));
  }
  return document;
}

std::string to_json_text(const Result& result) {
  std::string text;
  append_spread(text, to_json(result), 1, 0);
  return text += '\n';
}

}  // namespace contend
