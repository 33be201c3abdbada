// Keeps each finished run on disk.
//
// Replacing the result file after every run is simple and safe, but takes quadratic time in a long sweep of
// short runs. So the file is replaced only as often as fits in a tenth of the time, and the runs in between
// are appended to FILE.journal, which resuming reads too. A line torn by a crash is ignored. The journal's
// lock keeps a second sweep off the file.
#pragma once

#include <chrono>
#include <string>

#include "runs/execution.hpp"
#include "runs/ledger.hpp"
#include "support/descriptor.hpp"

namespace contend {

// The runs saved in `execution.out`, if it is to be resumed and exists. Throws InputError for a file of
// another plan, build or shard.
std::optional<Result> read_resumable(const Result& outline, const Execution& execution);

class Checkpoint {
 public:
  // When resuming, adds the saved runs to `ledger`.
  Checkpoint(const Execution& execution, Ledger& ledger);
  Checkpoint(const Checkpoint&) = delete;
  Checkpoint& operator=(const Checkpoint&) = delete;
  ~Checkpoint();

  // Saves a run that the ledger already holds.
  void record(const PlannedRun& planned, const Run& run);

  // Puts every run into the result file.
  void save();

 private:
  using Clock = std::chrono::steady_clock;

  void replay_journal();
  void empty_journal();

  const Execution& execution_;
  Ledger& ledger_;
  const std::string journal_path_;
  const Descriptor journal_;
  Clock::time_point next_save_;
  std::size_t saves_ = 0;
};

}  // namespace contend
