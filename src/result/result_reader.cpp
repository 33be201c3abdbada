// Reads a result from JSON. "columns" and "rows" decide which points exist and what their throughput is;
// "points" adds whatever else is known about them.
#include <algorithm>
#include <set>
#include <utility>

#include "result/checked_json.hpp"
#include "result/json_fields.hpp"
#include "result/statistics.hpp"
#include "support/user_file.hpp"

namespace contend {
namespace {

using json_fields::read_field;

EmbeddedJson unknown_keys(const Json& object) { return object.empty() ? EmbeddedJson() : embed_json(object); }

// Version 0.1.0 did not record "overrides". Its command line is the only trace of what the user chose.
void recover_overrides(Result& result) {
  if (result.points.empty()) return;
  Provenance& provenance = result.provenance;
  for (const Choices* choices : {&result.settings, &result.points.front().variants}) {
    for (const auto& entry : *choices) {
      if (provenance.command.find(entry.first + "=") != std::string::npos)
        provenance.overrides.push_back(entry.first);
    }
  }
}

class ResultReader : CheckedJson {
 public:
  explicit ResultReader(const std::string& source) : CheckedJson(source) {}

  Result result(const Json& document) {
    if (!document.is_object())
      refuse("it is not a result, which is a JSON object with \"columns\" and \"rows\"");
    std::map<std::string, const Json*> known;
    for (const char* key : {"format", "version", "experiment", "origin", "machine", "settings", "columns",
                            "baselines", "rows", "points"}) {
      known[key] = &absent_;
    }
    Json unknown;
    for (const auto& [key, value] : members(document, "a result")) {
      if (const auto slot = known.find(to_lower(key)); slot != known.end()) {
        slot->second = &value;
      } else if (key == "notes" && value.is_string()) {
        result_.add_note(value.get<std::string>());
      } else if (!read_field(result_, key, value, unknown) &&
                 !read_field(result_.provenance, key, value, unknown) &&
                 !read_field(result_.publication, key, value, unknown)) {
        unknown[key] = value;
      }
    }
    result_.unknown_keys = unknown_keys(unknown);
    check_format(*known["format"], *known["version"]);
    if (known["columns"]->is_null() || known["rows"]->is_null()) {
      refuse("it is not a result: it lacks \"columns\" or \"rows\"");
    }
    result_.experiment = text(*known["experiment"], "experiment");
    result_.machine = text(*known["machine"], "machine");
    result_.origin = to_lower(text(*known["origin"], "origin"));
    if (result_.origin.empty()) result_.origin = document.contains("source") ? "published" : "imported";
    result_.settings = choices(*known["settings"], "settings");
    read_columns(array(*known["columns"], "columns"));
    read_baselines(*known["baselines"]);
    read_rows(array(*known["rows"], "rows"));
    for (const Json& point : array(*known["points"], "points")) read_point(point);
    if (result_.plan && !document.contains("overrides")) recover_overrides(result_);
    return std::move(result_);
  }

  JournalEntry journal_entry(const Json& object) const {
    if (!object.contains("column") || !object.contains("clients") || !object.contains("run"))
      expected("an object with \"column\", \"clients\" and \"run\"", "a line", object);
    return {text(object["column"], "column"), client_count(object["clients"]), run(object["run"], 0)};
  }

 private:
  Run run(const Json& object, int position) const {
    Run run;
    run.repeat = position;
    Json unknown;
    for (const auto& [key, value] : members(object, "a run")) {
      if (key == "repeat") {
        run.repeat = static_cast<int>(whole(value, key, 0, 1e9));
      } else if (key == "seed") {
        run.seed = value.is_number_integer() ? value.get<std::uint64_t>() : whole(value, key, 0, 1e19);
      } else if (key == "tps") {
        run.tps = amount(value, key);
      } else if (key == "failure") {
        run.failure = text(value, key);
      } else if (key == "seconds") {
        run.seconds = amount(value, key).value_or(0);
      } else if (key == "transactions") {
        run.transactions = whole(value, key, 0, 1e19);
      } else if (!read_details(run.details, key, value) && !read_field(run, key, value, unknown)) {
        unknown[key] = value;
      }
    }
    run.unknown_keys = unknown_keys(unknown);
    if (!run.failure.empty()) run.tps.reset();
    return run;
  }

