#include "measure/sensitivity.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "result/statistics.hpp"
#include "support/errors.hpp"

namespace contend {
namespace {

constexpr double kPerturbation = 1.25;
constexpr std::size_t kMaxRuns = 3000;

// A rule of the model that the data support only weakly, and the value of its parameter that switches it off.
struct Rule {
  const char* parameter;
  double off;
};

constexpr std::array<Rule, 6> kDoubtfulRules{{{"broadcast_ns", 0},
                                              {"interconnect_ns", 0},
                                              {"near_first", 0},
                                              {"keep_share", 0},
                                              {"migration_chance", 0},
                                              {"cache_refill_ns", 0}}};

// The machine with some of its parameters changed.
struct Version {
  enum class Kind { lowered, raised, fit, without_rule };

  Kind kind;
  std::string name;  // of the parameter, or the fit's number
  std::vector<std::pair<const ParameterSpec*, double>> values;

  std::string column_for(const std::string& column) const {
    return fmt::format("{} {}/{}", column, name, static_cast<int>(kind));
  }
};

bool has_effect(const ParameterSpec& spec, const RunConfig& run, const Subject& subject) {
  using enum ParameterSpec::Matters;
  const MachineParameters& parameters = run.profile->parameters;
  const bool writes = subject.demands(run, 1).pace.writes_log;
  return spec.matters == always || (spec.matters == with_sockets && parameters.sockets > 1) ||
         (spec.matters == with_dies && parameters.dies > 1) ||
         (spec.matters == with_siblings && parameters.threads > 1) ||
         (spec.matters == with_writes && writes) ||
         (spec.matters == with_real_code && subject.counts_instructions());
}

// A parameter that the user has set is part of the question, so it is not varied.
bool is_set_in(const Column& column, const ParameterSpec& spec) {
  return column.settings.contains(fmt::format("machine.{}", spec.name));
}

// A slowdown is perturbed in what it adds to 1, and a chance in its odds, so that it never becomes certain.
double perturbed_value(const ParameterSpec& parameter, double value, double factor) {
  const std::string_view name = parameter.name;
  if (name.ends_with("slowdown")) return 1 + (value - 1) * factor;
  if (name.ends_with("chance")) return value * factor / (value * factor + 1 - value);
  return value * factor;
}

// Each alternative fit changes all its fitted parameters together. Every other uncertain parameter is lowered
// and raised on its own.
std::vector<Version> versions_of(const Plan& plan, const RunOptions& options) {
  using enum Version::Kind;
  const MachineProfile& profile = *options.profile;
  std::vector<Version> fits;
  std::vector<Version> versions;
  for (const ParameterSpec& spec : parameter_specs()) {
    const auto varies = [&](const Column& column) {
      return !is_set_in(column, spec) && has_effect(spec, options.columns.at(column.name), *options.subject);
    };
    if (std::ranges::none_of(plan.columns, varies)) continue;
    const MachineProfile::Source& source = profile.sources.at(spec.name);
    const double value = profile.parameters.*spec.member;
    for (std::size_t number = 0; number < source.alternatives.size(); ++number) {
      if (number == fits.size()) fits.push_back({fit, std::to_string(number + 1), {}});
      fits[number].values.emplace_back(&spec, source.alternatives[number]);
    }
    if (source.alternatives.empty() && (source.origin == "guessed" || source.origin == "fitted") &&
        perturbed_value(spec, value, kPerturbation) != value) {
      versions.push_back({lowered, spec.name, {{&spec, perturbed_value(spec, value, 1 / kPerturbation)}}});
      versions.push_back({raised, spec.name, {{&spec, perturbed_value(spec, value, kPerturbation)}}});
    }
    for (const Rule& rule : kDoubtfulRules) {
      if (std::string_view(rule.parameter) == spec.name && value != rule.off && source.origin != "measured")
        versions.push_back({without_rule, spec.name, {{&spec, rule.off}}});
    }
  }
  versions.insert(versions.end(), fits.begin(), fits.end());
  return versions;
}

Plan plan_with(const std::vector<Version>& versions, Plan plan, RunOptions& options) {
  plan.repeats = 1;
  for (const Column& column : std::exchange(plan.columns, {})) {
    for (const Version& version : versions) {
      Column& copy = plan.columns.emplace_back(column);
      copy.name = version.column_for(column.name);
      copy.baseline = column.baseline.empty() ? "" : version.column_for(column.baseline);
      RunConfig& run = options.columns.emplace(copy.name, options.columns.at(column.name)).first->second;
      for (const auto& [spec, value] : version.values) {
        if (!is_set_in(column, *spec))
          run.profile->parameters.*spec->member = std::clamp(value, spec->min, spec->max);
      }
    }
  }
  return plan;
}

std::optional<double> ratio_in(const Result& result, const std::string& column, const std::string& baseline,
                               int clients) {
  return quotient(throughput_at(result, column, clients), throughput_at(result, baseline, clients));
}

void collect_ratios(const std::vector<Version>& versions, const Result& result, PerturbedRatio& collected) {
  auto& by_fit = collected.by_fit.emplace();
  auto& without_rule = collected.without_rule.emplace();
  for (const Version& version : versions) {
    const std::optional<double> ratio = ratio_in(result, version.column_for(collected.column),
                                                 version.column_for(collected.baseline), collected.clients);
    switch (version.kind) {
      case Version::Kind::lowered:
        collected.by_parameter.push_back({version.name, {ratio, std::nullopt}});
        break;
      case Version::Kind::raised:
        collected.by_parameter.back().second[1] = ratio;
        break;
      case Version::Kind::fit:
        by_fit.push_back(ratio);
        break;
      case Version::Kind::without_rule:
        without_rule.emplace_back(version.name, ratio);
        break;
    }
  }
}

}  // namespace

void check_sensitivity_size(const Plan& plan, const RunOptions& options) {
  const std::size_t versions = versions_of(plan, options).size();
  const std::size_t runs = versions * plan.columns.size() * plan.clients.size();
  if (runs <= kMaxRuns && versions * plan.columns.size() <= kMaxResultColumns) return;
  throw InputError(
      fmt::format("--sensitivity would run {} columns at {} client counts on {} versions of the machine, and "
                  "the limits are {} runs and {} columns in all; list fewer --clients or --variants",
                  plan.columns.size(), plan.clients.size(), versions, kMaxRuns, kMaxResultColumns));
}

Sensitivity measure_sensitivity(const Plan& plan, RunOptions options, const Result& result, int jobs) {
  const std::vector<Version> versions = versions_of(plan, options);
  Result varied;
  if (!versions.empty()) {
    const Plan wider = plan_with(versions, plan, options);
    EngineRunner runner(wider, std::move(options));
    varied = execute(wider, runner, {.jobs = jobs, .progress_label = "sensitivity"});
  }
  Sensitivity sensitivity{
      kPerturbation, static_cast<int>(std::ranges::count(versions, Version::Kind::raised, &Version::kind))};
  for (const Column& column : plan.columns) {
    for (const int clients : plan.clients) {
      const std::optional<double> ratio = ratio_in(result, column.name, column.baseline, clients);
      if (!ratio) continue;
      sensitivity.ratios.push_back({column.name, column.baseline, clients, *ratio});
      collect_ratios(versions, varied, sensitivity.ratios.back());
    }
  }
  return sensitivity;
}

}  // namespace contend
