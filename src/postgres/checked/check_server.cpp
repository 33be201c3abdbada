#include "postgres/checked/check_server.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <mutex>

#include "checker/replay.hpp"
#include "checker/search.hpp"
#include "postgres/checked/life.hpp"
#include "postgres/checked/mix.hpp"
#include "postgres/empty_cluster.hpp"
#include "postgres/loaded_cluster.hpp"
#include "postgres/preparation.hpp"
#include "postgres/simulated/jobs.hpp"
#include "postgres/simulated/toolchain.hpp"
#include "support/errors.hpp"
#include "support/names.hpp"
#include "support/text.hpp"

namespace contend::postgres {
namespace {

constexpr std::uint64_t kDefaultLives = 40;

// The unpatched source gets as many lives as the patch has had, within these bounds.
constexpr std::uint64_t kMinLivesOfUnpatched = 2;
constexpr std::uint64_t kMaxLivesOfUnpatched = 6;

// With a few partitions, two processes often want the same ones.
const std::map<std::string, std::string> kSmallConstants{
    {"NUM_BUFFER_PARTITIONS", "4"}, {"LOG2_NUM_LOCK_PARTITIONS", "2"}, {"NUM_XLOGINSERT_LOCKS", "3"}};

constexpr const char* kSequentiallyConsistent =
    "Memory was sequentially consistent, so a missing barrier goes unnoticed.";

std::vector<std::string> defines_of(const Build& build) {
  std::vector<std::string> defines;
  for (const auto& [macro, value] : build.facts.defines)
    defines.push_back(fmt::format("{}={}", macro, value));
  return defines;
}

bool tells_of_crash(std::string_view message) {
  return std::ranges::any_of(
      std::array{"TRAP:", "PANIC:", "Aborted", "Segmentation fault", "terminated by signal"},
      [&](const char* sign) { return message.find(sign) != std::string_view::npos; });
}

// What the lives of one column have come to.
struct Lives {
  std::mutex mutex;
  std::map<std::uint32_t, LifeResult> by_seed;
};

// A life has millions of steps and cannot be shrunk, so it draws its own choosers, one for each round, and
// its seed alone replays it.
class LifeExecutor final : public checking::CaseExecutor {
 public:
  LifeExecutor(const VirtualTestbed& shared, const CheckedColumn& column, Jobs& jobs, LifeRequest request,
               Lives& lives)
      : shared_(shared), column_(column), job_(jobs), request_(request), lives_(lives) {
    request_.job = job_.number();
  }

  checking::Outcome run(std::uint32_t seed, checking::Chooser& /*chooser*/) override {
    request_.seed = seed;
    LifeResult result = live_once(shared_, column_, request_);
    const checking::Verdict verdict = result.verdict;
    work_ += std::uint64_t{1} << 30;
    const std::scoped_lock lock(lives_.mutex);
    if (result.is_whole || result.finding) lives_.by_seed.insert_or_assign(seed, std::move(result));
    return {.verdict = verdict};
  }

  const checking::Schedule& schedule() const override { return no_deviations_; }
  int steps() const override { return 0; }
  std::uint64_t work() const override { return work_; }

 private:
  const VirtualTestbed& shared_;
  const CheckedColumn& column_;
  const Jobs::Job job_;
  LifeRequest request_;
  Lives& lives_;
  const checking::Schedule no_deviations_;
  std::uint64_t work_ = 0;
};

class ServerCheck {
 public:
  ServerCheck(const Request& request, const CheckRequest& search, std::vector<std::string> command)
      : search_(search), command_(std::move(command)), prepared_(request, mix_scripts()) {
    plan_.clients = request.clients.empty() ? std::vector{2, 3, 3, 4, 4, 6} : request.clients;
    plan_.columns = prepared_.draft_columns(true);
    refuse_unsuited_settings();
    if (search.replay) replayed_ = read_token(*search.replay);
    testbed_.emplace(prepared_.complete(plan_, {}, checking_toolchain(prepared_.workspace)));
    prepared_.make_builds_runnable();
    const std::optional<SqlFile>& reset = prepared_.workload.reset;
    shared_.emplace(*testbed_, prepared_.client, testbed_->pgbench, std::vector<Branch>(),
                    preload_for_clients(prepared_.workspace),
                    reset ? testbed_->pgbench.file_for_psql("--reset", *reset) : Path());
  }

  CheckReport run() {
    std::vector<std::size_t> checked;
    for (std::size_t i = 0; i < plan_.columns.size(); ++i) {
      const auto is_its_patch = [&](const Column& other) {
        return unpatched_of(&other - plan_.columns.data()) == i;
      };
      if (replayed_ ? replayed_->first == i : std::ranges::none_of(plan_.columns, is_its_patch))
        checked.push_back(i);
    }
    for (const std::size_t index : checked) {
      if (!report_.finding) check_column(index, checked.size());
    }
    if (!report_.finding) report_.remarks.emplace_back(kSequentiallyConsistent);
    return report_;
  }