  bool read_details(Details& details, const std::string& key, const Json& object) const {
    for (const DetailGroup& group : kDetailGroups) {
      if (key != group.name) continue;
      if (object.is_null()) return true;
      Metrics& metrics = details.*group.metrics;
      for (const auto& [name, value] : members(object, key)) {
        check_name(name);
        metrics.emplace_hint(metrics.end(), name, number(value, name));
      }
      return true;
    }
    return false;
  }

  void check_format(const Json& format, const Json& version) const {
    const std::string name = to_lower(text(format, "format"));
    if (name.starts_with("contend-") && name != "contend-result") {
      refuse(fmt::format("it is a {} file, not a result", abbreviate(name)));
    }
    const bool ours = name == "contend-result" || (name.empty() && version.is_number());
    if (ours && !version.is_null() && whole(version, "version", 1, 1e9) > kResultVersion) {
      refuse(fmt::format("it has version {}, and this contend reads up to version {}; use a newer contend",
                         json_excerpt(version), kResultVersion));
    }
  }

  void read_columns(const Json& names) {
    if (names.size() < 2 || names.size() > kMaxResultColumns + 1) {
      refuse(
          fmt::format("\"columns\" must name the client count and from 1 to {} columns", kMaxResultColumns));
    }
    for (const Json& name : names) result_.columns.push_back(text(name, "a column's name"));
    const auto named =
        std::find_if(result_.columns.begin(), result_.columns.end(),
                     [](const std::string& name) { return to_lower(trim(name)) == "clients"; });
    clients_at_ =
        named == result_.columns.end() ? 0 : static_cast<std::size_t>(named - result_.columns.begin());
    result_.columns.erase(result_.columns.begin() + static_cast<std::ptrdiff_t>(clients_at_));
    for (const std::string& name : result_.columns) {
      check_name(name);
      if (trim(name).empty()) refuse("a column has no name; give it one");
      if (!column_at_.emplace(name, column_at_.size()).second) {
        refuse(fmt::format("two columns are named '{}'; rename one", abbreviate(name)));
      }
    }
  }

  void read_baselines(const Json& object) {
    result_.baselines = choices(object, "baselines");
    std::erase_if(result_.baselines, [&](const auto& entry) {
      return !column_at_.contains(entry.first) ||
             !(entry.second.empty() || column_at_.contains(entry.second));
    });
  }

  void read_rows(const Json& rows) {
    const std::size_t width = result_.columns.size();
    if (rows.size() * width > kMaxResultCells) {
      refuse(fmt::format("it has more cells than the limit of {}; split it", kMaxResultCells));
    }
    result_.points.reserve(rows.size() * width);
    for (const Json& row : rows) {
      if (array(row, "a row").empty()) continue;
      if (row.size() != width + 1) {
        refuse(fmt::format("the row {} has {} cells for {} columns; write null for a missing value",
                           json_excerpt(row), row.size(), width + 1));
      }
      row_ = &row;
      const int clients = client_count(row[clients_at_]);
      if (!row_at_.emplace(clients, result_.points.size()).second) {
        refuse(fmt::format("two rows are for {} clients; remove one", clients));
      }
      for (std::size_t i = 0; i < width; ++i) {
        result_.points.push_back({.column = result_.columns[i],
                                  .clients = clients,
                                  .tps = amount(row[i < clients_at_ ? i : i + 1], "a throughput")});
      }
      row_ = nullptr;
    }
  }

