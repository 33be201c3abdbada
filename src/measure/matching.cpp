#include "measure/matching.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/errors.hpp"
#include "support/key_value.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace contend {
namespace {

constexpr Duration kMinWork = 10ns;
constexpr Duration kMaxWork = 100ms;

}  // namespace

Match parse_match(const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos)
    throw InputError(
        fmt::format("--match {} has no '='; write CLIENTS=TPS, such as 1=40000", abbreviate(text)));
  return {
      static_cast<int>(parse_integer("the clients of --match", text.substr(0, equals), 1, kMaxSweepClients)),
      parse_number("the throughput of --match", text.substr(equals + 1), 0.001, 1e9)};
}

namespace {

struct Attempt {
  Duration work;
  double excess;  // the relative error of the time per transaction

  bool is_acceptable() const { return std::abs(excess) <= 0.03; }
};

// The time of a transaction is close to linear in the work, so the secant method needs three or four runs.
// Where CPUs begin to fall into deep idle states it rises steeply, and bisection keeps the search from
// circling.
Attempt nearest_work(Match match, const std::function<double(Duration)>& tps_with) {
  constexpr int kMaxAttempts = 16;
  constexpr int kSecantSteps = 5;
  constexpr double kCloseEnough = 0.005;
  const auto try_work = [&](Duration work) { return Attempt{work, match.tps / tps_with(work) - 1}; };

  Attempt last = try_work(kRoundTripWork);
  Attempt best = last;
  double slope = (1 + last.excess) / to_seconds(last.work);
  double too_little = 0;
  double too_much = HUGE_VAL;
  for (int trials = 1; trials < kMaxAttempts && std::abs(best.excess) > kCloseEnough; ++trials) {
    const double seconds = to_seconds(last.work);
    (last.excess < 0 ? too_little : too_much) = seconds;
    double wanted = std::clamp(seconds - last.excess / slope, seconds / 10, seconds * 100);
    const bool is_bracketed = too_little > 0 && too_much < HUGE_VAL;
    if (is_bracketed && (wanted <= too_little || wanted >= too_much || trials > kSecantSteps))
      wanted = (too_little + too_much) / 2;
    const Duration work = std::clamp<Duration>(std::llround(wanted * 1e8) * 10ns, kMinWork, kMaxWork);
    if (work == last.work) break;
    const Attempt next = try_work(work);
    if (const double secant = (next.excess - last.excess) / to_seconds(next.work - last.work); secant > 0)
      slope = secant;
    if (std::abs(next.excess) < std::abs(best.excess)) best = next;
    last = next;
  }
  return best;
}

}  // namespace

double solve_slowdown(Match match, const std::string& column, const std::function<double(double)>& tps_with) {
  const auto slowdown = [](Duration work) { return to_seconds(work) / to_seconds(kRoundTripWork); };
  const Attempt best = nearest_work(match, [&](Duration work) { return tps_with(slowdown(work)); });
  if (best.is_acceptable()) return slowdown(best.work);
  throw InputError(
      fmt::format("no speed of computing gives {} {} transactions per second with {}; the nearest is {:.0f}. "
                  "Match a point with fewer clients, or check the workload and the machine",
                  column, match.tps, counted(match.clients, "client"), match.tps / (1 + best.excess)));
}

Duration solve_work(Match match, const Column& column, Plan plan, RunOptions options) {
  plan.columns = {column};
  plan.clients = {match.clients};
  const Attempt best = nearest_work(match, [&](Duration work) {
    options.columns.at(column.name).settings.set(kWork, work);
    const Run run = EngineRunner(plan, options).run({column, match.clients, 0, 1});
    if (!run.tps) throw Finding(fmt::format("a run to match the throughput failed: {}", run.failure));
    return *run.tps;
  });
  if (best.is_acceptable()) return best.work;
  throw InputError(
      fmt::format("no value of `work` gives {} {} transactions per second with {}; the nearest is {:.0f}, "
                  "with work={}. Match a point with fewer clients, or check the workload and the machine",
                  column.name, match.tps, counted(match.clients, "client"), match.tps / (1 + best.excess),
                  format_duration(best.work)));
}

void match_work(Match match, Plan& plan, RunOptions& options) {
  const Column& first = plan.columns.front();
  if (first.variants.contains(kSubjectKey))
    throw InputError(
        "--match chooses the engine's setting `work`, which a subject does not have; leave it out");
  for (const Column& column : plan.columns) {
    if (!column.settings.contains(kWork.name)) continue;
    throw InputError(
        fmt::format("--match chooses the setting `work`, and {} already has work={}; give one of them",
                    abbreviate(column.name), abbreviate(column.settings.at(kWork.name))));
  }
  // The throughput to match is the most that the clients can do, so they do not pause.
  RunOptions unpaced = options;
  Settings& settings = unpaced.columns.at(first.name).settings;
  const char* condition = settings[kRate] > 0     ? ", without the rate"
                          : settings[kThink] > 0s ? ", without thinking"
                                                  : "";
  settings.set(kRate, 0);
  settings.set(kThink, 0s);
  const Duration work = solve_work(match, first, plan, unpaced);
  for (auto& column : options.columns) column.second.settings.set(kWork, work);
  plan.provenance.overrides.emplace_back(kWork.name);
  plan.notes.push_back(fmt::format("The setting work={} makes {} match {} transactions per second with {}{}.",
                                   format_duration(work), first.name, match.tps,
                                   counted(match.clients, "client"), condition));
}

}  // namespace contend