 private:
  void refuse_unsuited_settings() const {
    for (const Column& column : plan_.columns) {
      for (const auto& [name, value] : column.settings) {
        if (name == "threads" || name == "idle" || name == "rate" || name == "log_min_messages" ||
            name.starts_with("machine."))
          throw InputError(fmt::format("--set {} does not apply to a check; leave it out", name));
      }
    }
  }

  // A token is pgN:SEED, where N counts the columns from 1.
  std::pair<std::size_t, std::uint32_t> read_token(const std::string& text) const {
    const checking::Token token = checking::parse_token(text);
    for (std::size_t i = 0; i < plan_.columns.size(); ++i) {
      if (token.scenario == scenario_of(i) && token.witness.schedule.empty())
        return {i, token.witness.input_seed};
    }
    throw InputError(fmt::format(
        "--replay: '{}' is no token of these builds; copy the whole command that a finding prints",
        abbreviate(text)));
  }

  static std::string scenario_of(std::size_t column) { return fmt::format("pg{}", column + 1); }

  std::optional<std::size_t> unpatched_of(std::size_t index) const {
    const auto baseline = std::ranges::find(plan_.columns, plan_.columns[index].baseline, &Column::name);
    const auto is_patched = [&](std::size_t i) { return !prepared_.configs[i].build->facts.patches.empty(); };
    if (baseline == plan_.columns.end() || !is_patched(index)) return {};
    return baseline - plan_.columns.begin();
  }

  CheckedColumn prepare(std::size_t index) {
    ServerConfig config = prepared_.configs[index];
    config.has_small_wal_segments = true;
    const Workload& workload = prepared_.workload;
    CheckedColumn column{{config, {}, check_settings(*testbed_, config)}, plan_.columns[index].settings};
    // The mix makes its tables in each life.
    column.server.cluster = workload.has(Script::Kind::self_checking) && !workload.setup
                                ? empty_cluster(*testbed_, config)
                                : loaded_cluster(*testbed_, config);
    column.server.server_preload =
        preload_for_server(*config.build, prepared_.workspace, prepared_.cache, true);
    if (const std::optional<std::size_t> unpatched = unpatched_of(index))
      column.patch = {*config.build, prepared_.diff(*prepared_.configs[*unpatched].build, *config.build)};
    return column;
  }

  // Returns the seed of the first life that fails. `first` is tried before the search.
  std::optional<std::uint32_t> search(const CheckedColumn& column, std::optional<std::uint32_t> first,
                                      std::optional<std::uint64_t> count, std::optional<Duration> budget,
                                      Lives& lives) {
    Jobs jobs(search_.jobs, *testbed_, {column.server});
    LifeRequest request{.whole_trace = search_.whole_trace};
    if (first && LifeExecutor(*shared_, column, jobs, request, lives).replay({*first}).verdict !=
                     checking::Verdict::ok)
      return first;
    if (count == 0) return {};
    if (budget) request.deadline = std::chrono::steady_clock::now() + *budget;
    CheckRequest limits{
        .seed = search_.seed, .jobs = jobs.count(), .progress = first ? nullptr : search_.progress};
    if (!count) limits.budget = budget;
    const checking::SearchResult result = checking::search(
        {{"pg"}}, [&] { return std::make_unique<LifeExecutor>(*shared_, column, jobs, request, lives); },
        limits, {.rounds = count.value_or(0)});
    return result.hit ? std::optional(result.hit->witness.input_seed) : std::nullopt;
  }

  void check_column(std::size_t index, std::size_t columns) {
    const std::string& name = plan_.columns[index].name;
    std::optional<CheckedColumn> prepared;
    try {
      prepared = prepare(index);
    } catch (const HostError& error) {
      if (!tells_of_crash(error.what())) throw;
      return report_failure_to_load(name, error.what());
    }
    const CheckedColumn& column = *prepared;
    Lives lives;
    const std::optional<std::uint32_t> failed =
        replayed_
            ? search(column, replayed_->second, 0, {}, lives)
            : search(
                  column, {}, search_.budget ? search_.schedules : search_.schedules.value_or(kDefaultLives),
                  search_.budget ? std::optional(*search_.budget / static_cast<int>(columns)) : std::nullopt,
                  lives);
    if (lives.by_seed.empty())
      throw InputError(
          "--budget ran out before the first schedule had ended; one takes a few seconds, so raise it");
    report_.schedules += lives.by_seed.size();
    report_.rows.push_back({kBuildAxis, name, "pg", lives.by_seed.size(), -1});
    if (!failed) return describe_pass(column, unpatched_of(index).has_value(), lives);

    const LifeResult& life = lives.by_seed.at(*failed);
    report_.verdict = checking::kVerdictNames[static_cast<std::size_t>(life.verdict)];
    CheckFinding& finding = report_.finding.emplace(*life.finding);
    finding.variant = name;
    finding.beside = defines_of(*column.server.config.build);
    std::vector<std::string> words = command_;
    words.insert(words.end(), {"--replay", checking::token_text({scenario_of(index), {*failed}})});
    finding.replay = shell_line(words);
    if (const std::optional<std::size_t> unpatched = unpatched_of(index); unpatched && !replayed_)
      try_unpatched(*unpatched, *failed);
  }

