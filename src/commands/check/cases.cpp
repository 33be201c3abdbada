#include "commands/check/cases.hpp"

#include <algorithm>

#include "commands/check/bugs.hpp"
#include "engine/common/trial.hpp"
#include "catalog/combination.hpp"
#include "support/errors.hpp"
#include "support/names.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace contend::checking {

const EngineBuild& engine_build();

namespace {

using Picks = decltype(Case::picks);

// Beyond the most, a pass over N slots would not fit in the steps of one schedule.
constexpr ParameterRules kParameterRules{.cpus = CheckingMachine::kCpus, .clients = 3, .most = 256};

// What fills the axes that are not being checked, in the order of Axis. The list is fixed, so that a new
// variant is never blamed on another axis, and a replay command outlives it.
const std::array<std::vector<VariantChoice>, kAxisNames.size()> kCompanions{{
    {{"cas"}, {"xadd"}, {"spinlocked"}},
    {{"cas"}, {"spinlocked"}},
    {{"atomic"}, {"spinlock"}, {"lwlock"}},
    {{"two-lock"}, {"one-lock"}},
    {{"single"}, {"per-partition"}},
    {{"slots", 2}, {"single-lock"}},
    {{"cached"}, {"pgxact"}},
}};

std::size_t place_of(Axis axis) { return static_cast<std::size_t>(axis); }

Pick parse_pick(Axis axis, const std::string& text) {
  const VariantInfo& info = variant_info(engine_build().catalog(), axis, text);
  if (info.default_parameter > 0 && (text == info.name || text == info.name + ":N"))
    return {info.name, {1, 2, 2, 3, info.default_parameter}};
  const int parameter = parse_variant(info, text, kParameterRules).parameter;
  return parameter == 0 ? Pick{info.name} : Pick{info.name, {parameter}};
}

Picks picks_of(const Choices& variants) {
  Picks picks;
  for (const auto& [name, text] : variants)
    picks[place_of(axis_named(name))] = parse_pick(axis_named(name), text);
  return picks;
}

// Variants that are searched together, and the axes whose scenarios they meet.
struct Lineup {
  Picks picks;
  std::vector<Axis> axes{};

  bool operator==(const Lineup&) const = default;
};

// Without an axis of its own, a check covers those that a combination chooses for, or else all.
Lineup lineup_of(const Combination& combination, const Choices& with, std::optional<Axis> own_axis) {
  for (const auto& [axis, variant] : combination.named) {
    if (with.contains(axis))
      throw InputError(fmt::format("--variants and --with both choose for {}; give one of them", axis));
  }
  Lineup lineup{picks_of(combination.variants(with))};
  const Choices chosen = combination.variants({});
  for (const char* name : kAxisNames) {
    if (own_axis ? axis_named(name) == *own_axis : chosen.empty() || chosen.contains(name))
      lineup.axes.push_back(axis_named(name));
  }
  return lineup;
}

std::vector<Lineup> lineups_of(const CheckRequest& request, const Bug* bug) {
  std::vector<std::string> texts = request.variants;
  std::optional<Axis> axis;
  if (request.experiment) {
    const Experiment& experiment = find_named("experiment", *request.experiment, experiments());
    axis = axis_of(experiment);
    if (!axis && texts.empty()) texts = experiment.variants;
  } else if (bug != nullptr) {
    axis = axis_named(bug->axis);
  }
  const Choices with = parse_with(request.with);
  if (texts.empty()) return {lineup_of({}, with, axis)};
  std::vector<Lineup> lineups;
  for (const std::string& text : texts) {
    const bool is_bare = text.find_first_of("=+") == std::string::npos;
    if (!request.experiment && !axis && is_bare && !is_release(text))
      throw InputError("--variants needs an experiment, as in `contend check wal --variants slots:2`");
    Lineup lineup = lineup_of(parse_combination(text, axis), with, axis);
    if (std::ranges::count(lineups, lineup) == 0) lineups.push_back(std::move(lineup));
  }
  return lineups;
}

std::vector<Pick> subjects_of(Axis axis, const Picks& picks, std::vector<std::string>& remarks) {
  if (picks[place_of(axis)]) return {*picks[place_of(axis)]};
  std::vector<Pick> subjects;
  for (const VariantInfo& info : engine_build().catalog().of(axis)) {
    if (info.unsafe.empty()) {
      subjects.push_back(parse_pick(axis, info.name));
      continue;
    }
    const std::string remark =
        fmt::format("Left out: {0}={1}, marked unsafe because {2}. --variants {1} checks it.", name_of(axis),
                    info.name, info.unsafe);
    if (std::ranges::count(remarks, remark) == 0) remarks.push_back(remark);
  }
  return subjects;
}

std::vector<const ScenarioInfo*> scenarios_of(Axis axis, const std::optional<std::string>& only_name) {
  std::vector<const ScenarioInfo*> found;
  for (const ScenarioInfo& scenario : scenarios()) {
    const bool belongs = std::find(scenario.axes.begin(), scenario.axes.end(), axis) != scenario.axes.end();
    if (belongs && only_name.value_or(scenario.name) == scenario.name) found.push_back(&scenario);
  }
  return found;
}

void add_cases(Selection& selection, Axis axis, const CheckRequest& request, Picks picks,
               const Sabotage& sabotage) {
  const std::vector<const ScenarioInfo*> fitting = scenarios_of(axis, request.scenario);
  if (fitting.empty()) return;
  double shares = 0;
  for (const ScenarioInfo* scenario : fitting) shares += scenario->share;
  for (const Pick& subject : subjects_of(axis, picks, selection.remarks)) {
    picks[place_of(axis)] = subject;
    for (const ScenarioInfo* scenario : fitting)
      selection.cases.push_back({axis, scenario, picks, sabotage, scenario->share / shares});
  }
}

}  // namespace

