#include "cli/code_kind.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/experiment_kinds.hpp"
#include "cli/option_types.hpp"
#include "cli/postgres_kind.hpp"

namespace contend::cli {
namespace {

bool has_option(const std::vector<Option>& options, const std::string& name) {
  return std::ranges::count(options, name, &Option::long_name) > 0;
}

}  // namespace

Option SharedOptions::machine_option() {
  return {"--machine", "MACHINE",
          "native (default), or a machine to simulate: a built-in name, a JSON file, or published for "
          "that of the experiment's own discussion",
          &machine, listed_in("machines")};
}

Option SharedOptions::affinity_option() {
  return {"--affinity", "POLICY", "How clients are pinned to CPUs: none (default), compact or scatter",
          one_of(&affinity, "affinity", affinity_names())};
}

Option SharedOptions::exact_option() {
  return {"--exact", "", "Simulate without short cuts, which is slower and gives nearly the same result",
          &exact};
}

Option SharedOptions::match_option() {
  return {"--match", "CLIENTS=TPS",
          "Scale the time of computing so that the first column is simulated at this throughput", &match};
}

std::vector<WeakenedLine> CodeKind::weaken_each_fence(CheckRequest& /*request*/) {
  throw InputError(
      fmt::format("--weaken applies only to the engine's variants; leave it out to check {}", name()));
}

// The engine comes last, because it takes every name that is left.
CodeChoice::CodeChoice(Question question) : question_(question) {
  const auto experiment_options = std::make_shared<ExperimentOptions>(shared);
  kinds_.push_back(std::make_unique<PostgresKind>(shared));
  kinds_.push_back(subjects_kind(experiment_options));
  kinds_.push_back(engine_kind(experiment_options));
}

std::vector<Option> CodeChoice::options() {
  std::vector<Option> all;
  // Help lists the engine's options first.
  for (auto kind = kinds_.rbegin(); kind != kinds_.rend(); ++kind) {
    for (Option& option : (*kind)->options(question_)) {
      if (!has_option(all, option.long_name())) all.push_back(std::move(option));
    }
  }
  return all;
}

CodeKind& CodeChoice::choose(const std::set<std::string>& given_options) {
  CodeKind& chosen =
      **std::ranges::find_if(kinds_, [&](const auto& kind) { return kind->is_named_by(shared.experiment); });
  for (const std::string& option : given_options) {
    std::vector<std::string> takers;
    for (const auto& kind : kinds_) {
      if (has_option(kind->options(question_), option)) takers.insert(takers.begin(), kind->name());
    }
    if (!takers.empty() && std::ranges::count(takers, chosen.name()) == 0) {
      throw InputError(fmt::format("{} applies only to {}, and not to {}; leave it out", option,
                                   fmt::join(takers, " and to "), chosen.name()));
    }
  }
  return chosen;
}

}  // namespace contend::cli
