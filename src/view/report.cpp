#include "view/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <tuple>

#include "result/findings.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"
#include "view/load.hpp"
#include "view/result_tables.hpp"
#include "view/wording.hpp"

namespace contend {
namespace {

// Matplotlib overflows on much larger values.
constexpr double kMaxDrawn = 1e20;

std::string describe_conditions(const Result& result) {
  const std::string machine = result.publication.machine_is_a_guess ? "" : result.machine;
  const bool is_measured = result.origin == "native" || result.origin == "postgres";
  std::string text = result.is_simulated()         ? "simulated"
                     : result.origin == "postgres" ? "PostgreSQL, measured"
                     : is_measured                 ? "measured"
                                                   : result.origin;
  if (!machine.empty() && machine != "native") {
    text += (is_measured || result.is_simulated() ? " on " : ", ") + machine;
  } else if (result.origin == "native") {
    text += " on real threads";
  }
  if (const std::string fit = describe_fit(result); !fit.empty()) text += " (" + fit + ")";
  std::vector<std::string> shown{"workload", "scale", "shared_buffers"};
  if (result.is_of_postgres()) shown.emplace_back("fsync");
  for (const std::string& chosen : result.provenance.overrides) {
    if (std::ranges::count(shown, chosen) == 0) shown.push_back(chosen);
  }
  for (const std::string& name : shown) {
    if (result.settings.contains(name))
      text += " · " + (name == "workload" ? "" : name + "=") + result.settings.at(name);
  }
  // An override that is not a setting was given with --with.
  Choices variants = result.points.empty() ? Choices() : result.points.front().variants;
  for (const Point& point : result.points) keep_shared(variants, point.variants);
  for (const auto& [axis, variant] : variants) {
    if (std::ranges::count(result.provenance.overrides, axis) > 0)
      text += fmt::format(" · {}={}", axis, variant);
  }
  return text + describe_release(result, " · ");
}

void add_fact(NamedList<std::string>& facts, const std::string& name, const std::string& text) {
  if (!text.empty()) facts.emplace_back(name, text);
}

Json interval_json(const std::optional<Interval>& interval) {
  if (!interval) return nullptr;
  const auto [low, high] = std::minmax(interval->low, interval->high);
  return {std::clamp(low, 0.0, kMaxDrawn), std::clamp(high, 0.0, kMaxDrawn)};
}

Json metrics_json(const Metrics& metrics) {
  Json object = Json::object();
  for (const auto& [name, value] : metrics) {
    if (value && std::abs(*value) < kMaxDrawn) object[name] = *value;
  }
  return object;
}

Json point_json(const Point& point, const Result& result, const ResultRatios& ratios) {
  Json json{{"clients", point.clients},
            {"latency_ms", metrics_json(point.details.latency_ms)},
            {"per_transaction", metrics_json(point.details.per_transaction)},
            {"counters", metrics_json(point.details.counters)},
            {"waits", wait_shares(point)}};
  if (point.tps) {
    json["tps"] = {{"value", *point.tps},
                   {"interval", interval_json(point.interval)},
                   {"model_range", interval_json(model_range_of(point, result))},
                   {"unsteady", point.first_unsteady() != nullptr}};
  }
  if (const std::optional<JudgedRatio> ratio = ratios.of(point); ratio && ratio->value < kMaxDrawn) {
    json["ratio"] = {{"value", ratio->value},
                     {"unsteady", !ratio->is_steady},
                     {"interval", interval_json(ratio->interval)},
                     {"model_range", interval_json(ratio->model_range)},
                     {"within_noise", ratio->interval && !ratio->is_significant()}};
  }
  return json;
}

Json curves_json(const Result& result) {
  const ResultRatios ratios(result);
  const std::vector<int> counts = result.client_counts();
  Json columns = Json::array();
  for (const std::string& name : result.columns) {
    Json points = Json::array();
    for (const int clients : counts) {
      if (const Point* point = ratios.find(name, clients))
        points.push_back(point_json(*point, result, ratios));
    }
    const auto [variant, setting] = split_column_name(name);
    columns.push_back({{"name", name},
                       {"variant", variant},
                       {"setting", setting},
                       {"baseline", result.baseline_of(name)},
                       {"points", std::move(points)}});
  }
  Json limits = Json::object();
  if (const auto& topology = result.provenance.topology)
    limits = {{"cores", topology->cores}, {"threads", topology->threads}};
  return {{"clients", counts}, {"limits", limits}, {"columns", std::move(columns)}};
}

Json loads_json(const Result& result) {
  Json all = Json::array();
  for (const LoadSeries& series : load_series(result)) {
    Json loads = Json::array();
    for (const LoadSeries::Load& load : series.loads)
      loads.push_back({{"rate", load.rate},
                       {"held", load.is_held},
                       {"latency_ms", metrics_json(load.point->details.latency_ms)}});
    all.push_back({{"name", series.name}, {"clients", series.clients}, {"loads", std::move(loads)}});
  }
  return all;
}

Json table_json(TextTable table) {
  for (std::vector<std::string>& row : table.rows) row.resize(table.headings.size());
  Json numeric = Json::array();
  for (std::size_t column = 0; column < table.headings.size(); ++column)
    numeric.push_back(table.is_numeric(column));
  return {{"title", split(table.title, '\n')},
          {"headings", table.headings},
          {"numeric", numeric},
          {"rows", table.rows},
          {"footnotes", table.footnotes}};
}

Json tables_json(const std::vector<TextTable>& tables) {
  Json all = Json::array();
  for (const TextTable& table : tables) all.push_back(table_json(table));
  return all;
}

Json section_json(const ReportSection& section) {
  Json profiles = Json::array();
  for (const ProfileSeries& run : section.profiles) {
    Json frames = Json::array();
    for (const FlameFrame& frame : run.frames)
      frames.push_back({frame.name, frame.state, frame.depth, frame.start, frame.share});
    profiles.push_back({{"variant", run.variant},
                        {"clients", run.clients},
                        {"tps", or_null(run.tps)},
                        {"states", run.states},
                        {"locks", run.locks},
                        {"wait_events", run.wait_events},
                        {"frames", std::move(frames)},
                        {"findings", run.findings}});
  }
  const Result& result = section.result;
  return {{"name", section.name},
          {"title", section.title},
          {"heading",
           {{"experiment", result.provenance.title.empty() ? result.experiment : result.provenance.title},
            {"origin", result.is_simulated() ? "simulated" : result.origin},
            {"conditions", section.conditions},
            {"unit", throughput_unit(result)},
            {"is_of_postgres", result.is_of_postgres()}}},
          {"summary", section.summary},
          {"details", section.details},
          {"opening_tables", tables_json(section.opening_tables)},
          {"notes", section.notes},
          {"tables", tables_json(section.tables)},
          {"closing_tables", tables_json(section.closing_tables)},
          {"command", result.provenance.command},
          {"facts", section.facts},
          {"curves", curves_json(result)},
          {"loads", loads_json(result)},
          {"published", section.published ? curves_json(*section.published) : Json()},
          {"profiles", std::move(profiles)}};
}

}  // namespace

NamedList<std::string> publication_facts(const Publication& publication) {
  std::vector<std::string> source;
  for (const Json& part : publication.source.text.empty() ? Json() : Json::parse(publication.source.text))
    source.push_back(part.is_string() ? part.get<std::string>() : part.dump());
  NamedList<std::string> facts;
  add_fact(facts, "source", fmt::format("{}", fmt::join(source, ", ")));
  add_fact(facts, "method", publication.method);
  add_fact(facts, "hardware", publication.machine_description);
  return facts;
}

ReportSection outline_section(const std::string& file, Result result) {
  const std::filesystem::path path(file);
  ReportSection section{path.stem(), result.experiment.empty() ? path.stem().string() : result.experiment,
                        describe_conditions(result)};
  if (!result.provenance.title.empty()) section.title = result.provenance.title;
  NamedList<std::string>& facts = section.facts = publication_facts(result.publication);
  add_fact(facts, "file", path.filename());
  add_fact(facts, "stat", result.stat);
  if (result.seed) add_fact(facts, "seed", std::to_string(*result.seed));
  if (const auto& build = result.provenance.build) {
    add_fact(facts, "build",
             fmt::format("{}, {}, {}", build->version, build->compiler,
                         build->commit.empty() ? build->id : build->commit));
  }
  add_fact(facts, "pgbench", result.provenance.pgbench);
  std::string settings;
  for (const auto& [name, value] : result.settings) settings += fmt::format("{}={} ", name, value);
  add_fact(facts, "settings", settings);
  for (const auto& [name, build] : result.provenance.builds) {
    add_fact(facts, name + " source", describe_source(build));
    for (const auto& [option, flags] : kServerBuildFlags)
      add_fact(facts, name + " " + option, (build.*flags).value_or(""));
  }
  section.result = std::move(result);
  return section;
}

ReportSection result_section(const std::string& file, Result result) {
  Choices& labels = result.provenance.labels;
  for (const std::string& column : result.columns) {
    if (is_unsafe(result, column))
      labels[column] = marked_unsafe(labels.contains(column) ? labels[column] : column);
  }
  ReportSection section = outline_section(file, with_labels(std::move(result)));
  std::tie(section.summary, section.details) = summarize_in_words(section.result);
  if (TextTable overview = server_overview_table(section.result); !overview.rows.empty())
    section.opening_tables.push_back(std::move(overview));
  section.notes = notes_on(section.result);
  section.tables = result_tables(section.result, /*details=*/false);
  // The page gives the notes above the charts, so the first table need not end with them.
  std::vector<std::string>& footnotes = section.tables.front().footnotes;
  footnotes.resize(footnotes.size() - section.notes.size());
  std::erase(footnotes, kIntervalsHint);
  if (TextTable intervals = interval_table(section.result); !intervals.rows.empty())
    section.closing_tables.push_back(std::move(intervals));
  return section;
}

std::string report_json(const std::vector<ReportSection>& sections) {
  Json all = Json::array();
  for (const ReportSection& section : sections) all.push_back(section_json(section));
  return json_line(all);
}

}  // namespace contend
