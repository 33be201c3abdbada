#include "accuracy/published.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "runs/plan.hpp"
#include "subjects/subject_files.hpp"
#include "support/embedded_file.hpp"
#include "support/errors.hpp"
#include "support/names.hpp"
#include "support/user_file.hpp"

namespace contend {

std::span<const EmbeddedFile> published_table_files();

namespace {

std::string credit_of(const Json& document) {
  const Json source = document.value("source", Json::object());
  if (source.is_string()) return source;
  std::string credit;
  for (const char* key : {"author", "list", "date"}) {
    if (source.contains(key)) credit += (credit.empty() ? "" : ", ") + source[key].get<std::string>();
  }
  return credit;
}

ColumnRun read_column_run(const std::string& column, const Json& json) {
  ColumnRun run{
      .experiment = json.value("subjects", "release"),
      .variant = json.at(json.contains("subjects") ? "subject" : "release"),
      .is_subject = json.contains("subjects"),
      .anchor = json.value("anchor", column),
      .is_pinned = choose_name("affinity", json.value("affinity", "none"), {"none", "compact"}) == 1,
      .max_clients = json.value("max_clients", kMaxResultClients),
      .row_macro = json.value("row_macro", ""),
      .clients = json.value("clients", 0)};
  if (run.anchor == column) run.anchor.clear();
  // A table is data, and must not be able to have a file of its choice compiled and run.
  if (run.is_subject)
    choose_name("file of subjects", run.experiment, names_of(subjects::built_in_subjects()));
  const auto is_in_name = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  if (!run.row_macro.empty() &&
      (!std::ranges::all_of(run.row_macro, is_in_name) || run.clients < 1 || run.clients > kMaxSweepClients))
    throw InputError("\"row_macro\" must be the name of a macro, and come with a number of \"clients\"");
  const Json settings = json.value("settings", Json::object());
  for (const auto& [key, value] : settings.items())
    run.settings[key] = value.is_string() ? value.get<std::string>() : value.dump();
  if (json.contains("workload")) run.settings["workload"] = json["workload"];
  return run;
}

// Columns that "runs_as" does not name cannot be simulated, and are dropped.
void read_runs_as(PublishedTable& table) {
  Result& result = table.result;
  for (const auto& [column, json] : table.document.at("runs_as").items()) {
    choose_name("column", column, result.columns);
    table.runs_as[column] = read_column_run(column, json);
  }
  if (table.runs_as.empty()) throw InputError("\"runs_as\" is empty; name a column in it");
  std::erase_if(result.columns, [&](const std::string& column) { return !table.runs_as.contains(column); });
  std::erase_if(result.points, [&](const Point& point) { return !table.runs_as.contains(point.column); });
  for (const auto& [column, run] : table.runs_as) {
    result.baselines[column] = run.anchor.empty() ? column : run.anchor;
    choose_name("anchor", result.baselines[column], result.columns);
  }
}

void read_annotations(PublishedTable& table) {
  if (table.document.contains("runs_as")) read_runs_as(table);
  const Json& document = table.document;
  table.id = document.value("id", table.id);
  table.credit = credit_of(document);
  table.machine_is_a_guess = document.value("machine_is_a_guess", false);
  for (const Json& part : document.value("excluded", Json::array())) {
    table.exclusions.push_back(
        {part.at("column"), part.at("clients_from"), part.at("clients_to"), part.value("reason", "")});
  }
  for (const Json& condition : document.value("conditions", Json::array()))
    table.conditions.push_back(read_condition(condition));
  for (const Json& claim : document.value("claims", Json::array())) {
    const auto checks_it = [&](const Condition& condition) { return claim == condition.claim; };
    if (std::none_of(table.conditions.begin(), table.conditions.end(), checks_it))
      table.unchecked_claims.push_back(claim);
  }
}

}  // namespace

std::string PublishedTable::baseline_of(const std::string& column) const {
  if (!runs_as.empty()) return runs_as.at(column).anchor;
  return column == result.columns.front() ? "" : result.columns.front();
}

bool PublishedTable::excludes(const std::string& column, int client_count) const {
  return std::any_of(exclusions.begin(), exclusions.end(), [&](const Exclusion& part) {
    return part.column == column && part.clients_from <= client_count && client_count <= part.clients_to;
  });
}

std::optional<double> PublishedTable::figure(const std::string& column, int client_count) const {
  const Point* point = result.find(column, client_count);
  return point == nullptr || !(point->tps > 0) || excludes(column, client_count) ? std::nullopt : point->tps;
}

std::vector<std::string> built_in_tables() { return names_of(published_table_files()); }

PublishedTable load_published(const std::string& id_or_path) {
  std::error_code unused;
  const bool is_built_in = std::ranges::count(built_in_tables(), id_or_path) > 0;
  const bool is_file = id_or_path == "-" ||
                       (!is_built_in && id_or_path.find_first_of("/.") != std::string::npos) ||
                       std::filesystem::is_regular_file(id_or_path, unused);
  const std::string text(is_file ? read_user_text(id_or_path)
                                 : find_named("table", id_or_path, published_table_files()).text);
  return published_from_json(parse_user_json(text, id_or_path), id_or_path);
}

PublishedTable published_from_json(Json document, const std::string& source) {
  PublishedTable table{.id = std::filesystem::path(source).stem()};
  table.document = std::move(document);
  // A table may describe its machine at length, and then names the profile separately.
  Json as_result = table.document;
  if (as_result.contains("profile")) as_result["machine"] = as_result["profile"];
  table.result = result_from_json(as_result, source);
  table.clients = table.result.client_counts();
  try {
    read_annotations(table);
  } catch (const Json::exception& error) {
    throw InputError(fmt::format(
        "{}: its source, runs_as, exclusions, claims or conditions are malformed ({}); docs/accuracy.md "
        "has the format",
        source, error.what()));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", source, error.what()));
  }
  return table;
}

}  // namespace contend
