#include "runs/execution.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <exception>
#include <filesystem>
#include <mutex>
#include <numeric>
#include <set>
#include <span>
#include <thread>
#include <utility>

#include "runs/checkpoint.hpp"
#include "runs/forecast.hpp"
#include "runs/ledger.hpp"
#include "runs/progress.hpp"
#include "support/errors.hpp"
#include "support/interrupt.hpp"
#include "support/random.hpp"
#include "support/text.hpp"
#include "support/user_file.hpp"

namespace contend {
namespace {

// Below 2^53, so that programs that read JSON numbers as doubles keep it whole.
std::uint64_t seed_of_run(std::uint64_t plan_seed, int clients, int repeat) {
  const std::uint64_t stream = static_cast<std::uint64_t>(clients) << 32 | static_cast<std::uint64_t>(repeat);
  return Random(plan_seed, stream).next() >> 11;
}

// The columns of a ratio draw the same random numbers, which cancels some of their noise. Only the copies of
// a simulated column get other seeds, because they are there to show that noise.
std::uint64_t seed_of_column(const Plan& plan, std::size_t column, std::uint64_t seed) {
  const Column& own = plan.columns[column];
  const auto twins = std::ranges::count_if(std::span(plan.columns).first(column), [&](const Column& other) {
    return other.variants == own.variants && other.settings == own.settings;
  });
  return twins == 0 || plan.origin != "simulated" ? seed : Random(seed, twins).next() >> 11;
}

PlannedRun planned_run(const Plan& plan, std::size_t column, int clients, int repeat) {
  return {plan.columns[column], clients, repeat,
          seed_of_column(plan, column, seed_of_run(plan.seed, clients, repeat))};
}

std::vector<PlannedRun> runs_in_order(const Plan& plan, const Ledger& ledger, const Execution& execution) {
  std::vector<PlannedRun> planned_runs;
  std::vector<std::size_t> order(plan.columns.size());
  for (int repeat = 0; repeat < plan.repeats; ++repeat) {
    for (std::size_t row = 0; row < plan.clients.size(); ++row) {
      if (ledger.shard_of(row, repeat, execution.shards) != execution.shard) continue;
      const std::uint64_t seed = seed_of_run(plan.seed, plan.clients[row], repeat);
      std::iota(order.begin(), order.end(), 0);
      Random(seed, /*stream=*/~0ULL).shuffle(order);
      for (const std::size_t column : order)
        planned_runs.push_back(planned_run(plan, column, plan.clients[row], repeat));
    }
  }
  return planned_runs;
}

// The runs that one call of the runner makes, and which of them the sweep lacks.
struct RunGroup {
  std::vector<PlannedRun> runs;
  std::set<int> wanted_repeats;

