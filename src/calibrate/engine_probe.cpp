// The simulator does not execute the engine's own instructions: access_ns stands for them, so no generic loop
// can measure it. It is the value at which the simplest run, one client on cached data, takes its native
// time.
#include <algorithm>

#include "calibrate/probes.hpp"
#include "experiments/planning.hpp"
#include "support/errors.hpp"

namespace contend::calibrate {
namespace {

// Of the fastest run. Without a profile, on the native machine.
double transaction_ns(const std::optional<MachineProfile>& profile, int runs) {
  RunOptions options;
  Plan plan = draft_plan({.experiment = "release",
                          .variants = {"pg16"},
                          .workload = "select-only",
                          .assignments = {"scale=1", "shared_buffers=32MB", "work=0"}},
                         options);
  options.profile = profile;
  plan.clients = {1};
  plan.warmup = 5ms;
  plan.duration = 10ms;
  EngineRunner runner(plan, options);
  double best = 0;
  for (int repeat = 0; repeat < runs; ++repeat) {
    const Run run = runner.run({plan.columns.front(), 1, repeat, 1});
    best = std::max(best, run.tps.value_or(0));
  }
  if (best == 0) throw HostError("the engine finished no transaction; try again when the host is idle");
  return 1e9 / best;
}

}  // namespace

void probe_engine(Draft& draft) {
  constexpr int kNativeRuns = 30;
  constexpr double kLow = 1;
  constexpr double kHigh = 5;
  const auto simulated_with = [&](double access_ns) {
    MachineProfile profile = draft.profile;
    profile.figures.access_ns = access_ns;
    return transaction_ns(profile, 1);
  };
  const double low = simulated_with(kLow);
  const double per_ns = (simulated_with(kHigh) - low) / (kHigh - kLow);
  draft.measure("access_ns", kLow + (transaction_ns(std::nullopt, kNativeRuns) - low) / per_ns,
                "solved from the engine's native select-only with one client, work=0 and scale=1");
}

}  // namespace contend::calibrate
