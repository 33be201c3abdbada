#include "checker/cases.hpp"

#include <algorithm>

#include "checker/replay.hpp"
#include "checker/search.hpp"
#include "support/errors.hpp"
#include "support/names.hpp"
#include "support/text.hpp"

namespace contend::checking {

namespace {

using Picks = decltype(Case::picks);

// With a larger N, a pass over N slots would not fit in the steps of one schedule.
constexpr ParameterRules kParameterRules{.cpus = CheckingMachine::kCpus, .clients = 3, .max = 256};

constexpr double kWholeEngineWeight = 20;

Pick parse_pick(const Axis& axis, const std::string& text) {
  const VariantInfo& info = variant_info(axis, text);
  if (info.default_parameter > 0 && (text == info.name || text == info.name + ":N"))
    return {info.name, {1, 2, 2, 3, info.default_parameter}};
  const int parameter = parse_variant(axis, text, kParameterRules).parameter;
  return parameter == 0 ? Pick{info.name} : Pick{info.name, {parameter}};
}

Picks picks_of(const Choices& variants) {
  Picks picks;
  for (const auto& [name, text] : variants) picks[name] = parse_pick(axis_named(name), text);
  return picks;
}

// Variants that are searched together, and the axes whose scenarios they run in.
struct VariantSet {
  Picks picks;
  std::vector<const Axis*> axes{};

