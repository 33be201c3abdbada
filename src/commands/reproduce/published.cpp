#include "commands/reproduce/published.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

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

void read_annotations(PublishedTable& table) {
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
  const bool is_file = id_or_path == "-" || id_or_path.find_first_of("/.") != std::string::npos ||
                       std::filesystem::is_regular_file(id_or_path, unused);
  const std::string text(is_file ? read_user_text(id_or_path)
                                 : find_named("table", id_or_path, published_table_files()).text);
  return published_from_json(parse_user_json(text, id_or_path), id_or_path);
}

PublishedTable published_from_json(Json document, const std::string& source) {
  PublishedTable table{.id = std::filesystem::path(source).stem()};
  table.document = std::move(document);
  table.result = result_from_json(table.document, source);
  table.clients = table.result.client_counts();
  try {
    read_annotations(table);
  } catch (const Json::exception& error) {
    throw InputError(
        fmt::format("{}: its source, exclusions, claims or conditions are malformed ({}); docs/accuracy.md "
                    "has the format",
                    source, error.what()));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", source, error.what()));
  }
  return table;
}

}  // namespace contend
