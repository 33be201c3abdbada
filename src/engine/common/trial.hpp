// The interfaces through which a run controls a subject's clients, and starts the engine. The engine is
// compiled once for each machine.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/common/axis.hpp"
#include "engine/common/counts.hpp"
#include "engine/common/histogram.hpp"
#include "engine/storage/warm_pool.hpp"
#include "machine/control.hpp"

namespace contend {

enum class Phase { warming, measuring, stopping };

// Totals over the transactions that ended while the phase was `measuring`.
struct TrialTotals {
  std::uint64_t transactions = 0;
  Histogram latency;             // empty if they were too short to be timed one by one
  std::optional<Counts> counts;  // only the engine has them
  Duration last_end_before{};    // of any transaction, on the machine's clock
  Duration last_end{};

  // Only where clients pause: the sum of the times from when a transaction was due and its client was free,
  // until it ended.
  Duration service{};

  // How often each branch of the workload was taken, such as a kind of transaction; natively 0 or 1.
  std::vector<std::uint64_t> draws;
};

// Sums over all transactions so far.
struct LatencySums {
  double ms = 0;
  double squared_ms = 0;
};

// A subject with its clients, spawned on a machine. Halt the machine before destroying it.
class Trial {
 public:
  virtual ~Trial() = default;

  // While the machine runs.
  virtual void set_phase(Phase phase) = 0;
  virtual std::uint64_t transactions() const = 0;
  virtual std::uint64_t transactions_of(std::size_t client) const = 0;
  virtual std::uint64_t round_trips() const = 0;
  virtual LatencySums latency_sums() const = 0;

  // Forgets what has been measured so far. The machine must be paused, so it must be a simulated one.
  virtual void discard_measured() = 0;

  // Call these after the machine has halted, or while a simulated machine is paused.
  virtual TrialTotals totals() const = 0;
  virtual std::string describe_waits() const = 0;

  // Names an element of TrialTotals::draws, in words that can start a clause.
  virtual std::string branch_name(std::size_t /*number*/) const { return ""; }

  // Why the measured transactions are not steady by the subject's own tests, as a clause, or an empty text.
  virtual std::string doubt() const { return ""; }

  // Call this after every task has finished. Throws a Finding.
  virtual void audit() = 0;
};

class EngineBuild {
 public:
  virtual ~EngineBuild() = default;

  virtual Needs needs(const EngineConfig& config) const = 0;
  virtual WarmPool warm(const EngineConfig& config) const = 0;

  // Task n is the backend of client n, and gets observers[n] if there is one.
  virtual std::unique_ptr<Trial> start(Machine& machine, const EngineConfig& config, const WarmPool& pool,
                                       std::span<Observer* const> observers) const = 0;
};

namespace native {
const EngineBuild& engine_build();
}
namespace simulated {
const EngineBuild& engine_build();
}

}  // namespace contend
