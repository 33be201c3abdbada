// What a run measures: the engine, or a user's own code. Sweeping, statistics, resuming and reports are the
// same for both.
#pragma once

#include <memory>

#include "catalog/run_config.hpp"
#include "engine/common/trial.hpp"
#include "instrument/compiler.hpp"
#include "measure/steadiness.hpp"

namespace contend {

class Subject {
 public:
  struct Demands {
    std::size_t arena_bytes;
    std::uint64_t memory;  // an upper estimate of the bytes that a run touches
    int threads;
    std::size_t heap_bytes = 0;  // the address space that it reserves besides the arena
    Pace pace{};
    Duration preparation{};          // roughly how long it takes to build and audit it natively
    std::uint64_t start_effort = 0;  // the same for a simulation, in accesses

    // Clients that never sleep keep their CPUs, and may keep their order in a lock's queue for good. Only
    // separate starts then show how much the throughput depends on chance.
    bool forgets_start = false;
  };

  virtual ~Subject() = default;

  // Throws InputError if the column cannot run with this many clients.
  virtual Demands demands(const RunConfig& column, int clients) const = 0;

  // Called for each column before any run, with the plan's largest client count.
  virtual void expect(const RunConfig& /*column*/, int /*clients*/) {}

  // The first interval at which a simulation samples the throughput. It is far longer than one operation.
  virtual Duration first_step() const = 0;

  // Whether a simulation charges for the instructions that its code runs.
  virtual bool counts_instructions() const { return false; }

  // Several threads may call this at once. Task n is client n, and gets observers[n] if there is one.
  virtual std::unique_ptr<Trial> start(Machine& machine, const RunConfig& column, int clients,
                                       std::span<Observer* const> observers) = 0;
};

std::shared_ptr<Subject> engine_subject();

// Each of the file's subjects is a column, which RunConfig::subject names. See EmptyOperations for the
// second argument.
std::shared_ptr<Subject> compiled_subject(instrument::CompiledFile file,
                                          std::function<instrument::CompiledFile()> compile_plainly);

}  // namespace contend
