// A subject's clients as seen from outside, and the engine, of which there is one build for each machine.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "engine/common/axis.hpp"
#include "engine/common/counts.hpp"
#include "engine/common/histogram.hpp"
#include "engine/storage/warm_pool.hpp"
#include "machine/control.hpp"

namespace contend {

enum class Phase { warming, measuring, stopping };

// Of the transactions that ended while the phase was `measuring`.
struct TrialTotals {
  std::uint64_t transactions = 0;
  Histogram latency;             // empty if they were too short to be timed one by one
  std::optional<Counts> counts;  // only the engine has them
  Duration last_end_before{};    // of any transaction, on the machine's clock
  Duration last_end{};
};

// Of all transactions so far.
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

  // Forgets what has been measured so far. Only a simulated machine can stand still for this.
  virtual void discard_measured() = 0;

  // After it has halted, or while a simulated machine stands still.
  virtual TrialTotals totals() const = 0;
  virtual std::string describe_waits() const = 0;

  // After it has finished. Throws a Finding.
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
