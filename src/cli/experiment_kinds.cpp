#include "cli/experiment_kinds.hpp"

#include "catalog/plugins.hpp"
#include "checker/check_subjects.hpp"
#include "cli/option_types.hpp"
#include "host/host.hpp"
#include "instrument/heap.hpp"
#include "profiler/experiment_target.hpp"
#include "subjects/subject_files.hpp"

namespace contend::cli {
namespace {

// As in pgbench, a number without a unit is in seconds.
Duration parse_interval(const std::string& option, const std::string& text, Duration min, Duration max) {
  const bool has_unit = text.find_first_not_of("0123456789.") != std::string::npos;
  return parse_duration(option, has_unit ? text : text + "s", min, max);
}

class ExperimentKind : public CodeKind {
 public:
  explicit ExperimentKind(std::shared_ptr<ExperimentOptions> given) : given_(std::move(given)) {}

  std::vector<Option> options(Question question) final { return given_->options(question); }

  std::unique_ptr<Sweep> sweep(const SweepRequest& request) final {
    return std::make_unique<ExperimentSweep>(given_->request(request));
  }

 protected:
  void add_options_to(CheckRequest& request) const {
    request.variants = given_->variants;
    request.with = given_->with;
  }

  std::shared_ptr<ExperimentOptions> given_;
};

class EngineKind final : public ExperimentKind {
 public:
  using ExperimentKind::ExperimentKind;

  std::string name() const override { return "the engine"; }
  bool is_named_by(const std::string& /*argument*/) const override { return true; }

  std::unique_ptr<profiler::Target> profile(const SweepRequest& request) override {
    return profiler::engine_target(given_->request(request));
  }

  CheckReport check(CheckRequest& request) override {
    load_for(request);
    CheckReport report = contend::check(request);
    if (report.finding) add_loaded_files(report.finding->replay);
    return report;
  }

  std::vector<WeakenedLine> weaken_each_fence(CheckRequest& request) override {
    load_for(request);
    std::vector<WeakenedLine> lines = contend::weaken_each_fence(request);
    for (WeakenedLine& line : lines) add_loaded_files(line.replay);
    return lines;
  }

 private:
  void load_for(CheckRequest& request) const {
    add_options_to(request);
    if (given_->cxxflags && given_->load.empty())
      throw InputError("--cxxflags applies only to a file of subjects or to --load");
    for (const std::string& file : given_->load) load_plugin(file, given_->cxxflags.value_or(""), "checking");
  }

  // Adds the --load and --cxxflags options to a replay command, before --replay so that the token stays last.
  void add_loaded_files(std::string& replay) const {
    if (replay.empty() || given_->load.empty()) return;
    std::vector<std::string> words;
    for (const std::string& file : given_->load) words.insert(words.end(), {"--load", file});
    if (given_->cxxflags) words.push_back("--cxxflags=" + *given_->cxxflags);
    replay.insert(replay.rfind(" --replay "), ' ' + shell_line(words));
  }
};

class SubjectsKind final : public ExperimentKind {
 public:
  using ExperimentKind::ExperimentKind;

  std::string name() const override { return "a file of subjects"; }
  bool is_named_by(const std::string& argument) const override { return subjects::names_subjects(argument); }

  std::unique_ptr<profiler::Target> profile(const SweepRequest& request) override {
    return profiler::subjects_target(given_->request(request));
  }

  CheckReport check(CheckRequest& request) override {
    if (!given_->load.empty())
      throw InputError("--load adds variants to the engine; leave it out to check a file of subjects");
    add_options_to(request);
    // A job has a heap, and a copy of the part that the constructor has used.
    request.jobs = std::min(request.jobs, jobs_in_address_space(instrument::Heap::capacity() * 5 / 4));
    return check_subjects(request, given_->cxxflags.value_or(""));
  }
};

}  // namespace

std::vector<Option> ExperimentOptions::options(Question question) {
  std::vector<Option> all{
      {"--variants", "A,B",
       question == Question::check
           ? "Variants, releases, combinations or subjects (default: every variant not marked unsafe)"
           : "The columns to compare: variants, releases, or AXIS=VARIANT+AXIS=VARIANT",
       comma_list(&variants)},
      with_option(&with),
      {"--load", "FILE.cpp", "Compile this file of variants or workloads and use them too. May be repeated",
       &load},
      {"--cxxflags", "FLAGS", "Flags for compiling your C++ files, such as '-Iinclude -DSIZE=8'", &cxxflags},
      jobs_option(&shared.jobs)};
  if (question == Question::check) return all;
  all.insert(all.end(), {{"--on", "RELEASE",
                          "The release, or release file, behind the other axes (default: the experiment's)",
                          &on, listed_in("releases")},
                         shared.machine_option(),
                         shared.affinity_option(),
                         shared.exact_option(),
                         shared.match_option()});
  if (question == Question::profile) return all;
  all.push_back({"--sensitivity", "",
                 "Also show how the ratios depend on the simulated machine's uncertain parameters",
                 &sensitivity});
  all.push_back({"-P,--progress", "SECONDS", "Print a progress line at this interval, as pgbench does",
                 in_range<Duration>(&progress, parse_interval, 1ms, 1h)});
  return all;
}

ExperimentRequest ExperimentOptions::request(const SweepRequest& given) const {
  return {.columns = {shared.experiment, shared.machine, variants, with, given.workload, given.assignments,
                      load, cxxflags.value_or(""), on},
          .affinity = shared.affinity,
          .exact = shared.exact,
          .match = shared.match,
          .counters = given.counters,
          .progress_every = progress,
          .jobs = shared.jobs,
          .sensitivity = sensitivity};
}

std::unique_ptr<CodeKind> engine_kind(std::shared_ptr<ExperimentOptions> options) {
  return std::make_unique<EngineKind>(std::move(options));
}

std::unique_ptr<CodeKind> subjects_kind(std::shared_ptr<ExperimentOptions> options) {
  return std::make_unique<SubjectsKind>(std::move(options));
}

}  // namespace contend::cli
