#include "check/cases.hpp"

#include <algorithm>

#include "check/bugs.hpp"
#include "engine/common/trial.hpp"
#include "support/errors.hpp"
#include "support/names.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace contend::checking {

const EngineBuild& engine_build();

namespace {

using Picks = decltype(Case::picks);

// Beyond this, a pass over N slots would not fit in the steps of one schedule.
constexpr int kLargestParameter = 256;
constexpr int kTypicalClients = 3;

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

Axis parse_axis(const char* kind, const std::string& name) {
  return static_cast<Axis>(choose_name(kind, name, {kAxisNames.begin(), kAxisNames.end()}));
}

Pick parse_pick(Axis axis, const std::string& text) {
  const std::size_t colon = text.find(':');
  const VariantInfo& info = find_named(fmt::format("{} variant", name_of(axis)), text.substr(0, colon),
                                       engine_build().catalog().of(axis));
  if (info.default_parameter == 0) {
    if (colon == std::string::npos) return {info.name};
    throw InputError(fmt::format("the variant '{0}' takes no parameter; write just {0}", info.name));
  }
  const std::string parameter = colon == std::string::npos ? "N" : text.substr(colon + 1);
  if (parameter == "N") return {info.name, {1, 2, 2, 3, std::min(info.default_parameter, kLargestParameter)}};
  if (parameter == "cpus") return {info.name, {CheckingMachine::kCpus}};
  if (parameter == "clients") return {info.name, {kTypicalClients}};
  const std::string what = fmt::format("the N of {}:N in a check", info.name);
  return {info.name, {static_cast<int>(parse_integer(what, parameter, 1, kLargestParameter))}};
}

Picks parse_fixed(const std::vector<std::string>& assignments) {
  Picks picks;
  for (const std::string& assignment : assignments) {
    const std::vector<std::string> parts = split(assignment, '=');
    if (parts.size() != 2)
      throw InputError(
          fmt::format("--with: '{}' is not AXIS=VARIANT, such as lwlock=xadd", abbreviate(assignment)));
    const Axis axis = parse_axis("axis", parts[0]);
    if (picks[place_of(axis)]) throw InputError(fmt::format("--with names {} twice; give it once", parts[0]));
    picks[place_of(axis)] = parse_pick(axis, parts[1]);
  }
  return picks;
}

std::vector<Pick> subjects_of(Axis axis, const CheckRequest& request, const Picks& fixed,
                              std::vector<std::string>& remarks) {
  std::vector<Pick> subjects;
  for (const std::string& text : request.variants) {
    const Pick pick = parse_pick(axis, text);
    const auto same = [&](const Pick& other) { return other.label() == pick.label(); };
    if (std::none_of(subjects.begin(), subjects.end(), same)) subjects.push_back(pick);
  }
  if (!subjects.empty()) return subjects;
  if (fixed[place_of(axis)]) return {*fixed[place_of(axis)]};
  for (const VariantInfo& info : engine_build().catalog().of(axis)) {
    if (info.unsafe.empty()) {
      subjects.push_back(parse_pick(axis, info.name));
    } else {
      remarks.push_back(fmt::format("Left out: {0}={1}, marked unsafe because {2}. --variants {1} checks it.",
                                    name_of(axis), info.name, info.unsafe));
    }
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
  for (const Pick& subject : subjects_of(axis, request, picks, selection.remarks)) {
    picks[place_of(axis)] = subject;
    for (const ScenarioInfo* scenario : fitting)
      selection.cases.push_back({axis, scenario, picks, sabotage, scenario->share / shares});
  }
}

}  // namespace

const char* name_of(Axis axis) { return kAxisNames[place_of(axis)]; }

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
  Picks picks = parse_fixed(request.with);
  std::optional<Axis> axis;
  if (request.experiment) axis = parse_axis("experiment", *request.experiment);
  if (request.scenario) find_named("scenario", *request.scenario, scenarios());

  const Bug* bug = request.bug ? &find_named("bug", *request.bug, bugs()) : nullptr;
  if (bug != nullptr && !axis) axis = parse_axis("axis", bug->axis);
  if (!request.variants.empty()) {
    if (!axis)
      throw InputError("--variants needs an experiment, as in `contend check wal --variants slots:2`");
    if (picks[place_of(*axis)])
      throw InputError(
          fmt::format("--variants and --with both choose for {}; give one of them", name_of(*axis)));
  }

  Sabotage sabotage;
  if (request.weakened) weaken_line(sabotage, *request.weakened);
  if (bug != nullptr) {
    sabotage.bug = bug->name;
    const Axis home = parse_axis("axis", bug->axis);
    if (!picks[place_of(home)]) picks[place_of(home)] = parse_pick(home, bug->variant);
  }

  Selection selection;
  for (std::size_t i = 0; i < kAxisNames.size(); ++i) {
    if (!axis || place_of(*axis) == i) add_cases(selection, static_cast<Axis>(i), request, picks, sabotage);
  }
  if (selection.cases.empty()) {
    std::vector<std::string> valid;
    for (const ScenarioInfo* scenario : scenarios_of(*axis, std::nullopt)) valid.push_back(scenario->name);
    reject_name(fmt::format("{} scenario", name_of(*axis)), *request.scenario, valid);
  }
  std::stable_sort(selection.cases.begin(), selection.cases.end(),
                   [](const Case& a, const Case& b) { return a.scenario < b.scenario; });
  return selection;
}

}  // namespace contend::checking
