// JSON → Result. "columns" and "rows" decide which points exist and what their figures are; "points" adds
// what else is known of them.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include "result/detail_groups.hpp"
#include "result/result.hpp"
#include "result/statistics.hpp"
#include "support/errors.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"

namespace contend {
namespace {

const Json::object_t& members_of(const Json& object) { return object.get_ref<const Json::object_t&>(); }

std::string json_excerpt(const Json& value) { return abbreviate(json_line(value)); }

class ResultReader {
 public:
  explicit ResultReader(const std::string& source) : source_(source) {}

  Result result(const Json& document) {
    if (!document.is_object())
      refuse("it is not a result, which is a JSON object with \"columns\" and \"rows\"");
    std::map<std::string, const Json*> known;
    for (const char* key : {"format", "version", "experiment", "origin", "machine", "settings", "columns",
                            "baselines", "rows", "points"}) {
      known[key] = &absent_;
    }
    for (const auto& [key, value] : members_of(document)) {
      if (const auto slot = known.find(to_lower(key)); slot != known.end()) {
        slot->second = &value;
      } else {
        result_.extra[key] = value;
      }
    }
    check_format(*known["format"], *known["version"]);
    if (known["columns"]->is_null() || known["rows"]->is_null()) {
      refuse("it is not a result: it lacks \"columns\" or \"rows\"");
    }
    result_.experiment = text(*known["experiment"], "experiment");
    result_.machine = text(*known["machine"], "machine");
    result_.origin = to_lower(text(*known["origin"], "origin"));
    if (result_.origin.empty()) result_.origin = result_.extra.contains("source") ? "published" : "imported";
    result_.settings = choices(*known["settings"], "settings");
    read_columns(array(*known["columns"], "columns"));
    read_baselines(*known["baselines"]);
    read_rows(array(*known["rows"], "rows"));
    for (const Json& point : array(*known["points"], "points")) read_point(point);
    return std::move(result_);
  }

  Run run(const Json& object, int position) const {
    Run run;
    run.repeat = position;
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
      } else if (!read_details(run.details, key, value)) {
        run.extra[key] = value;
      }
    }
    if (!run.failure.empty()) run.tps.reset();
    return run;
  }

 private:
  [[noreturn]] void refuse(const std::string& fault) const {
    throw InputError(fmt::format("{}: {}", source_, fault));
  }

  [[noreturn]] void expected(std::string_view kind, std::string_view what, const Json& value) const {
    const std::string place = row_ != nullptr ? " in the row " + json_excerpt(*row_) : "";
    refuse(fmt::format("{}{} must be {}, not {}", abbreviate(what), place, kind, json_excerpt(value)));
  }

  const Json& array(const Json& value, std::string_view what) const {
    if (!value.is_array() && !value.is_null()) expected("an array", what, value);
    return value;
  }

  const Json::object_t& members(const Json& value, std::string_view what) const {
    if (!value.is_object()) expected("an object", what, value);
    return members_of(value);
  }

  std::string text(const Json& value, std::string_view what) const {
    if (value.is_structured()) expected("a string", what, value);
    return value.is_string() ? value.get<std::string>() : value.is_null() ? "" : value.dump();
  }

  // Converters from spreadsheets quote their numbers, and leave an empty string for an empty cell.
  std::optional<double> number(const Json& value, std::string_view what) const {
    if (value.is_number()) return value.get<double>();
    if (value.is_null()) return std::nullopt;
    if (!value.is_string()) expected("a number or null", what, value);
    const std::string_view digits = trim(value.get_ref<const std::string&>());
    if (digits.empty()) return std::nullopt;
    double parsed = 0;
    const auto [rest, error] = std::from_chars(digits.begin(), digits.end(), parsed);
    if (error != std::errc() || rest != digits.end() || !std::isfinite(parsed)) {
      expected("a number or null", what, value);
    }
    return parsed;
  }

  std::optional<double> amount(const Json& value, std::string_view what) const {
    const std::optional<double> parsed = number(value, what);
    if (parsed && (*parsed < 0 || *parsed > kMaxThroughput)) expected("from 0 to 1e15, or null", what, value);
    return parsed;
  }

