// Simulates a published table. The only number that is fitted to it is the local work.
#pragma once

#include "accuracy/agreement.hpp"
#include "view/report.hpp"

namespace contend {

// `work` is fitted to the baseline's rows with at most this many clients, where contention plays no part.
inline constexpr int kMaxFittedClients = 7;

struct ReproduceOptions {
  std::optional<std::string> machine;  // in place of the table's
  std::vector<std::string> assignments;
  int repeats = 1;
  std::uint64_t seed = 1;
  int jobs = 1;
  bool fit_work = true;
};

struct Reproduction {
  PublishedTable table;
  Result simulated;
  std::optional<std::string> fitted_work;
  bool is_predicted = false;  // The simulator was not fitted to this table.
  Agreement agreement;
  std::vector<Judgement> judgements;  // of the table's conditions

  // Returns the number of conditions that hold, and the total. A condition that holds, but that a tie would
  // satisfy too, counts in neither.
  std::pair<std::size_t, std::size_t> conditions_held() const;

  bool is_fitted(const std::string& column, int clients) const {
    return fitted_work && table.runs_as.empty() && column == table.result.columns.front() &&
           clients <= kMaxFittedClients && table.figure(column, clients);
  }
};

// Throws InputError if the table cannot be simulated, without simulating anything.
void check_reproducible(const PublishedTable& table, const ReproduceOptions& options);

Reproduction reproduce(PublishedTable table, const ReproduceOptions& options);

struct ReproducedCell {
  std::optional<double> published;
  std::optional<double> simulated;
  std::optional<double> error;
  bool excluded = false;
  bool fitted = false;
};

ReproducedCell cell_at(const Reproduction& reproduction, const std::string& column, int clients);

Json to_json(const Reproduction& reproduction);

// What a report shows of a saved reproduction. Throws InputError or Json::exception if it is malformed.
std::vector<ReportSection> reproduction_sections(const Json& document, const std::string& file);

TextTable cell_table(const Reproduction& reproduction);
TextTable summary_table(const std::vector<Reproduction>& reproductions);

// One row for each cell of every table, for CSV.
TextTable long_table(const std::vector<Reproduction>& reproductions);

}  // namespace contend
