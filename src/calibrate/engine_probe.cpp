// The simulator does not time the engine's instructions and has no shared cache. Four parameters stand in for
// those costs, so no generic loop can measure them. Each is solved from a native run with one client, of a
// workload whose time that parameter dominates.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>

#include "calibrate/probes.hpp"
#include "calibrate/sampling.hpp"
#include "catalog/releases.hpp"
#include "engine/storage/page.hpp"
#include "engine/wal/axis.hpp"
#include "measure/engine_runner.hpp"
#include "support/errors.hpp"

namespace contend::calibrate {
namespace {

struct Unknown {
  const char* parameter;
  const char* workload;
  std::uint64_t pool_mb;
  int scale = 1;
  int idle = 0;
  const char* release = "pg16";
};

// Runs the engine with one client: on the simulated machine if there is a profile, and natively otherwise.
class OneClient {
 public:
  OneClient(const Unknown& unknown, const std::optional<MachineProfile>& profile)
      : runner_(plan_, {.profile = profile, .columns = {{"", config_for(unknown, profile)}}}) {}

  double transaction_ns() {
    const Run run = runner_.run({plan_.columns.front(), 1, 0, 1});
    if (!run.tps) throw Finding(fmt::format("a run of the engine failed: {}", run.failure));
    return 1e9 / *run.tps;
  }

 private:
  static RunConfig config_for(const Unknown& unknown, const std::optional<MachineProfile>& profile) {
    const Release release = find_release(unknown.release);
    RunConfig run(release.variants, release.settings, profile);
    run.settings.set(kWorkload, {{unknown.workload}});
    run.settings.set(kSharedBuffers, (unknown.pool_mb << 20) / kPageSize);
    run.settings.set(kScale, unknown.scale);
    run.settings.set(kIdle, unknown.idle);
    run.settings.set(kChildren, 100);
    run.settings.set(kWork, 0s);
    run.settings.set(kWalSink, WalSink::memory);
    return run;
  }

  Plan plan_{.columns = {Column()}, .clients = {1}, .duration = 10ms, .warmup = 5ms};
  EngineRunner runner_;
};

// Returns the median native transaction time for each unknown. The runs are interleaved, so that a burst of
// load on the host does not spoil all samples of one workload.
std::vector<double> native_ns(std::span<const Unknown> unknowns) {
  std::deque<OneClient> clients;
  for (const Unknown& unknown : unknowns) clients.emplace_back(unknown, std::nullopt);
  std::vector<Samples> samples(unknowns.size());
  for (const double end = now_ns() + 8e9; now_ns() < end;) {
    for (std::size_t i = 0; i < clients.size(); ++i) samples[i].push_back(clients[i].transaction_ns());
  }
  std::vector<double> times;
  std::ranges::transform(samples, std::back_inserter(times), median);
  return times;
}

// Returns the value of the parameter at which a simulated transaction takes `wanted_ns`. The time is close to
// linear in each parameter, so two simulated runs are enough.
double solve(const Unknown& unknown, double wanted_ns, MachineProfile profile) {
  double& parameter = profile.parameters.*spec_of(unknown.parameter).member;
  const double start = parameter;
  const double step = std::max(start, 1.0);
  const double at_start = OneClient(unknown, profile).transaction_ns();
  parameter += step;
  const double at_step = OneClient(unknown, profile).transaction_ns();
  return start + step * (wanted_ns - at_start) / (at_step - at_start);
}

}  // namespace

void probe_engine(Draft& draft) {
  // Each run depends a little on the other parameters, and each round shrinks that error severalfold.
  constexpr int kRounds = 4;
  const std::array<Unknown, 4> unknowns{{
      {"lwlock_ns", "insert-10", 16},
      {"access_ns", "partition-scan", 16},
      {"memory_latency_ns", "select-only", 320, 20},
      {"scan_entry_ns", "select-only", 32, 1, 1500, "pg9.6"},
  }};
  const std::vector<double> wanted = native_ns(unknowns);
  const double streamed = streamed_line_ns();
  MachineProfile trial = draft.profile;
  for (int round = 1; round <= kRounds; ++round) {
    for (std::size_t i = 0; i < unknowns.size(); ++i) {
      trial.parameters.overlapped_misses =
          std::clamp(trial.parameters.memory_latency_ns / streamed, 1.0, spec_of("overlapped_misses").max);
      const ParameterSpec& spec = spec_of(unknowns[i].parameter);
      const double value = solve(unknowns[i], wanted[i], trial);
      if (std::isfinite(value)) trial.parameters.*spec.member = std::clamp(value, spec.min, spec.max / 2);
      if (round < kRounds) continue;
      // Where the other parameters explain a run's whole time, nothing is left for this one.
      draft.measure(spec.name, spec.min == 0 && value < 0 ? 0 : value,
                    fmt::format("solved from one native client of {}, with work=0", unknowns[i].workload));
    }
  }
  draft.measure("overlapped_misses", draft.profile.parameters.memory_latency_ns / streamed,
                "memory_latency_ns over the time of a line read in order");
}

}  // namespace contend::calibrate
