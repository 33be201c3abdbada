#include "measure/planning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "catalog/combination.hpp"
#include "catalog/plugins.hpp"
#include "engine/common/workload_description.hpp"
#include "engine/storage/page.hpp"
#include "host/host.hpp"
#include "host/topology.hpp"
#include "instrument/image.hpp"
#include "subjects/subject_files.hpp"
#include "subjects/trial.hpp"
#include "support/errors.hpp"
#include "support/json.hpp"
#include "support/key_value.hpp"
#include "support/names.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace contend {
namespace {

// The published effects need about this many hardware threads.
constexpr int kThreadsToShowContention = 32;

// The counts cross the numbers of cores and threads, and continue until the run queues are long.
std::vector<int> default_clients(int cores, int threads, bool simulated) {
  std::set<int> counts{1, 2, std::max(1, cores / 2), cores, threads, 2 * threads, 4 * threads};
  if (simulated) counts.insert(std::max(1, cores / 4));
  return {counts.begin(), counts.end()};
}

bool assigns(const std::vector<std::string>& assignments, std::string_view key) {
  return std::ranges::any_of(assignments,
                             [&](std::string_view given) { return split_key_value(given).key == key; });
}

// Halves the scale and the buffer pool until they fit in the host's memory. That preserves the miss rate.
bool shrink_to_memory(Settings& settings) {
  const std::uint64_t room = std::max<std::uint64_t>(available_memory() / 2, 128 << 20) / kPageSize;
  if (settings[kSharedBuffers] <= room) return false;
  while (settings[kSharedBuffers] > room) {
    settings.set(kSharedBuffers, settings[kSharedBuffers] / 2);
    settings.set(kScale, std::max(1, settings[kScale] / 2));
  }
  return true;
}

// Many short runs tell more than a few long ones on a noisy host, but each has its pool restored and audited.
void fit_native_runs(Plan& plan, const RunOptions& options) {
  constexpr Duration kBudget = 25s;
  constexpr Duration kShortest = 40ms;
  constexpr Duration kLongest = 200ms;

  constexpr int kMaxRepeats = 30;
  const Subject::Demands demands = options.subject->demands(options.columns.at(plan.columns.front().name), 1);
  // The warm-up and the window each wait for a transaction.
  const Duration pause = demands.pace.rate > 0 ? Duration(1s) / demands.pace.rate : demands.pace.think;
  const Duration overhead = plan.warmup.value_or(12ms) + 10ms + demands.preparation + 2 * pause;
  const Duration for_a_point = kBudget / std::ssize(plan.columns) / std::ssize(plan.clients);
  if (plan.repeats == 0) {
    const auto affordable = static_cast<int>(
        for_a_point / (overhead + plan.duration.value_or(std::max(kShortest, overhead / 2))));
    plan.repeats = std::clamp(affordable, plan.duration ? 3 : 5, plan.duration ? 10 : kMaxRepeats);
  }
  if (!plan.duration)
    plan.duration =
        std::clamp<Duration>((for_a_point / plan.repeats - overhead) / 1ms * 1ms, kShortest, kLongest);
}

bool keeps_other_axes(const Plan& plan, const Experiment& experiment) {
  for (const Column& column : plan.columns) {
    for (const auto& [axis, variant] : experiment.release.variants) {
      if (axis != experiment.name && column.variants.at(axis) != variant) return false;
    }
  }
  return true;
}

void note_unsafe_variants(Plan& plan) {
  std::set<std::string> notes;
  for (const Column& column : plan.columns) {
    for (const auto& [axis, variant] : column.variants) {
      if (axis == kSubjectKey) continue;
      const VariantInfo& info = variant_info(axis_named(axis), variant);
      if (!info.unsafe.empty()) notes.insert(fmt::format("{} is unsafe: {}.", info.name, info.unsafe));
    }
  }
  for (const std::string& note : notes) plan.notes.push_back(note);
}

void record_source(Plan& plan, const instrument::CompiledFile& file) {
  plan.provenance.sources[file.source] = {{"sha256", file.hash}, {"with_headers_and_flags", file.build_hash}};
  plan.notes.insert(plan.notes.end(), file.warnings.begin(), file.warnings.end());
}

// The built-in subjects are experiments too, and may be what a misspelt name was meant for.
const Experiment& find_experiment(const std::string& name) {
  std::vector<std::string> names = names_of(experiments());
  for (const subjects::BuiltInSubjects& file : subjects::built_in_subjects()) names.push_back(file.name);
  return experiments().at(choose_name("experiment", name, names));
}

const Discussion& find_discussion(const std::string& name) {
  if (subjects::names_subjects(name) || !find_experiment(name).discussion)
    reject_published_machine(abbreviate(name));
  return *find_experiment(name).discussion;
}

void follow_discussion(const Discussion& discussion, Plan& plan) {
  plan.clients = discussion.clients;
  plan.notes.push_back(discussion.finding);
  plan.notes.push_back(
      fmt::format("The published table is {0}; `contend reproduce {0}` compares it with the simulation.",
                  discussion.table));
  if (!discussion.advice.empty()) plan.notes.push_back(discussion.advice);
}

void choose_engine_columns(const Request& request, Plan& plan, RunOptions& options) {
  const bool simulated = options.profile.has_value();
  for (const std::string& file : request.load)
    record_source(plan, load_plugin(file, request.cxxflags, plan.origin));
  const Experiment& experiment = find_experiment(request.experiment);
  Choices settings = request.settings;
  if (request.workload) {
    if (assigns(request.assignments, "workload"))
      throw InputError("--workload and --set workload both choose the workload; give one of them");
    settings[kWorkload.name] = *request.workload;
  }
  const std::vector<std::string>& names = request.variants.empty() ? experiment.variants : request.variants;
  auto [columns, on] = columns_of(experiment, names, request.with, request.on);
  plan.provenance.on = on;
  if (on == experiment.release.name && !experiment.baseline.empty())
    plan.notes.push_back(experiment.baseline);
  for (Column& column : columns) column.settings = changed(column.settings, settings);
  plan.columns = cross_with_settings(columns, request.assignments);
  for (const auto& fixed : parse_with(request.with)) plan.provenance.overrides.push_back(fixed.first);
  const bool may_shrink = !simulated && !assigns(request.assignments, kScale.name) &&
                          !assigns(request.assignments, kSharedBuffers.name);
  bool shrunk = false;
  for (const Column& column : plan.columns) {
    RunConfig& run =
        options.columns.try_emplace(column.name, column.variants, column.settings, options.profile)
            .first->second;
    for (const auto& [path, file] : run.workload_files) {
      if (!plan.provenance.scripts) plan.provenance.scripts.emplace();
      if (!plan.provenance.scripts->try_emplace(path, file->text).second) continue;
      for (const std::string& assumption : file->assumptions)
        plan.notes.push_back(fmt::format("{} assumes: {}", path, assumption));
    }
    if (may_shrink) shrunk |= shrink_to_memory(run.settings);
  }
  if (shrunk)
    plan.notes.push_back(
        "The experiment's scale and shared_buffers were lowered together to fit this host's memory.");
  if (simulated && options.profile->parameters.sockets > 1 && !experiment.advice.empty() &&
      keeps_other_axes(plan, experiment))
    plan.notes.push_back(experiment.advice);
}

void choose_subject_columns(const Request& request, Plan& plan, RunOptions& options) {
  if (!request.with.empty() || request.on || request.workload || !request.load.empty())
    throw InputError(
        "--with, --on, --workload and --load are for the engine; choose a file's subjects with --variants");
  using enum instrument::Purpose;
  const instrument::CompiledFile file =
      subjects::compile_subjects(request.experiment, request.cxxflags, options.profile ? simulating : native);
  if (options.profile && !instrument::kRewritesAssembly)
    plan.notes.emplace_back(
        "Instructions are counted only on an x86-64 host, so computing outside me.work takes no time here.");
  record_source(plan, file);
  for (const std::string& warning : file.warnings) fmt::print(stderr, "warning: {}\n", warning);
  plan.provenance.unit = "operations";
  options.subject = compiled_subject(file, [path = request.experiment, flags = request.cxxflags] {
    return subjects::compile_subjects(path, flags, native);
  });

  const RunConfig any({{kSubjectKey, file.source}},
                      cross_with_settings({Column()}, request.assignments).back().settings, options.profile);
  std::vector<Column> columns;
  subjects::run_outside_tasks(any.settings[kStallTimeout], [&] {
    const instrument::Image image(file);
    for (const std::string& name : request.variants.empty() ? image.names() : request.variants)
      columns.push_back({.name = name, .variants = {{kSubjectKey, image.definition(name).name}}});
  });
  plan.columns = cross_with_settings(columns, request.assignments);
  for (const Column& column : plan.columns)
    options.columns.try_emplace(column.name, column.variants, column.settings, options.profile);
}

// A user's lock is seldom meant for more threads than CPUs.
std::vector<int> default_subject_clients(int cores, int threads) {
  std::set<int> counts{cores, threads};
  for (int count = 1; count < threads; count *= 2) counts.insert(count);
  return {counts.begin(), counts.end()};
}

}  // namespace

