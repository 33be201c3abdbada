// The tests by which a simulated run decides that it has reached its steady state.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "measure/window.hpp"

namespace contend {

// The slow processes that a run has to outlast. Zero stands for none.
struct Pace {
  Duration timer{};  // the longest interval at which background work starts
  bool writes_log = false;
  std::uint64_t log_bytes_per_second = 0;
  bool clients_pause = false;  // between transactions, so that Little's law says nothing of their number
  Duration think{};            // These two say how they pause, where that is known.
  int rate = 0;
};

// A steady window holds at least this many.
inline constexpr std::uint64_t kMinTransactions = 40;

// Counts in equal steps of time, joined into 8 to 15 batches.
class Batches {
 public:
  static constexpr std::size_t kMinCount = 8;

  // There must be at least kMinCount steps. The first few are left out if they do not fill a batch.
  explicit Batches(std::span<const std::uint64_t> steps);

  // How much faster the second half was than the first, as a share of their mean.
  double drift() const { return drift_; }

  // Whether the halves differ by more than the tolerance, and by more than the batches' scatter explains.
  bool drifts() const;

  // Half of the 95% interval of the batches' mean, as a share of it.
  double margin() const { return margin_; }
  bool swings() const;

 private:
  double drift_ = 0;
  double drift_by_chance_ = 0;
  double rounding_ = 0;
  double margin_ = 1;
};

// Why a window does not show a steady state.
struct Doubt {
  enum class Kind {
    too_short,     // It holds too few transactions to be judged.
    uncertain,     // A longer window would be better.
    changing,      // Its start belongs to the warm-up.
    slow_process,  // The same, and the warm-up has to be far longer than usual.
  };

  Kind kind;
  std::string reason;  // a clause
};

// The first test that the window fails. `trial` is the one that it measured.
std::optional<Doubt> doubt_about(const Window& window, const Trial& trial, int clients, const Pace& pace);

// Native repeats are independent, so their spread shows any fault but a branch that was never taken.
std::optional<Doubt> doubt_about_native(const TrialTotals& totals, const Trial& trial);

}  // namespace contend
