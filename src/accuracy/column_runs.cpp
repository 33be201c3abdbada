#include "accuracy/column_runs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "measure/matching.hpp"
#include "measure/planning.hpp"
#include "support/errors.hpp"
#include "support/units.hpp"

namespace contend {
namespace {

constexpr int kFirstContendedRow = 4;  // of a subject

struct Sweep {
  RunOptions run;
  Plan plan;
};

Sweep draft(const PublishedTable& table, const ColumnRun& how, const ReproduceOptions& options, int row) {
  const std::string machine = options.machine.value_or(table.result.machine);
  if (machine.empty() || machine == "native")
    throw InputError("it names no machine profile; give one with --machine");
  Request request{.experiment = how.experiment, .machine = machine, .variants = {how.variant}};
  if (how.is_subject) {
    for (const auto& [name, value] : how.settings)
      request.assignments.push_back(fmt::format("{}={}", name, value));
  } else {
    request.settings = how.settings;
  }
  request.assignments.insert(request.assignments.end(), options.assignments.begin(),
                             options.assignments.end());
  if (!how.row_macro.empty()) request.cxxflags = fmt::format("-D{}={}", how.row_macro, row);
  Sweep sweep;
  sweep.run.affinity = how.is_pinned ? Affinity::compact : Affinity::none;
  sweep.plan = draft_plan(request, sweep.run);
  if (sweep.plan.columns.size() != 1) throw InputError("a setting has a list of values; give each one value");
  sweep.plan.repeats = options.repeats;
  sweep.plan.seed = options.seed;
  return sweep;
}

std::vector<int> rows_with_figures(const PublishedTable& table, const std::string& column) {
  std::vector<int> rows = table.clients;
  std::erase_if(rows, [&](int row) {
    return !table.figure(column, row) || row > table.runs_as.at(column).max_clients;
  });
  if (rows.empty())
    throw InputError(fmt::format("the column {} has no figure; remove it from \"runs_as\"", column));
  return rows;
}

// Rows with fewer clients than a quarter of the hardware threads are skipped, because they have too little
// contention to test the model. A subject's rows start at kFirstContendedRow.
std::vector<int> loaded_rows(const PublishedTable& table, const std::string& column,
                             const MachineProfile& machine) {
  const int first =
      table.runs_as.at(column).is_subject ? kFirstContendedRow : (machine.parameters.total_threads() + 3) / 4;
  std::vector<int> rows = rows_with_figures(table, column);
  std::erase_if(rows, [&](int row) { return row < first; });
  return rows;
}

class ColumnSimulator {
 public:
  ColumnSimulator(Reproduction& reproduction, const ReproduceOptions& options)
      : reproduction_(reproduction), table_(reproduction.table), options_(options) {}

  void simulate(const std::string& column) {
    const ColumnRun& how = table_.runs_as.at(column);
    const std::vector<int> rows =
        loaded_rows(table_, column, load_profile(options_.machine.value_or(table_.result.machine)));
    if (how.row_macro.empty() && !rows.empty()) return simulate(column, rows);
    for (const int row : rows) simulate(column, {row});
  }

  void finish() {
    Result& result = reproduction_.simulated;
    result.columns = table_.result.columns;
    result.baselines = table_.result.baselines;
    result.settings.clear();
    result.plan.reset();
    std::ranges::stable_sort(result.points, {}, &Point::clients);
    std::vector<std::string> works;
    for (const auto& [anchor, work] : works_) works.push_back(format_duration(work));
    if (!works.empty()) reproduction_.fitted_work = fmt::format("{}", fmt::join(works, ","));
  }

 private:
  Duration work_of(const std::string& anchor) {
    if (works_.contains(anchor)) return works_.at(anchor);
    const int row = rows_with_figures(table_, anchor).front();
    const Sweep sweep = draft(table_, table_.runs_as.at(anchor), options_, row);
    return works_[anchor] = solve_work({row, table_.figure(anchor, row).value()}, sweep.plan.columns.front(),
                                       sweep.plan, sweep.run);
  }

  void simulate(const std::string& column, const std::vector<int>& rows) {
    const ColumnRun& how = table_.runs_as.at(column);
    Sweep sweep = draft(table_, how, options_, rows.front());
    if (options_.fit_work && !how.is_subject)
      sweep.run.columns.begin()->second.settings.set(kWork,
                                                     work_of(how.anchor.empty() ? column : how.anchor));
    sweep.plan.clients = how.row_macro.empty() ? rows : std::vector{how.clients};
    finish_plan(sweep.plan, sweep.run);
    EngineRunner runner(sweep.plan, sweep.run);
    Result part = execute(sweep.plan, runner,
                          {.jobs = std::min(options_.jobs, runner.max_jobs()), .progress_label = table_.id});
    for (Point& point : part.points) {
      point.column = column;
      if (!how.row_macro.empty()) point.clients = rows.front();
    }
    std::vector<Point>& points = reproduction_.simulated.points;
    if (points.empty()) {
      reproduction_.simulated = std::move(part);
    } else {
      points.insert(points.end(), part.points.begin(), part.points.end());
    }
  }

  Reproduction& reproduction_;
  const PublishedTable& table_;
  const ReproduceOptions& options_;
  std::map<std::string, Duration> works_;  // by anchor
};

}  // namespace

void check_column_runs(const PublishedTable& table, const ReproduceOptions& options) {
  for (const auto& [column, how] : table.runs_as) {
    const std::vector<int> rows = rows_with_figures(table, column);
    if (rows.back() > kMaxSweepClients)
      throw InputError(fmt::format("it needs rows of 1 to {} clients", kMaxSweepClients));
    if (how.is_subject) continue;
    Sweep sweep = draft(table, how, options, rows.back());
    sweep.plan.clients = rows;
    const EngineRunner refuses_what_cannot_run(sweep.plan, sweep.run);
  }
}

void simulate_column_runs(Reproduction& reproduction, const ReproduceOptions& options) {
  ColumnSimulator simulator(reproduction, options);
  for (const std::string& column : reproduction.table.result.columns) simulator.simulate(column);
  if (reproduction.simulated.points.empty()) {
    throw InputError(
        fmt::format("the table {} has no row with clients for a quarter of the machine's threads; add one, "
                    "or choose a smaller --machine",
                    reproduction.table.id));
  }
  simulator.finish();
}

}  // namespace contend
