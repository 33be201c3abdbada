// What the cases share: a small engine on the native machine, whose tasks are Google Benchmark's threads.
#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "engine/run/workload_mix.hpp"
#include "machine/native/native_machine.hpp"

namespace contend::native::micro {

// All cases share one Host, because reading the topology takes longer than a short case does.
Host& the_host();

// PostgreSQL 16's variants, with no local work: a case measures only what a variant itself does.
EngineConfig bare_config();

// An engine whose pool is full of the tables of the configuration's workload.
struct Bench {
  explicit Bench(const EngineConfig& configuration);

  const EngineConfig config;
  WorkloadMix mix;
  NativeMachine machine;
  Engine engine;
};

// Registers a case for one thread, and for powers of two up to the number of CPUs.
void add_threaded(const std::string& name, std::function<void(benchmark::State&)> body);

// The threads of each run share a new Bench, and a new `Case` that is made from it. Each thread then calls
// Case::run(state, backend), which holds the timed loop.
template <class Case, class... Arguments>
void add_case(const std::string& name, EngineConfig config, Arguments... arguments) {
  struct Shared {
    explicit Shared(const EngineConfig& configuration, Arguments... given)
        : bench(configuration), subject(bench, given...) {}
    Bench bench;
    Case subject;
  };
  struct Meeting {
    std::mutex mutex;
    std::weak_ptr<Shared> current;
  };
  // No thread enters the timed loop until all have arrived, so all get the object that the first one made.
  add_threaded(name, [=, meeting = std::make_shared<Meeting>()](benchmark::State& state) mutable {
    std::unique_lock lock(meeting->mutex);
    std::shared_ptr<Shared> shared = meeting->current.lock();
    if (!shared) {
      config.clients = state.threads();
      meeting->current = shared = std::make_shared<Shared>(config, arguments...);
    }
    lock.unlock();
    const NativeMachine::Guest guest(shared->bench.machine, state.thread_index());
    shared->subject.run(state, shared->bench.engine.core.backend(state.thread_index()));
  });
}

void add_variant_cases();
void add_peer_cases();
void add_harness_cases();
void add_host_cases();

}  // namespace contend::native::micro