  void read_point(const Json& object) {
    if (!object.contains("column") || !object.contains("clients")) {
      expected("an object with \"column\" and \"clients\"", "a point", object);
    }
    const std::string name = text(object["column"], "column");
    const auto column = column_at_.find(name);
    const auto row = row_at_.find(client_count(object["clients"]));
    if (column == column_at_.end() || row == row_at_.end()) return note_stray_point(name, object["clients"]);
    Point& point = result_.points[row->second + column->second];
    if (!described_.insert(&point).second) {
      refuse(fmt::format("two points are for '{}' at {} clients", abbreviate(point.column), point.clients));
    }
    Json unknown;
    for (const auto& [key, value] : members(object, "a point")) {
      if (key == "column" || key == "clients" || key == "tps" || key == "ratio" || key == "model_range" ||
          key == "steady")
        continue;
      if (key == "variants" || key == "settings") {
        (key == "variants" ? point.variants : point.settings) = choices(value, key);
      } else if (key == "ci") {
        point.interval = interval(value);
      } else if (key == "runs") {
        point.runs.reserve(array(value, key).size());
        for (const Json& each : value) point.runs.push_back(run(each, static_cast<int>(point.runs.size())));
      } else if (!read_details(point.details, key, value)) {
        unknown[key] = value;
      }
    }
    point.unknown_keys = unknown_keys(unknown);
    drop_contradicted_runs(point);
  }

  // The user may have deleted the point's cell on purpose, or misspelt or renamed its column.
  void note_stray_point(const std::string& column, const Json& clients) {
    if (std::exchange(has_stray_points_, true)) return;
    result_.add_note(
        fmt::format("Points that match no cell of \"columns\" and \"rows\" are ignored with their runs; the "
                    "first is '{}' at {}.",
                    abbreviate(column), counted(client_count(clients), "client")));
  }

  std::optional<Interval> interval(const Json& ends) const {
    if (ends.is_null()) return std::nullopt;
    if (!ends.is_array() || ends.size() != 2 || !ends[0].is_number() || !ends[1].is_number()) {
      expected("[low, high] or null", "ci", ends);
    }
    return Interval{ends[0].get<double>(), ends[1].get<double>()};
  }

  // If the user has edited a throughput to lie outside its runs, those runs no longer describe it.
  void drop_contradicted_runs(Point& point) {
    const std::vector<double> values = throughputs_of(point.runs);
    if (!point.tps || values.empty()) return;
    const auto [min, max] = std::minmax_element(values.begin(), values.end());
    if (*point.tps >= *min * 0.999 && *point.tps <= *max * 1.001) return;
    point.runs.clear();
    point.interval.reset();
    result_.add_note("Some values in \"rows\" lie outside their runs, so those runs are ignored.");
  }

  const Json absent_;
  Result result_;
  bool has_stray_points_ = false;
  std::size_t clients_at_ = 0;
  std::map<std::string, std::size_t> column_at_;
  std::map<int, std::size_t> row_at_;  // where the row's points start
  std::set<const Point*> described_;
};

}  // namespace

Result result_from_json(const Json& document, const std::string& source) {
  return ResultReader(source).result(document);
}

Result parse_result(std::string_view text, const std::string& source) {
  return result_from_json(parse_user_json(text, source), source);
}

Result read_result(const std::string& path) { return parse_result(read_user_text(path), source_name(path)); }

JournalEntry parse_journal_entry(std::string_view line, const std::string& source) {
  return ResultReader(source).journal_entry(parse_user_json(line, source));
}

std::string Provenance::hardware() const {
  const Json facts = host.text.empty() ? Json() : Json::parse(host.text);
  std::string text;
  for (const char* key : {"cpu", "topology"}) {
    if (!facts.contains(key)) continue;
    text.append(text.empty() ? "" : " ") +=
        facts[key].is_string() ? facts[key].get<std::string>() : facts[key].dump();
  }
  return text;
}

}  // namespace contend