  bool operator==(const VariantSet&) const = default;
};

// If the check names no axis, it covers the axes that the combination sets, or all axes if that sets none.
VariantSet variant_set_of(const Combination& combination, const Choices& with, const Axis* own_axis) {
  for (const auto& [axis, variant] : combination.named) {
    if (with.contains(axis))
      throw InputError(fmt::format("--variants and --with both choose for {}; give one of them", axis));
  }
  VariantSet variant_set{picks_of(combination.variants(with))};
  const Choices chosen = combination.variants({});
  for (const Axis& axis : axes()) {
    if (own_axis != nullptr ? &axis == own_axis : chosen.empty() || chosen.contains(axis.name))
      variant_set.axes.push_back(&axis);
  }
  return variant_set;
}

std::vector<VariantSet> variant_sets_of(const CheckRequest& request, const Axis* axis) {
  std::vector<std::string> texts = request.variants;

  if (request.experiment) {
    const Experiment& experiment = find_named("experiment", *request.experiment, experiments());
    axis = experiment.axis;
    if (!axis && texts.empty()) texts = experiment.variants;
  }
  const Choices with = parse_with(request.with);
  if (texts.empty()) return {variant_set_of({}, with, axis)};
  std::vector<VariantSet> variant_sets;
  for (const std::string& text : texts) {
    const bool is_bare = text.find_first_of("=+") == std::string::npos;
    if (!request.experiment && !axis && is_bare && !names_a_release(text))
      throw InputError("--variants needs an experiment, as in `contend check wal --variants slots:2`");
    VariantSet variant_set = variant_set_of(parse_combination(text, axis), with, axis);
    if (std::ranges::count(variant_sets, variant_set) == 0) variant_sets.push_back(std::move(variant_set));
  }
  return variant_sets;
}

std::vector<Pick> subjects_of(const Axis& axis, const Picks& picks, std::vector<std::string>& remarks) {
  if (picks.contains(axis.name)) return {picks.at(axis.name)};
  std::vector<Pick> subjects;
  for (const VariantInfo& info : axis.variants) {
    if (info.unsafe.empty()) {
      subjects.push_back(parse_pick(axis, info.name));
      continue;
    }
    const std::string remark =
        fmt::format("Left out: {0}={1}, marked unsafe because {2}. --variants {1} checks it.", axis.name,
                    info.name, info.unsafe);
    if (std::ranges::count(remarks, remark) == 0) remarks.push_back(remark);
  }
  return subjects;
}

std::vector<const ScenarioInfo*> scenarios_of(const Axis& axis, const std::optional<std::string>& only_name) {
  std::vector<const ScenarioInfo*> found;
  for (const ScenarioInfo& scenario : scenarios()) {
    if (scenario.is_for(axis.name) && only_name.value_or(scenario.name) == scenario.name)
      found.push_back(&scenario);
  }
  return found;
}

void add_cases(Selection& selection, const Axis& axis, const CheckRequest& request, Picks picks,
               const InjectedFaults& faults) {
  const std::vector<const ScenarioInfo*> fitting = scenarios_of(axis, request.scenario);
  if (fitting.empty()) return;
  double shares = 0;
  for (const ScenarioInfo* scenario : fitting) shares += scenario->share;
  for (const Pick& subject : subjects_of(axis, picks, selection.remarks)) {
    picks[axis.name] = subject;
    for (const ScenarioInfo* scenario : fitting)
      selection.cases.push_back({axis.name, scenario, picks, faults, scenario->share / shares});
  }
}

// Scenarios of a single axis are left out, because each of the release's variants already runs in them.
void add_release_cases(Selection& selection, const Release& release, const CheckRequest& request,
                       const InjectedFaults& faults) {
  const Picks picks = picks_of(release.variants);
  std::vector<Case> cases;
  double shares = 0;
  for (const ScenarioInfo& scenario : scenarios()) {
    if (request.scenario.value_or(scenario.name) != scenario.name) continue;
    if (scenario.axes.size() == 1 && scenario.touches.empty()) continue;
    const std::string axis = scenario.axes.empty() ? axes().front().name : scenario.axes.front();
    // The scenario of the whole engine is the only one in which all the variants meet.
    const double share = scenario.axes.empty() ? kWholeEngineWeight * scenario.share : scenario.share;
    cases.push_back({axis, &scenario, picks, faults, share, release.name});
    shares += share;
  }
  for (Case& checked : cases) {
    checked.share /= shares;
    selection.cases.push_back(std::move(checked));
  }
}

bool asks_for_everything(const CheckRequest& request) {
  return !request.experiment && request.variants.empty() && request.with.empty() && !request.bug;
}

}  // namespace

std::pair<const Axis*, const Bug*> find_bug(const std::string& name) {
  std::vector<std::string> valid;
  for (const Axis& axis : axes()) {
    for (const Bug& bug : axis.bugs) {
      if (valid.emplace_back(bug.name) == name) return {&axis, &bug};
    }
  }
  reject_name("bug", name, valid);
}

std::string Pick::label() const {
  if (parameters.size() > 1) return name + ":N";
  return spelling_of({name, parameters.empty() ? 0 : parameters.front()});
}

EngineConfig Case::config(std::uint32_t input_seed) const {
  EngineConfig config{
      .sockets = CheckingMachine::kSockets,
      .work = 0ns,
      .costs = Costs::none(),
      .buffer_partitions = 2,
      .lock_partitions = 2,
      .hash_growth = false,
      .max_statements = 2,
      .wal = {.page_size = 128, .segment_size = 1024, .ring_pages = 2, .retained_bytes = 8192},
      .status_log_xids = 128,
      .status_slots = 4,
      .parent_slots = 4,
      .slru = {.xids_per_status_page = 16, .xids_per_parent_page = 16, .bank_slots = 2, .cached_subxids = 1}};
  for (const Axis& other : axes()) {
    const std::uint64_t draw = hash_of(other.name, input_seed);
    if (const auto picked = picks.find(other.name); picked != picks.end()) {
      const auto& [name, parameters] = picked->second;
      config.variants[other.name] = {name, parameters.empty() ? 0 : parameters[draw % parameters.size()]};
    } else {
      config.variants[other.name] =
          other.companions.empty() ? other.oldest : other.companions[draw % other.companions.size()];
    }
  }
  return config;
}

void weaken_line(InjectedFaults& faults, const std::string& source) {
  const auto [file, line] = parse_source_line("--weaken", source);
  faults.weakened_file = '/' + file;
  faults.weakened_line = line;
}

Selection select_cases(const CheckRequest& request) {
  if (request.operations || !request.ignored_races.empty()) {
    throw InputError(fmt::format("{} applies only to a file of your own; leave it out to check the engine",
                                 request.operations ? "--operations" : "--ignore-race"));
  }
  if (request.scenario) find_named("scenario", *request.scenario, scenarios());
  const auto [bug_axis, bug] = request.bug ? find_bug(*request.bug) : decltype(find_bug({}))();
  InjectedFaults faults;
  if (request.weakened) weaken_line(faults, *request.weakened);
  if (bug != nullptr) faults.bug = bug->name;

  Selection selection;
  std::vector<VariantSet> variant_sets = variant_sets_of(request, bug_axis);
  for (VariantSet& variant_set : variant_sets) {
    if (bug != nullptr) variant_set.picks.try_emplace(bug_axis->name, parse_pick(*bug_axis, bug->variant));
    for (const Axis* axis : variant_set.axes) add_cases(selection, *axis, request, variant_set.picks, faults);
  }
  if (asks_for_everything(request)) {
    for (const Release& release : releases()) add_release_cases(selection, release, request, faults);
  }
  if (selection.cases.empty()) {
    const Axis& axis = *variant_sets.front().axes.front();
    std::vector<std::string> valid;
    for (const ScenarioInfo* scenario : scenarios_of(axis, std::nullopt)) valid.push_back(scenario->name);
    reject_name(fmt::format("{} scenario", axis.name), *request.scenario, valid);
  }
  std::stable_sort(selection.cases.begin(), selection.cases.end(),
                   [](const Case& a, const Case& b) { return a.scenario < b.scenario; });
  return selection;
}

}  // namespace contend::checking