Plan draft_plan(const Request& request, RunOptions& options) {
  const bool simulated = request.machine != "native";
  Plan plan{.experiment = request.experiment,
            .origin = simulated ? "simulated" : "native",
            .machine = "native",
            .repeats = 0};
  const Discussion* discussion =
      request.machine == kPublishedMachine ? &find_discussion(request.experiment) : nullptr;
  int threads = usable_cpus();
  int cores = 0;
  if (simulated) {
    const MachineProfile& profile =
        options.profile.emplace(load_profile(discussion != nullptr ? discussion->machine : request.machine));
    plan.machine = profile.name;
    plan.stat = "mean";  // Repeats may be the parts of one window, and a simulation has no outliers.
    plan.provenance.machine_profile = embed_json(to_json(profile));
    threads = profile.parameters.total_threads();
    cores = profile.parameters.total_cores();
  } else {
    cores = std::min(threads, host_topology().cores);
  }
  if (subjects::names_subjects(request.experiment)) {
    plan.clients = default_subject_clients(cores, threads);
    choose_subject_columns(request, plan, options);
  } else {
    plan.clients = default_clients(cores, threads, simulated);
    choose_engine_columns(request, plan, options);
  }
  if (discussion != nullptr) follow_discussion(*discussion, plan);
  return plan;
}

