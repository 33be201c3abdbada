#include "micro/bench.hpp"

#include <algorithm>

#include "catalog/combination.hpp"
#include "engine/common/trial.hpp"
#include "host/host.hpp"

namespace contend::native::micro {

Host& the_host() {
  static Host host;
  return host;
}

EngineConfig bare_config() {
  EngineConfig config;
  for (const auto& [axis, text] : find_release("pg16").variants)
    config.variants[axis] = parse_variant(axis_named(axis), text, {});
  config.work = 0ns;
  config.costs = Costs::none();
  config.buffers = 1024;
  return config;
}

Bench::Bench(const EngineConfig& configuration)
    : config(configuration),
      mix(config),
      machine(the_host(), config.arena_bytes(mix.needs()), 1),
      engine(machine, config, mix.schema(), mix.needs(), engine_build().warm(config)) {
  for (int client = 0; client < config.clients; ++client) machine.spawn({}, client, nullptr);
}

void add_threaded(const std::string& name, std::function<void(benchmark::State&)> body) {
  constexpr int kMaxThreads = 512;  // each may pin a buffer
  benchmark::RegisterBenchmark(name.c_str(), std::move(body))
      ->ThreadRange(1, std::clamp(usable_cpus(), 2, kMaxThreads));
}

}  // namespace contend::native::micro
