#include "commands/sweep/sensitivity.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "result/statistics.hpp"

namespace contend {
namespace {

constexpr double kPerturbation = 1.25;

bool has_effect(const ParameterSpec& spec, const RunConfig& run, const Subject& subject) {
  using enum ParameterSpec::Matters;
  const MachineParameters& parameters = run.profile->parameters;
  const bool writes = subject.demands(run, 1).uses_wal_device;
  return spec.matters == always || (spec.matters == with_sockets && parameters.sockets > 1) ||
         (spec.matters == with_dies && parameters.dies > 1) ||
         (spec.matters == with_siblings && parameters.threads > 1) || (spec.matters == with_writes && writes);
}

// A slowdown is perturbed in what it adds to 1, and a chance in its odds, so that it never becomes certain.
double perturbed_value(const ParameterSpec& parameter, double value, double factor) {
  const std::string_view name = parameter.name;
  if (name.ends_with("slowdown")) return 1 + (value - 1) * factor;
  if (name.ends_with("chance")) return value * factor / (value * factor + 1 - value);
  return value * factor;
}

// A parameter that the user has set is part of the question, so it is not varied.
std::vector<const ParameterSpec*> uncertain_parameters(const Plan& plan, const RunOptions& options) {
  const MachineProfile& profile = *options.profile;
  std::vector<const ParameterSpec*> parameters;
  for (const ParameterSpec& spec : parameter_specs()) {
    const std::string& origin = profile.sources.at(spec.name).origin;
    const auto varies = [&](const Column& column) {
      return !column.settings.contains(fmt::format("machine.{}", spec.name)) &&
             has_effect(spec, options.columns.at(column.name), *options.subject);
    };
    const double value = profile.parameters.*spec.member;
    if ((origin == "fitted" || origin == "guessed") && perturbed_value(spec, value, kPerturbation) != value &&
        std::any_of(plan.columns.begin(), plan.columns.end(), varies)) {
      parameters.push_back(&spec);
    }
  }
  return parameters;
}

std::string perturbed_name(const std::string& column, const ParameterSpec& parameter, bool raised) {
  return fmt::format("{} {}{}", column, parameter.name, raised ? '+' : '-');
}

Plan perturbed_plan(Plan plan, RunOptions& options, const std::vector<const ParameterSpec*>& parameters) {
  plan.repeats = 1;
  for (const Column& column : std::exchange(plan.columns, {})) {
    for (const ParameterSpec* parameter : parameters) {
      for (const bool raised : {false, true}) {
        const double value = perturbed_value(*parameter, options.profile->parameters.*parameter->member,
                                             raised ? kPerturbation : 1 / kPerturbation);
        Column& copy = plan.columns.emplace_back(column);
        copy.name = perturbed_name(column.name, *parameter, raised);
        copy.baseline = column.baseline.empty() ? "" : perturbed_name(column.baseline, *parameter, raised);
        RunConfig& run = options.columns.emplace(copy.name, options.columns.at(column.name)).first->second;
        if (!column.settings.contains(fmt::format("machine.{}", parameter->name)))
          run.profile->parameters.*parameter->member = std::clamp(value, parameter->min, parameter->max);
      }
    }
  }
  return plan;
}

std::optional<double> ratio_in(const Result& result, const std::string& column, const std::string& baseline,
                               int clients) {
  return quotient(throughput_at(result, column, clients), throughput_at(result, baseline, clients));
}

PerturbedRatio collect_ratios(const Column& column, int clients, double ratio, const Result& perturbed,
                              const std::vector<const ParameterSpec*>& parameters) {
  PerturbedRatio collected{column.name, column.baseline, clients, ratio};
  for (const ParameterSpec* parameter : parameters) {
    const auto with = [&](bool raised) {
      return ratio_in(perturbed, perturbed_name(column.name, *parameter, raised),
                      perturbed_name(column.baseline, *parameter, raised), clients);
    };
    collected.by_parameter.push_back({parameter->name, {with(false), with(true)}});
  }
  return collected;
}

}  // namespace

Sensitivity measure_sensitivity(const Plan& plan, RunOptions options, const Result& result, int jobs) {
  const std::vector<const ParameterSpec*> parameters = uncertain_parameters(plan, options);
  Result perturbed;
  if (!parameters.empty()) {
    const Plan wider = perturbed_plan(plan, options, parameters);
    EngineRunner runner(wider, std::move(options));
    perturbed = execute(wider, runner, {.jobs = jobs, .progress_label = "sensitivity"});
  }
  Sensitivity sensitivity{kPerturbation, static_cast<int>(parameters.size())};
  for (const Column& column : plan.columns) {
    for (const int clients : plan.clients) {
      const std::optional<double> ratio = ratio_in(result, column.name, column.baseline, clients);
      if (ratio) sensitivity.ratios.push_back(collect_ratios(column, clients, *ratio, perturbed, parameters));
    }
  }
  return sensitivity;
}

}  // namespace contend