void record_host(Provenance& provenance) {
  const HostTopology topology = host_topology();
  provenance.topology = {topology.sockets, topology.cores, topology.threads};
  provenance.host = embed_json(host_facts());
}

std::optional<std::string> remark_on_small_host(const std::optional<Discussion>& discussion) {
  const int published =
      discussion ? load_profile(discussion->machine).parameters.total_threads() : kThreadsToShowContention;
  if (usable_cpus() >= std::min(published, kThreadsToShowContention)) return std::nullopt;
  return fmt::format(
      "This host has {}, too few cores, so it cannot show the effect of contention between many. {}",
      counted(usable_cpus(), "CPU"),
      discussion ? "Add --machine published to simulate the machine of this experiment's discussion."
                 : "Add --machine NAME to simulate a large server, such as xeon-8354h-2s.");
}

void record_model(Plan& plan, const std::vector<MachineProfile>& profiles, SimulatedCode code) {
  record_model_error(plan, profiles, code);
  std::set<Topology> topologies;
  for (const MachineProfile& profile : profiles) {
    const MachineParameters& parameters = profile.parameters;
    for (const std::string& note : profile.notes) {
      if (std::ranges::count(plan.notes, note) == 0) plan.notes.push_back(note);
    }
    topologies.insert(
        {static_cast<int>(parameters.sockets), parameters.total_cores(), parameters.total_threads()});
  }
  if (topologies.size() == 1) plan.provenance.topology = *topologies.begin();
}

void finish_plan(Plan& plan, const RunOptions& options) {
  for (Column& column : plan.columns) column.settings = options.columns.at(column.name).stated_settings();
  note_unsafe_variants(plan);
  if (options.profile) {
    if (plan.repeats == 0) plan.repeats = plan.duration ? 3 : kSharedRepeats;
    std::vector<MachineProfile> profiles;
    for (const Column& column : plan.columns) profiles.push_back(*options.columns.at(column.name).profile);
    const bool of_subjects = plan.columns.front().variants.contains(kSubjectKey);
    record_model(plan, profiles, of_subjects ? SimulatedCode::subjects : SimulatedCode::engine);
    return;
  }
  fit_native_runs(plan, options);
  record_host(plan.provenance);
  const bool of_subjects = plan.columns.front().variants.contains(kSubjectKey);
  if (const auto remark =
          remark_on_small_host(of_subjects ? std::nullopt : find_experiment(plan.experiment).discussion))
    plan.notes.push_back(*remark);
}

}  // namespace contend