  int clients() const { return runs.front().clients; }
};

std::vector<RunGroup> groups_of_points(const Plan& plan, const std::vector<PlannedRun>& wanted) {
  std::map<std::pair<int, std::size_t>, RunGroup> points;
  for (const PlannedRun& planned : wanted) {
    const auto column = static_cast<std::size_t>(&planned.column - plan.columns.data());
    RunGroup& group = points[{planned.clients, column}];
    group.wanted_repeats.insert(planned.repeat);
    for (auto repeat = static_cast<int>(group.runs.size()); repeat <= planned.repeat; ++repeat)
      group.runs.push_back(planned_run(plan, column, planned.clients, repeat));
  }
  std::vector<RunGroup> groups;
  for (auto& [point, group] : points) groups.push_back(std::move(group));
  return groups;
}

// The forecast needs the cost of a simulation with the most clients, so that comes right after the first row.
// The columns of a repeat stay together.
void bring_largest_forward(std::vector<RunGroup>& groups, bool are_whole_points) {
  const auto end_of_row = [&](auto first) {
    return std::find_if(first, groups.end(),
                        [&](const RunGroup& group) { return group.clients() != first->clients(); });
  };
  const auto largest = std::ranges::max_element(groups, {}, &RunGroup::clients);
  if (largest == groups.begin()) return;
  std::rotate(end_of_row(groups.begin()), largest, are_whole_points ? largest + 1 : end_of_row(largest));
}

// Makes sure that the run has either a throughput or a failure, whatever the runner returned.
Run normalized(Run run, const PlannedRun& planned) {
  run.repeat = planned.repeat;
  run.seed = planned.seed;
  const bool valid = run.tps && std::isfinite(*run.tps) && *run.tps >= 0;
  if (!valid && run.failure.empty()) run.failure = "the run gave no throughput";
  if (!run.failure.empty()) run.tps.reset();
  return run;
}

class SweepInProgress {
 public:
  SweepInProgress(const Plan& plan, Runner& runner, const Execution& execution)
      : plan_(plan),
        runner_(runner),
        execution_(execution),
        ledger_(outline_of(plan)),
        forecast_(plan.origin == "simulated") {
    if (execution.out) {
      defer_interrupts();
      checkpoint_.emplace(execution, ledger_);
    }
    const std::vector<PlannedRun> all = runs_in_order(plan, ledger_, execution);
    std::vector<PlannedRun> wanted;
    for (const PlannedRun& planned : all) {
      if (!ledger_.has(planned.column.name, planned.clients, planned.repeat)) wanted.push_back(planned);
    }
    if (runner.shares_repeats()) {
      pending_ = groups_of_points(plan, wanted);
    } else {
      for (const PlannedRun& planned : wanted) pending_.push_back({{planned}, {planned.repeat}});
    }
    if (plan.origin == "simulated") bring_largest_forward(pending_, runner.shares_repeats());
    for (const RunGroup& group : pending_) {
      forecast_.expect(group.clients(), group.wanted_repeats.size());
      ++groups_left_[group.clients()];
    }
    jobs_ = static_cast<int>(std::min(static_cast<std::size_t>(execution.jobs), pending_.size()));
    const std::string label = execution.progress_label.empty() ? plan.experiment : execution.progress_label;
    const std::size_t saved = all.size() - wanted.size();
    if (saved > 0 && !execution.quiet) {
      fmt::print(stderr, "resuming {}: {} of {} runs are saved\n", *execution.out, saved, all.size());
    }
    progress_.emplace(label, saved, all.size(), execution.quiet,
                      [this](double elapsed) { return forecast_.seconds_left(jobs_, elapsed); });
  }

  Result run() {
    {
      std::vector<std::jthread> workers;
      for (int job = 1; job < jobs_; ++job) workers.emplace_back([this] { work(); });
      work();
    }
    progress_.reset();
    if (const auto note = execution_.closing_note ? execution_.closing_note() : std::nullopt)
      ledger_.add_note(*note);
    if (checkpoint_) {
      save_and_explain();
    } else if (error_) {
      std::rethrow_exception(error_);
    }
    return ledger_.result(execution_.shard, execution_.shards);
  }

 private:
  void work() {
    try {
      for (auto since = std::chrono::steady_clock::now(); const RunGroup* group = take();) {
        throw_if_interrupted();
        std::vector<Run> runs = runner_.run_repeats(group->runs);
        throw_if_interrupted();  // The signal may have cut the run short.
        const auto start = std::exchange(since, std::chrono::steady_clock::now());
        finish(*group, std::move(runs), to_seconds(since - start));
      }
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (!error_) error_ = interrupted() ? std::make_exception_ptr(Interrupted()) : std::current_exception();
    }
  }

  const RunGroup* take() {
    const std::lock_guard lock(mutex_);
    return error_ || next_ == pending_.size() ? nullptr : &pending_[next_++];
  }

