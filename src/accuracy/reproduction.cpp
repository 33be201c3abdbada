#include "accuracy/reproduction.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "accuracy/column_runs.hpp"
#include "catalog/releases.hpp"
#include "measure/matching.hpp"
#include "measure/model_error.hpp"
#include "measure/planning.hpp"
#include "support/errors.hpp"
#include "support/key_value.hpp"
#include "support/units.hpp"

namespace contend {
namespace {

class TableSimulator {
 public:
  TableSimulator(const PublishedTable& table, const ReproduceOptions& options)
      : table_(table), options_(options) {}

  // `where` gives the machine and the further settings.
  Plan plan(const SimulatedCell& where, const std::vector<std::string>& columns,
            const std::vector<int>& clients, RunOptions& run) const {
    const std::string machine =
        !where.machine.empty() ? where.machine : options_.machine.value_or(table_.result.machine);
    if (table_.result.experiment.empty()) throw InputError("it names no \"experiment\"; add one");
    if (machine.empty()) throw InputError("it names no machine profile; give one with --machine");
    if (machine == "native")
      throw InputError("its machine is native, which is no profile; give one with --machine");
    if (clients.empty() || clients.back() > kMaxSweepClients)
      throw InputError(fmt::format("it needs rows of 1 to {} clients", kMaxSweepClients));
    const Request request{.experiment = table_.result.experiment,
                          .machine = machine,
                          .variants = columns,
                          .assignments = options_.assignments,
                          .settings = changed(table_.result.settings, where.settings)};

    run.effort_of_repeat *= 2;  // a cell is one run, where a sweep has several
    Plan plan = draft_plan(request, run);
    if (plan.columns.size() != columns.size())
      throw InputError("a setting has a list of values; give each one value");
    if (work && where.machine.empty() && !where.settings.contains(kWork.name)) {
      for (auto& [name, column] : run.columns) column.settings.set(kWork, *work);
    }
    plan.clients = clients;
    plan.repeats = options_.repeats;
    plan.seed = options_.seed;
    finish_plan(plan, run);
    return plan;
  }

  Result simulate(const SimulatedCell& where, const std::vector<std::string>& columns,
                  const std::vector<int>& clients, bool quiet) const {
    RunOptions run;
    const Plan planned = plan(where, columns, clients, run);
    EngineRunner runner(planned, run);
    return execute(
        planned, runner,
        {.jobs = std::min(options_.jobs, runner.max_jobs()), .quiet = quiet, .progress_label = table_.id});
  }

  // Solves `work` for each of the baseline's rows with few clients, and takes the median.
  void fit_work() {
    const std::string& baseline = table_.result.columns.front();
    std::vector<double> values;
    for (const int count : table_.clients) {
      const std::optional<double> published = table_.figure(baseline, count);
      if (count > kMaxFittedClients || !published) continue;
      RunOptions run;
      const Plan planned = plan({}, {baseline}, {count}, run);
      try {
        values.push_back(to_seconds(solve_work({count, *published}, planned.columns.front(), planned, run)));
      } catch (const InputError&) {
        continue;  // No value gives this row, and the table will show by how much it is missed.
      } catch (const Finding&) {
        continue;  // The row's own run will report the failure.
      }
    }
    if (!values.empty()) work = std::llround(*median_of(values) * 1e8) * 10ns;
  }

  // Returns the throughput of each cell that a condition names. Cells that the main table lacks are simulated
  // in as few sweeps as their machines and settings allow.
  std::map<SimulatedCell, std::optional<double>> simulate_conditions(const Result& main) const {
    std::map<SimulatedCell, std::optional<double>> figures;
    std::map<SimulatedCell, std::set<int>> missing;
    for (const Condition& condition : table_.conditions) {
      for (SimulatedCell cell : cells_of(condition)) {
        const bool in_main =
            cell.machine.empty() && cell.settings.empty() && main.find(cell.column, cell.clients) != nullptr;
        if (in_main) {
          figures[cell] = throughput_at(main, cell.column, cell.clients);
        } else {
          const int clients = std::exchange(cell.clients, 0);
          missing[cell].insert(clients);
        }
      }
    }
    for (const auto& [where, clients] : missing) {
      for (const Point& point :
           simulate(where, {where.column}, {clients.begin(), clients.end()}, true).points) {
        figures[{where.column, point.clients, where.machine, where.settings}] = point.tps;
      }
    }
    return figures;
  }

  std::optional<Duration> work;

 private:
  const PublishedTable& table_;
  const ReproduceOptions& options_;
};

}  // namespace

std::pair<std::size_t, std::size_t> Reproduction::conditions_held() const {
  std::size_t held = 0;
  std::size_t failed = 0;
  for (std::size_t i = 0; i < judgements.size(); ++i) {
    held += judgements[i].held && !table.conditions[i].is_met_by_a_tie() ? 1 : 0;
    failed += judgements[i].held ? 0 : 1;
  }
  return {held, held + failed};
}

void check_reproducible(const PublishedTable& table, const ReproduceOptions& options) {
  const TableSimulator simulator(table, options);
  const auto check = [&](const SimulatedCell& where, const std::vector<std::string>& columns,
                         const std::vector<int>& clients) {
    RunOptions run;
    const Plan plan = simulator.plan(where, columns, clients, run);
    const EngineRunner refuses_what_cannot_run(plan, run);
  };
  try {
    if (!table.runs_as.empty()) return check_column_runs(table, options);
    check({}, table.result.columns, table.clients);
    for (const Condition& condition : table.conditions) {
      for (const SimulatedCell& cell : cells_of(condition)) check(cell, {cell.column}, {cell.clients});
    }
  } catch (const InputError& error) {
    throw InputError(fmt::format("the table {} cannot be simulated: {}", table.id, error.what()));
  }
}

Reproduction reproduce(PublishedTable table, const ReproduceOptions& options) {
  Reproduction reproduction{std::move(table)};
  const PublishedTable& published = reproduction.table;
  TableSimulator simulator(published, options);
  const bool work_is_given =
      published.result.settings.contains("work") ||
      std::any_of(options.assignments.begin(), options.assignments.end(),
                  [](const std::string& given) { return split_key_value(given).key == "work"; });
  ReproduceOptions resolved = options;
  resolved.fit_work = options.fit_work && !work_is_given;
  if (published.runs_as.empty()) {
    if (resolved.fit_work) simulator.fit_work();
    if (simulator.work) reproduction.fitted_work = format_duration(*simulator.work);
    reproduction.simulated = simulator.simulate({}, published.result.columns, published.clients, false);
  } else {
    simulate_column_runs(reproduction, resolved);
  }
  reproduction.is_predicted = !is_fitted_table(published.id);
  reproduction.agreement = compare_with(published, reproduction.simulated);
  const auto figures = simulator.simulate_conditions(reproduction.simulated);
  for (const Condition& condition : published.conditions) {
    reproduction.judgements.push_back(
        judge(condition, [&](const SimulatedCell& cell) { return figures.at(cell); }));
  }
  return reproduction;
}

}  // namespace contend
