#include <fmt/core.h>

#include "calibrate/probes.hpp"
#include "calibrate/sampling.hpp"
#include "support/random.hpp"
#include "support/text.hpp"

namespace contend::calibrate {
namespace {

using CpuPair = std::pair<int, int>;

constexpr std::size_t kMostPairs = 12;  // at each distance
constexpr Duration kTimeForPairs = 1s;

// A transfer's time depends on which slice of the cache is the line's home, so each pair tries several lines.
struct alignas(2 * kLineSize) SharedLine {
  std::atomic<std::uint64_t> word{0};
};
constexpr int kLinesForAPair = 4;

// Two threads hand the line back and forth by compare-and-swap, as core-to-core-latency does.
std::optional<double> one_way_ns(SharedLine& line, int other, Duration budget) {
  const auto flip = [&line](std::uint64_t from) { return line.word.compare_exchange_strong(from, 1 - from); };
  const Companions partner({other}, [&] {
    for (int turn = 0; turn < 1000; ++turn) flip(1);
  });
  const Samples samples = sample(budget, [&]() -> std::optional<double> {
    constexpr int kRounds = 100;
    const double start = now_ns();
    int rounds = 0;
    for (int tries = 0; rounds < kRounds && tries < 1000 * kRounds; ++tries) rounds += flip(0) ? 1 : 0;
    if (rounds < kRounds) return std::nullopt;  // the partner has lost its CPU
    return (now_ns() - start) / (2 * kRounds);
  });
  return median_if_any(samples);
}

// The time of one increment, over both threads.
std::optional<double> saturated_ns(SharedLine& line, int other, Duration budget) {
  constexpr int kOurs = 1000;
  const auto add = [&line] { line.word.fetch_add(1); };
  const Companions partner({other}, [&] {
    for (int turn = 0; turn < kOurs; ++turn) add();
  });
  return median_if_any(sample(budget, [&]() -> std::optional<double> {
    const std::uint64_t before = line.word;
    const double elapsed = time_each(kOurs, add) * kOurs;
    const auto total = static_cast<double>(line.word - before);
    if (total < 1.25 * kOurs || total > 5 * kOurs) return std::nullopt;  // one of the two ran alone
    return elapsed / total;
  }));
}

template <class Probe>
std::optional<double> median_over(const std::vector<CpuPair>& pairs, Probe probe) {
  Samples figures;
  for (const CpuPair& pair : pairs) {
    run_on_cpu(pair.first, [&] {
      for (SharedLine& line : std::vector<SharedLine>(kLinesForAPair)) {
        const Duration budget = kTimeForPairs / std::ssize(pairs) / kLinesForAPair;
        if (const std::optional<double> figure = probe(line, pair.second, budget)) figures.push_back(*figure);
      }
    });
  }
  return median_if_any(figures);
}

void probe_distance(const std::string& distance, std::vector<CpuPair> pairs, Draft& draft) {
  if (pairs.empty()) return;
  Random().shuffle(pairs);
  pairs.resize(std::min(pairs.size(), kMostPairs));
  const std::string over = fmt::format("the median of {} of cores", counted(pairs.size(), "pair"));
  draft.measure(distance + "_latency_ns", median_over(pairs, one_way_ns), "half a round trip; " + over);
  draft.measure(distance + "_occupancy_ns", median_over(pairs, saturated_ns),
                "an increment of a saturated line; " + over);
}

}  // namespace

void probe_lines(const HostCpus& cpus, Draft& draft) {
  std::vector<CpuPair> near, far, remote;
  for (const native::Host::Cpu& a : cpus) {
    for (const native::Host::Cpu& b : cpus) {
      if (a.core < b.core)
        (a.socket != b.socket ? remote : a.die != b.die ? far : near).emplace_back(a.number, b.number);
    }
  }
  probe_distance("near", near, draft);
  probe_distance("far", far, draft);
  probe_distance("remote", remote, draft);
}

}  // namespace contend::calibrate