  std::uint64_t whole(const Json& value, std::string_view what, double least, double most) const {
    const double parsed = number(value, what).value_or(-1);
    if (parsed < least || parsed > most || parsed != std::floor(parsed)) {
      expected(fmt::format("a whole number from {} to {}", least, most), what, value);
    }
    return static_cast<std::uint64_t>(parsed);
  }

  int client_count(const Json& value) const {
    return static_cast<int>(whole(value, "the client count", 1, kMaxResultClients));
  }

  Choices choices(const Json& object, std::string_view what) const {
    Choices read;
    if (object.is_null()) return read;
    for (const auto& [key, value] : members(object, what)) {
      read[key] = value.is_string() ? value.get<std::string>() : value.dump();
    }
    return read;
  }

  bool read_details(Details& details, const std::string& key, const Json& object) const {
    for (const DetailGroup& group : kDetailGroups) {
      if (key != group.name) continue;
      if (object.is_null()) return true;
      Figures& figures = details.*group.figures;
      for (const auto& [name, value] : members(object, key)) {
        figures.emplace_hint(figures.end(), name, number(value, name));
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
      refuse(fmt::format("it has more figures than the limit of {}; split it", kMaxResultCells));
    }
    result_.points.reserve(rows.size() * width);
    for (const Json& row : rows) {
      if (array(row, "a row").empty()) continue;
      if (row.size() != width + 1) {
        refuse(fmt::format("the row {} has {} cells for {} columns; write null for a missing figure",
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
                                  .tps = amount(row[i < clients_at_ ? i : i + 1], "a figure")});
      }
      row_ = nullptr;
    }
  }

  void read_point(const Json& object) {
    if (!object.contains("column") || !object.contains("clients")) {
      expected("an object with \"column\" and \"clients\"", "a point", object);
    }
    const auto column = column_at_.find(text(object["column"], "column"));
    const auto row = row_at_.find(client_count(object["clients"]));
    if (column == column_at_.end() || row == row_at_.end()) return;  // cut from the table by hand
    Point& point = result_.points[row->second + column->second];
    if (!described_.insert(&point).second) {
      refuse(fmt::format("two points are for '{}' at {} clients", abbreviate(point.column), point.clients));
    }
    for (const auto& [key, value] : members_of(object)) {
      if (key == "column" || key == "clients" || key == "tps" || key == "ratio") continue;
      if (key == "variants" || key == "settings") {
        (key == "variants" ? point.variants : point.settings) = choices(value, key);
      } else if (key == "ci") {
        point.interval = interval(value);
      } else if (key == "runs") {
        point.runs.reserve(array(value, key).size());
        for (const Json& each : value) point.runs.push_back(run(each, static_cast<int>(point.runs.size())));
      } else if (!read_details(point.details, key, value)) {
        point.extra[key] = value;
      }
    }
    drop_contradicted_runs(point);
  }

  std::optional<Interval> interval(const Json& ends) const {
    if (ends.is_null()) return std::nullopt;
    if (!ends.is_array() || ends.size() != 2 || !ends[0].is_number() || !ends[1].is_number()) {
      expected("[low, high] or null", "ci", ends);
    }
    return Interval{ends[0].get<double>(), ends[1].get<double>()};
  }

  // Runs say nothing of a figure that was edited to lie outside them.
  void drop_contradicted_runs(Point& point) {
    const std::vector<double> figures = figures_of(point.runs);
    if (!point.tps || figures.empty()) return;
    const auto [least, most] = std::minmax_element(figures.begin(), figures.end());
    if (*point.tps >= *least * 0.999 && *point.tps <= *most * 1.001) return;
    point.runs.clear();
    point.interval.reset();
    result_.add_note("Some figures in \"rows\" lie outside their runs, so those runs are ignored.");
  }

  const std::string& source_;
  const Json absent_;
  const Json* row_ = nullptr;  // the one being read, for messages
  Result result_;
  std::size_t clients_at_ = 0;
  std::map<std::string, std::size_t> column_at_;
  std::map<int, std::size_t> row_at_;  // where the row's points start
  std::set<const Point*> described_;
};

}  // namespace

Run run_from_json(const Json& object, const std::string& source) {
  return ResultReader(source).run(object, 0);
}

Result result_from_json(const Json& document, const std::string& source) {
  return ResultReader(source).result(document);
}

}  // namespace contend
