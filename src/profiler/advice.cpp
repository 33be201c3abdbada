// Each candidate runs once. Those that seem to help run again with other seeds, so that a lucky first run is
// no part of their gain.
#include "profiler/advice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "catalog/combination.hpp"
#include "profiler/candidates.hpp"
#include "profiler/findings.hpp"
#include "profiler/reruns.hpp"
#include "support/errors.hpp"

namespace contend::profiler {
namespace {

constexpr double kMinGain = 1.03;

// If the what-if found that another lock than the costliest is the cause, candidates for both are tried.
std::vector<Candidate> all_candidates(const Profile& profile, const Plan& plan, const RunConfig& run) {
  std::vector<std::string> locks{leading_lock(profile)};
  if (profile.what_if && !profile.what_if->empty()) {
    const WhatIf& best = profile.what_if->front();
    if (best.gain.is_significant && best.gain.ratio > 1) locks.push_back(best.lock);
  }
  std::vector<Candidate> all;
  for (const std::string& lock : locks) {
    for (const Candidate& candidate :
         candidates_for(lock, plan.columns.front(), run, plan.provenance.overrides)) {
      const auto is_same = [&](const Candidate& other) {
        return other.remedy.change == candidate.remedy.change;
      };
      if (std::ranges::none_of(all, is_same)) all.push_back(candidate);
    }
  }
  return all;
}

// The profiled column, and a column for each candidate.
class Trials {
 public:
  Trials(Plan plan, RunOptions options) : plan_(std::move(plan)), options_(std::move(options)) {}

  // Throws InputError if the candidate is at odds with the other settings, or too large for this host.
  void add(const Candidate& candidate) {
    RunConfig run = options_.columns.at(plan_.columns.front().name);
    for (const auto& [axis, variant] : candidate.variants)
      run.variants[axis] = parse_variant(axis_named(axis), variant, {});
    for (const auto& [name, value] : candidate.settings) run.settings.parse(name, value);
    options_.columns.insert_or_assign(column_of(candidate), std::move(run));
    Plan longer = plan_;
    add_rerun(longer, column_of(candidate));
    max_jobs_ = EngineRunner(longer, options_).max_jobs();
    plan_ = std::move(longer);
    candidates_.push_back(candidate);
  }

  std::vector<Candidate> those_that_help(int jobs, const std::string& label) {
    EngineRunner runner(plan_, options_);
    const std::map<std::string, Gain> gains = measure_gains(plan_, runner, std::min(jobs, max_jobs_), label);
    std::vector<Candidate> helpful;
    for (const Candidate& candidate : candidates_) {
      const auto found = gains.find(column_of(candidate));
      if (found != gains.end() && found->second.ratio >= kMinGain)
        helpful.emplace_back(candidate).remedy.gain = found->second;
    }
    return helpful;
  }

 private:
  std::string column_of(const Candidate& candidate) const {
    return plan_.columns.front().name + " with " + candidate.remedy.change;
  }

  Plan plan_;
  RunOptions options_;
  std::vector<Candidate> candidates_;
  int max_jobs_ = 1;
};

}  // namespace

Advice find_advice(const Profile& profile, const Plan& plan, const RunOptions& options, int jobs) {
  Advice advice{leading_lock(profile)};
  Plan repeated = plan_of_reruns(profile, plan);
  Plan once = repeated;
  once.repeats = 1;
  once.seed = ~plan.seed;
  Trials first(once, options);
  for (const Candidate& candidate : all_candidates(profile, once, options.columns.at(profile.variant))) {
    try {
      first.add(candidate);
      advice.tried.push_back(candidate.remedy.change);
    } catch (const InputError& error) {
      fmt::print(stderr, "note: {} is not tried: {}\n", candidate.remedy.change, error.what());
    }
  }
  Trials second(repeated, options);
  for (const Candidate& candidate : first.those_that_help(jobs, "trying changes to " + profile.variant))
    second.add(candidate);
  for (const Candidate& candidate : second.those_that_help(jobs, "repeating those that help"))
    advice.remedies.push_back(candidate.remedy);
  std::ranges::stable_sort(advice.remedies, std::greater(),
                           [](const Remedy& remedy) { return remedy.gain.ratio; });
  return advice;
}

}  // namespace contend::profiler