  void finish(const RunGroup& group, std::vector<Run> runs, double seconds) {
    const std::lock_guard lock(mutex_);
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const PlannedRun& planned = group.runs[i];
      if (group.wanted_repeats.contains(planned.repeat))
        record(planned, normalized(std::move(runs[i]), planned));
    }
    forecast_.record(group.clients(), group.wanted_repeats.size(), seconds);
    show_row(group, --groups_left_.at(group.clients()) == 0);
    progress_->advance(group.wanted_repeats.size());
  }

  // A sweep that goes repeat by repeat finishes its rows only near the end, so their first repeats are shown
  // too.
  void show_row(const RunGroup& group, bool is_finished) {
    if (!execution_.describe_row || execution_.quiet) return;
    const bool is_first_repeat = !runner_.shares_repeats() && group.runs.front().repeat == 0;
    if (is_finished ? groups_left_.size() == 1 : !is_first_repeat) return;
    const int clients = group.clients();
    const auto has_begun = [&](const Column& column) { return ledger_.has(column.name, clients, 0); };
    if (!is_finished && !std::ranges::all_of(plan_.columns, has_begun)) return;
    Result row = ledger_.row(clients);
    row.missing_runs = groups_left_.at(clients);
    progress_->say(execution_.describe_row(row));
  }

  void record(const PlannedRun& planned, const Run& run) {
    if (!run.failure.empty()) {
      progress_->say(fmt::format("{} with {}, repeat {}, failed: {}", planned.column.name,
                                 counted(planned.clients, "client"), planned.repeat + 1, run.failure));
    }
    ledger_.add(planned.column.name, planned.clients, run);
    if (checkpoint_) checkpoint_->record(planned, run);
  }

  // Whatever ended the sweep, the user must learn that its runs are not lost.
  void save_and_explain() {
    try {
      if (!error_ || ledger_.size() > 0) checkpoint_->save();
      if (error_) std::rethrow_exception(error_);
    } catch (const Error& error) {
      if (ledger_.size() == 0 || access(execution_.out->c_str(), F_OK) != 0) throw;
      throw Error(
          error.status(),
          fmt::format("{}\nThe runs saved so far are in {}; the same command with --resume continues.",
                      error.what(), *execution_.out));
    }
  }

  const Plan& plan_;
  Runner& runner_;
  const Execution& execution_;
  std::vector<RunGroup> pending_;
  int jobs_ = 1;

  std::mutex mutex_;  // guards all that follows
  Ledger ledger_;
  Forecast forecast_;
  std::map<int, std::size_t> groups_left_;  // by client count
  std::optional<Checkpoint> checkpoint_;
  std::optional<Progress> progress_;
  std::size_t next_ = 0;
  std::exception_ptr error_;
};

}  // namespace

void check_execution(const Plan& plan, const Execution& execution) {
  const std::size_t runs = plan.columns.size() * plan.clients.size() * static_cast<std::size_t>(plan.repeats);
  if (runs > kMaxPlanRuns || plan.columns.size() > kMaxResultColumns) {
    throw InputError(fmt::format(
        "this sweep has {} runs in {} columns, and the limits are {} and {}; lower --repeats, or list fewer "
        "clients or variants",
        runs, plan.columns.size(), kMaxPlanRuns, kMaxResultColumns));
  }
  if (execution.resume && !execution.out) throw InputError("--resume needs --out FILE, the file to continue");
  if (!execution.out) return;
  std::error_code unreadable;
  if (!execution.force && !execution.resume && std::filesystem::is_regular_file(*execution.out, unreadable)) {
    throw InputError(
        fmt::format("{} exists; add --resume to continue it, or --force to replace it", *execution.out));
  }
  require_writable(*execution.out, true);
  read_resumable(outline_of(plan), execution);
}

Result execute(const Plan& plan, Runner& runner, const Execution& execution) {
  check_execution(plan, execution);
  return SweepInProgress(plan, runner, execution).run();
}

bool has_failed_runs(const Result& result) {
  return std::ranges::any_of(result.points,
                             [](const Point& point) { return point.first_failure() != nullptr; });
}

}  // namespace contend
