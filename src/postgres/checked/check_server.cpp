#include "postgres/checked/check_server.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "checker/replay.hpp"
#include "postgres/checked/life_search.hpp"
#include "postgres/checked/mix.hpp"
#include "postgres/empty_cluster.hpp"
#include "postgres/loaded_cluster.hpp"
#include "postgres/preparation.hpp"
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
      std::array{"TRAP:", "PANIC:", "Aborted", "Segmentation fault", "terminated by signal", "has crashed"},
      [&](const char* sign) { return message.find(sign) != std::string_view::npos; });
}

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
      if (!report_.finding) {
        check_column(index, checked.size());
      } else {
        report_.remarks.push_back(fmt::format(
            "{} was not checked, because the search ends at its first finding.", plan_.columns[index].name));
      }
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

  void check_column(std::size_t index, std::size_t columns) {
    const std::string& name = plan_.columns[index].name;
    std::optional<CheckedColumn> prepared;
    try {
      prepared = prepare(index);
    } catch (const HostError& error) {
      if (!tells_of_crash(error.what())) throw;
      return report_failure_to_load(index, error.what());
    }
    const CheckedColumn& column = *prepared;
    LifeSearch extent{.count =
                          search_.budget ? search_.schedules : search_.schedules.value_or(kDefaultLives)};
    if (search_.budget) extent.budget = *search_.budget / static_cast<int>(columns);
    if (replayed_) extent = {.first = replayed_->second, .count = 0};
    const Lives lives = search_lives(*shared_, column, search_, extent);
    const std::optional<std::uint32_t>& failed = lives.failed;
    if (lives.by_seed.empty())
      throw InputError(
          "--budget ran out before the first schedule had ended; one takes a few seconds, so raise it");
    report_.schedules += lives.count;
    report_.rows.push_back({kBuildAxis, name, "pg", lives.count, -1});
    if (!failed) return describe_pass(column, unpatched_of(index).has_value(), lives);

    const LifeResult& life = lives.by_seed.at(*failed);
    report_.verdict = checking::kVerdictNames[static_cast<std::size_t>(life.verdict)];
    CheckFinding& finding = report_.finding.emplace(*life.finding);
    finding.variant = name;
    finding.beside = defines_of(*column.server.config.build);
    std::vector<std::string> words = command_;
    words.insert(words.end(), {"--replay", checking::token_text({scenario_of(index), {*failed}})});
    finding.replay = public_shell_line(words);
    if (replayed_) return;
    if (const std::optional<std::size_t> unpatched = unpatched_of(index)) try_unpatched(*unpatched, *failed);
    // A script that has passed a whole life, or that the unpatched source can run, is sound.
    if (!life.error_of_script.empty() && report_.schedules == 1 && finding.unpatched_fails != false)
      reject_script(name, life.error_of_script);
  }

  void report_failure_to_load(std::size_t index, const std::string& error) {
    const std::string& name = plan_.columns[index].name;
    report_.verdict = "invariant";
    report_.rows.push_back({kBuildAxis, name, "pg", 0, -1});
    report_.finding = {.message = error,
                       .variant = name,
                       .scenario = "pg",
                       .scenario_summary = "making the cluster, before the first schedule",
                       .replay = public_shell_line(command_)};
    if (const std::optional<std::size_t> unpatched = unpatched_of(index)) try_unpatched(*unpatched, {});
  }

  // Without a seed, it only makes the cluster.
  void try_unpatched(std::size_t index, std::optional<std::uint32_t> seed) {
    fmt::print(stderr, "{} fails; trying {}\n", report_.finding->variant, plan_.columns[index].name);
    const auto conclude = [&](const std::optional<std::string>& failure, const std::string& success) {
      report_.finding->unpatched_fails = failure.has_value();
      report_.remarks.push_back("The unpatched source " + (failure ? "fails too: " + *failure : success));
    };
    try {
      const CheckedColumn column = prepare(index);
      if (!seed) return conclude({}, "makes its cluster.");
      const std::uint64_t others = std::clamp(report_.schedules, kMinLivesOfUnpatched, kMaxLivesOfUnpatched);
      const Lives lives = search_lives(*shared_, column, search_, {.first = seed, .count = others});
      if (!lives.failed)
        return conclude({}, fmt::format("passes this plot and {}.", counted(others, "other")));
      const LifeResult& life = lives.by_seed.at(*lives.failed);
      if (!life.error_of_script.empty() && lives.count == 1) throw InputError(life.error_of_script);
      conclude(life.finding->message, "");
    } catch (const InputError& error) {
      report_.remarks.push_back(
          fmt::format("The unpatched source cannot run with this SQL and these settings: {}", error.what()));
    } catch (const HostError& error) {
      if (!tells_of_crash(error.what())) throw;
      conclude(error.what(), "");
    }
  }

  void describe_pass(const CheckedColumn& column, bool is_patched, const Lives& lives) {
    const Build& build = *column.server.config.build;
    std::uint64_t transactions = 0;
    std::uint64_t preemptions = 0;
    std::map<std::string, int> cut_short;
    std::map<std::string, int> background_errors;
    std::vector<bool> ran(column.patch.code().size());
    for (const auto& [seed, life] : lives.by_seed) {
      transactions += life.transactions;
      preemptions += life.preemptions;
      if (!life.cut_short_by.empty()) ++cut_short[life.cut_short_by];
      if (!life.background_error.empty()) ++background_errors[life.background_error];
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
    for (const auto& [error, count] : background_errors)
      report_.remarks.push_back(fmt::format("In {}, a background process reported this error: {}.",
                                            counted(count, "schedule"), error));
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
