#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "calibrate/probes.hpp"
#include "calibrate/sampling.hpp"
#include "support/random.hpp"
#include "support/text.hpp"

namespace contend::calibrate {
namespace {

using CpuPair = std::pair<int, int>;

constexpr std::size_t kTrials = 48;  // at each distance, over as many pairs as there are
constexpr Duration kTrialTime = 20ms;

// A transfer's time depends on which slice of the cache is the line's home, so each trial has its own line.
struct alignas(2 * kLineSize) SharedLine {
  std::atomic<std::uint64_t> word{0};
};

// Two threads hand the line back and forth by compare-and-swap, as core-to-core-latency does.
std::optional<double> one_way_ns(SharedLine& line, int other) {
  const auto flip = [&line](std::uint64_t from) { return line.word.compare_exchange_strong(from, 1 - from); };
  const Companions partner({other}, [&] {
    for (int turn = 0; turn < 1000; ++turn) flip(1);
  });
  const Samples samples = sample(kTrialTime, [&]() -> std::optional<double> {
    constexpr int kRounds = 100;
    const double start = now_ns();
    int rounds = 0;
    for (int tries = 0; rounds < kRounds && tries < 1000 * kRounds; ++tries) rounds += flip(0) ? 1 : 0;
    if (rounds < kRounds) return std::nullopt;  // the partner has lost its CPU
    return (now_ns() - start) / (2 * kRounds);
  });
  return median_if_any(samples);
}

// Two threads increment one cache line. Each period in which the caller owns the line shows as a run of
// consecutive values. `metric` is given the mean time and the mean increments between two hand-overs.
template <class Metric>
std::optional<double> of_saturated_line(SharedLine& line, int other, Metric metric) {
  constexpr int kOurs = 1000;
  const Companions partner({other}, [&] {
    for (int turn = 0; turn < kOurs; ++turn) line.word.fetch_add(1);
  });
  return median_if_any(sample(kTrialTime, [&]() -> std::optional<double> {
    const std::uint64_t before = line.word;
    std::uint64_t next = before;
    int stays = 0;
    const double elapsed = kOurs * time_each(kOurs, [&] {
                             const std::uint64_t found = line.word.fetch_add(1);
                             stays += std::exchange(next, found + 1) != found ? 1 : 0;
                           });
    const auto total = static_cast<double>(line.word - before);
    if (total < 1.25 * kOurs || total > 5 * kOurs || stays == 0)
      return std::nullopt;  // one of the two ran alone
    return metric(elapsed / (2 * stays), total / (2 * stays));
  }));
}

// Two threads take turns to follow a chain of cache lines and write each, so every line must be transferred
// and none can be prefetched. Loading a line before the exchange costs nothing if the load migrates the line,
// and doubles the time if it does not.
std::optional<double> migration_chance(SharedLine& turn, int other) {
  std::vector<SharedLine> chain(256);
  std::vector<std::size_t> order(chain.size());
  std::iota(order.begin(), order.end(), 0);
  Random().shuffle(order);
  for (std::size_t at = 0; at < order.size(); ++at) chain[order[at]].word = order[(at + 1) % order.size()];
  const auto add = [](std::atomic<std::uint64_t>& word) { return word.fetch_add(0); };
  const auto read_and_swap = [](std::atomic<std::uint64_t>& word) { return word.exchange(word.load()); };
  const auto walk = [&](auto step) {
    std::uint64_t at = 0;
    return time_each(static_cast<int>(chain.size()), [&] { at = step(chain[at].word); });
  };
  const Companions partner({other}, [&] {
    if (turn.word == 0) return;
    walk(add);
    turn.word = 0;
  });
  const auto after_partner = [&](auto step) {
    for (turn.word = 1; turn.word != 0;) std::this_thread::yield();
    return walk(step);
  };
  return median_if_any(
      sample(kTrialTime / 4, [&] { return 2 - after_partner(read_and_swap) / after_partner(add); }));
}

template <class Probe>
Samples trials_of(const std::vector<CpuPair>& pairs, Probe probe) {
  Samples values;
  std::vector<SharedLine> lines(kTrials);
  for (std::size_t trial = 0; trial < kTrials; ++trial) {
    const CpuPair& pair = pairs[trial % pairs.size()];
    // Sleep, so that a hypervisor can move the idle virtual CPUs and the median covers its placements.
    std::this_thread::sleep_for(kTrialTime);
    run_on_cpu(pair.first, [&] {
      if (const std::optional<double> value = probe(lines[trial], pair.second)) values.push_back(*value);
    });
  }
  return values;
}

void probe_distance(const std::string& distance, std::vector<CpuPair> pairs, Draft& draft) {
  if (pairs.empty()) return;
  Random().shuffle(pairs);
  pairs.resize(std::min(pairs.size(), kTrials));
  const std::string over = fmt::format("the median of {} of cores", counted(pairs.size(), "pair"));
  const Samples latencies = trials_of(pairs, one_way_ns);
  draft.measure(distance + "_latency_ns", median_if_any(latencies), "half a round trip; " + over);
  if (!latencies.empty() && quantile(latencies, 0.9) > 2 * quantile(latencies, 0.1)) {
    draft.warnings.push_back(
        fmt::format("{}_latency_ns ranges from {:.0f} to {:.0f}, as when a hypervisor moves the CPUs or "
                    "hides their dies; the profile has the median, and native runs will differ",
                    distance, quantile(latencies, 0.1), quantile(latencies, 0.9)));
  }
  // From one hand-over to the next, the line is first in use and then in transit.
  const double atomic = draft.profile.parameters.atomic_ns;
  const auto transit = [atomic](double period, double increments) {
    return std::max(atomic, period - increments * atomic);
  };
  const auto kept = [&](double period, double increments) {
    return std::max(0.0, increments - 1) * atomic / transit(period, increments);
  };
  const auto saturated = [&](auto metric) {
    return median_if_any(trials_of(
        pairs, [&](SharedLine& line, int other) { return of_saturated_line(line, other, metric); }));
  };
  draft.measure(distance + "_occupancy_ns", saturated(transit),
                "a hand-over of a saturated line, less its increments; " + over);
  if (!draft.measured.contains("keep_share"))
    draft.measure("keep_share", saturated(kept), "the increments between two hand-overs of a saturated line");
}

}  // namespace

void probe_lines(const HostCpus& cpus, Draft& draft) {
  std::vector<CpuPair> near, far, remote;
  for (const HostCpu& a : cpus) {
    for (const HostCpu& b : cpus) {
      if (a.core < b.core)
        (a.socket != b.socket ? remote : a.die != b.die ? far : near).emplace_back(a.number, b.number);
    }
  }
  probe_distance("near", near, draft);
  probe_distance("far", far, draft);
  probe_distance("remote", remote, draft);
  const std::vector<CpuPair>& farthest = !remote.empty() ? remote : !far.empty() ? far : near;
  if (farthest.empty()) return;
  draft.measure("migration_chance",
                std::max(0.0, median_if_any(trials_of(farthest, migration_chance)).value_or(0)),
                "another core's lines, read and swapped, against the same only incremented");
}

}  // namespace contend::calibrate
