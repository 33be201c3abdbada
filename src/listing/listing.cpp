#include "listing/listing.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "accuracy/published.hpp"
#include "catalog/combination.hpp"
#include "catalog/run_config.hpp"
#include "checker/check.hpp"
#include "host/counters.hpp"
#include "subjects/subject_files.hpp"
#include "support/embedded_file.hpp"
#include "support/errors.hpp"
#include "support/json_text.hpp"
#include "support/names.hpp"
#include "view/narrow_text.hpp"

namespace contend {

std::span<const EmbeddedFile> example_workload_files();

namespace {

Json list_experiments() {
  Json items = Json::array();
  for (const Experiment& experiment : experiments()) {
    std::vector<std::string> variants = experiment.variants;
    if (const Axis* axis = experiment.axis) {
      for (const VariantInfo& info : axis->variants) {
        const auto is_it = [&](const std::string& listed) { return &variant_info(*axis, listed) == &info; };
        if (std::none_of(variants.begin(), variants.end(), is_it)) variants.push_back(info.name);
      }
    }
    items.push_back({{"name", experiment.name},
                     {"default_variants", experiment.variants},
                     {"summary", experiment.summary},
                     {"variants", variants},
                     {"fixed", experiment.release.variants},
                     {"settings", changed(experiment.settings, experiment.release.settings)}});
  }
  return items;
}

Json list_variants() {
  Json items = Json::array();
  for (const Axis& axis : axes()) {
    for (const VariantInfo& info : axis.variants) {
      items.push_back(
          {{"axis", axis.name},
           {"name", info.name},
           {"default_n", info.default_parameter > 0 ? Json(info.default_parameter) : Json()},
           {"summary",
            info.unsafe.empty() ? info.summary : fmt::format("{}; unsafe: {}", info.summary, info.unsafe)},
           {"unsafe", !info.unsafe.empty()}});
    }
  }
  return items;
}

Json list_releases() {
  Json items = Json::array();
  for (const Release& release : releases()) {
    Json& item = items.emplace_back(Json{{"name", release.name}});
    for (const auto& [axis, variant] : release.variants) item[axis] = variant;
    item["summary"] = release.summary;
    item["settings"] = release.settings;
  }
  return items;
}

Json list_workloads() {
  Json items = Json::array();
  for (const WorkloadInfo& workload : workloads())
    items.push_back({{"name", workload.name}, {"summary", workload.summary}});
  return items;
}

Json list_subjects() {
  Json items = Json::array();
  for (const auto& [name, summary] : subjects::built_in_subjects())
    items.push_back({{"name", name}, {"summary", summary}});
  return items;
}

Json list_settings() {
  Json items = Json::array();
  for (const auto& [name, setting] : all_settings()) {
    items.push_back(
        {{"name", name},
         {"default", setting->kind_of_default == Default::derived ? Json() : Json(setting->format_default())},
         {"meaning", setting->meaning}});
  }
  return items;
}

Json list_machines() {
  Json items{{{"name", "native"}, {"description", "this host, on real threads"}}};
  for (const std::string& name : built_in_profiles())
    items.push_back({{"name", name}, {"description", load_profile(name).description}});
  return items;
}

Json list_parameters() {
  Json items = Json::array();
  for (const ParameterSpec& parameter : parameter_specs()) {
    Json limits{{"minimum", parameter.min}, {"maximum", parameter.max}};
    if (parameter.matters == ParameterSpec::Matters::topology) limits["multipleOf"] = 1;
    items.push_back({{"name", parameter.name},
                     {"range", fmt::format("{} to {}", parameter.min, parameter.max)},
                     {"meaning", parameter.meaning},
                     {"schema", limits}});
  }
  return items;
}

Json list_tables() {
  Json items = Json::array();
  for (const std::string& id : built_in_tables()) {
    const PublishedTable table = load_published(id);
    items.push_back({{"name", id}, {"machine", table.result.machine}, {"source", table.credit}});
  }
  return items;
}

Json list_scenarios() {
  std::vector<ScenarioSummary> scenarios = check_scenarios();
  std::ranges::sort(scenarios, {}, &ScenarioSummary::name);
  Json items = Json::array();
  for (const auto& [name, summary] : scenarios) items.push_back({{"name", name}, {"summary", summary}});
  return items;
}

Json list_bugs() {
  Json items = Json::array();
  for (const Axis& axis : axes()) {
    for (const Bug& bug : axis.bugs) {
      items.push_back({{"name", bug.name},
                       {"axis", axis.name},
                       {"variant", bug.variant},
                       {"origin", bug.origin},
                       {"summary", bug.summary}});
    }
  }
  return items;
}

Json list_counters() {
  Json items = Json::array();
  for (const OfferedCounter& counter : offered_counters()) {
    items.push_back({{"name", counter.name},
                     {"source", counter.source},
                     {"by_default", counter.by_default},
                     {"description", counter.description}});
  }
  return items;
}

struct Topic {
  std::string name;
  std::string title;
  Json (*items)();
  std::size_t overview_lines = 1;
};

std::vector<Topic> all_topics() {
  return {
      {"experiments", "Experiments", list_experiments},
      {"variants", "Variants", list_variants},
      {"releases", "Releases, for `sweep release` or --variants", list_releases, 2},
      {"workloads",
       "Workloads; a mix is written select-only@9,tpcb@1, and `list workloads shop` prints a workload file",
       list_workloads, 3},
      {"subjects", "Loops that need no engine, which `sweep`, `profile` and `check` take as experiments",
       list_subjects},
      {"settings", "Settings, for --set; an experiment may have defaults of its own", list_settings, 2},
      {"machines", "Machines", list_machines, 5},
      {"figures", "Parameters of a machine profile, for --set machine.NAME=VALUE", list_parameters},
      {"tables", "Published tables, for `reproduce`", list_tables},
      {"scenarios", "Scenarios, for `check --scenario`", list_scenarios},
      {"bugs", "Bugs, for `check --bug`", list_bugs},
      {"counters", "Counters that this host offers, for --counters", list_counters}};
}

std::string cell_of(const Json& value) {
  if (value.is_array()) return fmt::format("{}", fmt::join(value.get<std::vector<std::string>>(), ", "));
  if (value.is_boolean()) return value ? "yes" : "";
  return value.is_null() ? "" : value.is_string() ? value.get<std::string>() : value.dump();
}

// Only JSON shows nested objects and the keys that repeat another cell or table.
TextTable table_of(const Topic& topic) {
  TextTable table{.title = topic.title};
  for (const Json& item : topic.items()) {
    std::vector<std::string>& row = table.rows.emplace_back();
    for (const auto& [key, value] : item.items()) {
      if (value.is_object() || key == "variants" || key == "unsafe") continue;
      if (table.rows.size() == 1) table.headings.push_back(key);
      row.push_back(cell_of(value));
    }
  }
  return table;
}

constexpr std::size_t kOverviewWidth = 64;  // of a cell, so that a line has at most 80 characters

void add_overview_rows(TextTable& table, std::string name, const std::string& text) {
  for (const std::string& line : wrapped(text, kOverviewWidth))
    table.rows.push_back({std::exchange(name, ""), line});
}

// As many of the names as fit in `width`.
std::string first_names(const Json& items, std::size_t width) {
  constexpr std::size_t kRoomForTheRest = 16;
  std::string text;
  for (std::size_t shown = 0; shown < items.size(); ++shown) {
    const std::string next = (shown > 0 ? ", " : "") + items[shown]["name"].get<std::string>();
    if (shown > 0 && text.size() + next.size() + (shown + 1 < items.size() ? kRoomForTheRest : 0) > width)
      return fmt::format("{} and {} more", text, items.size() - shown);
    text += next;
  }
  return text;
}

std::vector<TextTable> overview_tables() {
  TextTable sweeps{.title = "Experiments, for `contend sweep EXPERIMENT`",
                   .headings = {"experiment", "default variants"}};
  for (const Experiment& experiment : experiments())
    add_overview_rows(sweeps, experiment.name, fmt::format("{}", fmt::join(experiment.variants, ", ")));
  TextTable topics{.title = "Topics, which `contend list TOPIC` describes in full",
                   .headings = {"topic", "names"}};
  for (const Topic& topic : all_topics()) {
    add_overview_rows(
        topics, topic.name,
        first_names(topic.items(), topic.overview_lines * kOverviewWidth - 8 * (topic.overview_lines - 1)));
  }
  return {sweeps, topics};
}

Json file_of(const std::string& topic, const std::string& name) {
  if (topic == "machines") return to_json(load_profile(name));
  if (topic != "releases")
    throw InputError("only `list machines`, `list releases` and `list workloads` take a name; drop it");
  const Release release = find_release(name);
  return {{"format", "contend-release"},  {"version", 1},
          {"name", release.name},         {"summary", release.summary},
          {"variants", release.variants}, {"settings", release.settings}};
}

}  // namespace

std::string listing(const std::optional<std::string>& topic_name, Format format) {
  std::vector<Topic> topics = all_topics();
  if (topic_name) topics = {find_named("topic", *topic_name, topics)};
  if (format == Format::json) {
    Json document = Json::object();
    for (const Topic& topic : topics) document[topic.name] = topic.items();
    return json_page(document);
  }
  if (format == Format::csv && topics.size() > 1)
    throw InputError("CSV holds one table; name a topic, as in `contend list variants --format csv`");
  return topic_name ? render(table_of(topics.front()), format) : render(overview_tables(), format);
}

std::string listed_file(const std::string& topic, const std::string& name) {
  choose_name("topic", topic, names_of(all_topics()));
  if (topic == "workloads")
    return std::string(find_named("example workload", name, example_workload_files()).text);
  return json_page(file_of(topic, name));
}

}  // namespace contend