  void report_failure_to_load(const std::string& name, const std::string& error) {
    report_.verdict = "invariant";
    report_.rows.push_back({kBuildAxis, name, "pg", 0, -1});
    report_.finding = {.message = error,
                       .variant = name,
                       .scenario = "pg",
                       .scenario_summary = "making the cluster, before the first schedule",
                       .replay = shell_line(command_)};
  }

  void try_unpatched(std::size_t index, std::uint32_t seed) {
    fmt::print(stderr, "{} fails; trying {}\n", report_.finding->variant, plan_.columns[index].name);
    Lives lives;
    const std::optional<std::uint32_t> failed =
        search(prepare(index), seed,
               std::clamp(report_.schedules, kMinLivesOfUnpatched, kMaxLivesOfUnpatched), {}, lives);
    report_.finding->unpatched_fails = failed.has_value();
    report_.remarks.push_back(failed ? "The unpatched source fails too: " +
                                           lives.by_seed.at(*failed).finding->message
                                     : fmt::format("The unpatched source passes this plot and {}.",
                                                   counted(lives.by_seed.size() - 1, "other")));
  }

  void describe_pass(const CheckedColumn& column, bool is_patched, const Lives& lives) {
    const Build& build = *column.server.config.build;
    std::uint64_t transactions = 0;
    std::uint64_t preemptions = 0;
    std::map<std::string, int> cut_short;
    std::vector<bool> ran(column.patch.code().size());
    for (const auto& [seed, life] : lives.by_seed) {
      transactions += life.transactions;
      preemptions += life.preemptions;
      if (!life.cut_short_by.empty()) ++cut_short[life.cut_short_by];
      for (std::size_t i = 0; i < ran.size(); ++i) ran[i] = ran[i] || life.ran[i];
    }
    const std::string& name = column.server.config.column;
    if (transactions == 0) {
      throw InputError(fmt::format(
          "no transaction of {} has succeeded{}{}, so nothing was checked; mend the script or the settings",
          name, cut_short.empty() ? "" : ": ", cut_short.empty() ? "" : cut_short.begin()->first));
    }
    report_.remarks.push_back(fmt::format(
        "{} ran {} with {}. It was built with assertions and {}.", name, counted(transactions, "transaction"),
        counted(preemptions, "preemption"), fmt::join(defines_of(build), " ")));
    for (const auto& [error, count] : cut_short)
      report_.remarks.push_back(
          fmt::format("In {}, pgbench stopped early on this error: {}.", counted(count, "schedule"), error));
    if (is_patched) report_.remarks.push_back(fmt::format("{} {}", build.family, column.patch.describe(ran)));
  }

  const CheckRequest& search_;
  const std::vector<std::string> command_;
  Preparation prepared_;
  Plan plan_{.experiment = "pg"};
  std::optional<std::pair<std::size_t, std::uint32_t>> replayed_;  // the column and the seed
  std::optional<Testbed> testbed_;
  std::optional<VirtualTestbed> shared_;
  CheckReport report_;
};

// The options that decide what a seed leads to.
std::vector<std::string> command_of(const Request& request) {
  std::vector<std::string> words{"contend", "check", "pg"};
  for (const auto& [option, values] : {std::pair{"--source", &request.sources},
                                       {"--patch", &request.patches},
                                       {"--define", &request.defines},
                                       {"--script", &request.scripts},
                                       {"--set", &request.assignments}}) {
    for (const std::string& value : *values) words.insert(words.end(), {option, value});
  }
  for (const auto& [option, value] : {std::pair{"--workload", &request.workload},
                                      {"--setup", &request.setup},
                                      {"--reset", &request.reset},
                                      {"--user", &request.user}}) {
    if (*value) words.insert(words.end(), {option, **value});
  }
  if (!request.clients.empty())
    words.insert(words.end(), {"--clients", fmt::format("{}", fmt::join(request.clients, ","))});
  return words;
}

}  // namespace

CheckReport check_server(Request request, const CheckRequest& search) {
  for (const auto& [option, is_given] : {std::pair{"--scenario", search.scenario.has_value()},
                                         {"--bug", search.bug.has_value()},
                                         {"--weaken", search.weakened.has_value()},
                                         {"--exhaustive", search.preemptions.has_value()},
                                         {"--operations", search.operations.has_value()},
                                         {"--ignore-race", !search.ignored_races.empty()}}) {
    if (is_given) throw InputError(fmt::format("{} does not apply to real PostgreSQL; leave it out", option));
  }
  request.default_defines = kSmallConstants;
  return ServerCheck(request, search, command_of(request)).run();
}

}  // namespace contend::postgres
