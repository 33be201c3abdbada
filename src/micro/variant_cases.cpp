// Runs the micro-benchmarks that the axes have registered, as a case named AXIS/VARIANT for each variant.
#include "catalog/combination.hpp"
#include "engine/testing/micro.hpp"
#include "micro/bench.hpp"

namespace contend::native::micro {
namespace {

struct AxisCase {
  AxisCase(Bench& bench, const MicroBenchmark& benchmark) : loop(benchmark.prepare(bench.engine)) {}

  void run(benchmark::State& state, Backend& me) const {
    while (state.KeepRunningBatch(state.max_iterations)) loop(me, state.max_iterations);
  }

  MicroBenchmark::Loop loop;
};

}  // namespace

void add_variant_cases() {
  for (const MicroBenchmark& benchmark : micro_benchmarks()) {
    EngineConfig config = bare_config();
    if (benchmark.configure != nullptr) benchmark.configure(config);
    for (const VariantInfo& info : axis_named(benchmark.axis).variants) {
      const VariantChoice& choice = config.variants[benchmark.axis] = {info.name, info.default_parameter};
      add_case<AxisCase>(benchmark.axis + ('/' + spelling_of(choice)) + benchmark.suffix, config, benchmark);
    }
  }
}

}  // namespace contend::native::micro