std::string spelling_of(const VariantChoice& choice) {
  return choice.parameter == 0 ? choice.name : fmt::format("{}:{}", choice.name, choice.parameter);
}

std::string Pick::label() const {
  if (parameters.size() > 1) return name + ":N";
  return spelling_of({name, parameters.empty() ? 0 : parameters.front()});
}

EngineConfig Case::config(std::uint32_t plot) const {
  EngineConfig config{
      .sockets = CheckingMachine::kSockets,
      .work = 0ns,
      .costs = Costs::none(),
      .buffer_partitions = 2,
      .lock_partitions = 2,
      .hash_growth = false,
      .wal = {.page_size = 128, .segment_size = 1024, .ring_pages = 2, .retained_bytes = 8192},
      .status_log_xids = 128};
  Random random(plot, kMostTasks + 1);
  for (std::size_t i = 0; i < picks.size(); ++i) {
    const std::uint64_t draw = random.next();
    if (!picks[i]) {
      config.variants[i] = kCompanions[i][draw % kCompanions[i].size()];
      continue;
    }
    const std::vector<int>& parameters = picks[i]->parameters;
    config.variants[i] = {picks[i]->name, parameters.empty() ? 0 : parameters[draw % parameters.size()]};
  }
  return config;
}

void weaken_line(Sabotage& sabotage, const std::string& source) {
  const std::size_t colon = source.rfind(':');
  if (colon == std::string::npos || colon == 0) {
    throw InputError(fmt::format("--weaken: '{}' is not FILE:LINE; `contend check --weaken` lists the lines",
                                 abbreviate(source)));
  }
  sabotage.weakened_file = '/' + source.substr(0, colon);
  sabotage.weakened_line =
      static_cast<std::uint32_t>(parse_integer("--weaken (LINE)", source.substr(colon + 1), 1, 1000000));
}

Selection select_cases(const CheckRequest& request) {
  if (request.scenario) find_named("scenario", *request.scenario, scenarios());
  const Bug* bug = request.bug ? &find_named("bug", *request.bug, bugs()) : nullptr;
  Sabotage sabotage;
  if (request.weakened) weaken_line(sabotage, *request.weakened);
  if (bug != nullptr) sabotage.bug = bug->name;

  Selection selection;
  std::vector<Lineup> lineups = lineups_of(request, bug);
  for (Lineup& lineup : lineups) {
    if (bug != nullptr) {
      std::optional<Pick>& host = lineup.picks[place_of(axis_named(bug->axis))];
      if (!host) host = parse_pick(axis_named(bug->axis), bug->variant);
    }
    for (const Axis axis : lineup.axes) add_cases(selection, axis, request, lineup.picks, sabotage);
  }
  if (selection.cases.empty()) {
    const Axis axis = lineups.front().axes.front();
    std::vector<std::string> valid;
    for (const ScenarioInfo* scenario : scenarios_of(axis, std::nullopt)) valid.push_back(scenario->name);
    reject_name(fmt::format("{} scenario", name_of(axis)), *request.scenario, valid);
  }
  std::stable_sort(selection.cases.begin(), selection.cases.end(),
                   [](const Case& a, const Case& b) { return a.scenario < b.scenario; });
  return selection;
}

}  // namespace contend::checking
