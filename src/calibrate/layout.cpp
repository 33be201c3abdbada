// Sibling threads are found first, and accepted if enough CPUs have one. The CPUs are then clustered by
// average linkage on the logarithms of the latencies, which one noisy cell barely moves. The tree is cut
// where the distance jumps and the groups are of similar size.
#include "calibrate/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "calibrate/sampling.hpp"
#include "support/errors.hpp"

namespace contend::calibrate {
namespace {

constexpr double kSiblingJump = 1.6;  // from a CPU's siblings to its next neighbour
constexpr double kUnanimousSiblingJump = 1.2;
constexpr double kSlowestSiblingPairNs = 25;
constexpr double kSlowestSiblingGroupNs = 14;  // the fastest dies begin near 16
constexpr std::size_t kMaxSiblings = 7;
constexpr double kGroupJump = 1.3;
constexpr double kSlowestSmallDieNs = 30;  // within the die; a whole socket's ring or mesh is slower
constexpr double kFastestSocketLinkNs = 90;
constexpr double kFastestLinkAboveSmallDiesNs = 130;
constexpr std::size_t kMaxSockets = 16;

// Returns the latencies from a CPU to its siblings.
std::vector<double> sibling_latencies(std::vector<double> row, double jump) {
  std::erase(row, 0.0);
  std::ranges::sort(row);
  for (std::size_t count = std::min(kMaxSiblings, row.size()); count > 0; --count) {
    const bool has_more = count < row.size();
    const double slowest = count == 1 && has_more ? kSlowestSiblingPairNs : kSlowestSiblingGroupNs;
    if (row[count - 1] > slowest || (has_more && row[count] < jump * row[count - 1])) continue;
    row.resize(count);
    return row;
  }
  return {};
}

// Records the sibling threads in `layout`, sets their cells to 0, and returns the number of cores.
int take_siblings(LatencyMatrix& matrix, Layout& layout) {
  // A coarse clock can double a sibling's latency. A smaller jump is enough if nearly every CPU shows it.
  const auto has_sibling = [](auto& row) {
    return sibling_latencies(row, kUnanimousSiblingJump).size() == 1;
  };
  const bool unanimous =
      matrix.size() >= 4 && 5 * std::ranges::count_if(matrix, has_sibling) >= 4 * std::ssize(matrix);
  std::vector<double> latencies;
  std::vector<double> sizes;
  for (std::vector<double>& row : matrix) {
    const std::vector<double> siblings =
        sibling_latencies(row, unanimous ? kUnanimousSiblingJump : kSiblingJump);
    if (siblings.empty()) continue;
    latencies.push_back(median(siblings));
    sizes.push_back(static_cast<double>(siblings.size() + 1));
    for (double& ns : row) ns = ns <= siblings.back() ? 0 : ns;
  }
  const int cpus = static_cast<int>(matrix.size());
  const int paired = static_cast<int>(sizes.size());
  if (5 * paired < cpus || paired == 0) return cpus;
  layout.sibling_ns = median(latencies);
  layout.threads = static_cast<int>(median(sizes));
  const int single = cpus - paired;
  if (5 * single <= cpus) return std::max(1, cpus / layout.threads);
  const int shared_cores = paired / layout.threads;
  if (single >= shared_cores) layout.threads = 1;
  layout.doubts.push_back(
      fmt::format("{} cores have sibling threads and {} have none, but a profile has one kind of core; all "
                  "get threads={}",
                  shared_cores, single, layout.threads));
  return shared_cores + single;
}

struct Grouping {
  std::vector<std::size_t> group_of;  // by CPU
  std::size_t groups;
  double inside_ns;                          // the distance of the last merge that made it
  double between_ns;                         // the distance of the next merge
  std::optional<std::size_t> distant_group;  // a socket that was measured through the other socket's memory
};

class Linkage {
 public:
  explicit Linkage(const LatencyMatrix& matrix)
      : links_(matrix.size(), std::vector<Link>(matrix.size())), group_of_(matrix.size()) {
    std::iota(group_of_.begin(), group_of_.end(), 0);
    groups_ = group_of_;
    for (const std::size_t a : groups_)
      for (const std::size_t b : groups_)
        if (matrix[a][b] > 0) links_[a][b] = {std::log(matrix[a][b]), 1};
  }

  // Returns the levels of groups, from the finest to the coarsest.
  std::vector<Grouping> groupings(int threads) {
    std::vector<Grouping> found;
    for (double last_ns = 0; groups_.size() > 1;) {
      const auto [a, b] = closest();
      if (links_[a][b].cells == 0) break;
      const double ns = std::exp(links_[a][b].mean);
      if (ns >= kGroupJump * last_ns && is_balanced(2 * threads) && !has_lone_half(found)) {
        found.push_back({group_of_, groups_.size(), last_ns, ns});
      } else if (ns >= kGroupJump * last_ns && has_lone_half(found)) {
        found.push_back(halves(last_ns, ns));
        break;
      }
      merge(a, b);
      last_ns = ns;
    }
    return found;
  }

 private:
  struct Link {
    double mean = 1e9;
    double cells = 0;
  };

  std::pair<std::size_t, std::size_t> closest() const {
    std::pair best{groups_[0], groups_[1]};
    for (auto a = groups_.begin(); a != groups_.end(); ++a)
      for (auto b = a + 1; b != groups_.end(); ++b)
        if (links_[*a][*b].mean < links_[best.first][best.second].mean) best = {*a, *b};
    return best;
  }

  void merge(std::size_t kept, std::size_t gone) {
    std::erase(groups_, gone);
    std::ranges::replace(group_of_, gone, kept);
    for (const std::size_t other : groups_) {
      const Link a = links_[kept][other];
      const Link b = links_[gone][other];
      const double cells = a.cells + b.cells;
      if (cells > 0)
        links_[kept][other] = links_[other][kept] = {(a.mean * a.cells + b.mean * b.cells) / cells, cells};
    }
  }

  std::size_t size_of(std::size_t group) const {
    return static_cast<std::size_t>(std::ranges::count(group_of_, group));
  }
  std::size_t largest_group() const {
    return std::ranges::max(groups_, {}, [&](auto group) { return size_of(group); });
  }

  // On an EPYC, a transfer between two dies passes through the socket that holds the cache line's memory. So
  // the dies of that socket merge into one group of half the CPUs, while those of the other socket stay as
  // far apart as sockets.
  bool has_lone_half(const std::vector<Grouping>& finer) const {
    return !finer.empty() && groups_.size() > 2 && 2 * size_of(largest_group()) == group_of_.size();
  }

  Grouping halves(double inside_ns, double between_ns) const {
    Grouping sockets{{}, 2, inside_ns, between_ns, 1};
    const std::size_t home = largest_group();
    for (const std::size_t group : group_of_) sockets.group_of.push_back(group == home ? 0 : 1);
    return sockets;
  }

  bool is_balanced(std::size_t min_size) const {
    std::vector<std::size_t> sizes;
    for (const std::size_t group : groups_) sizes.push_back(size_of(group));
    const auto [smallest, largest] = std::ranges::minmax(sizes);
    return smallest >= min_size && largest <= 2 * smallest;
  }

  std::vector<std::vector<Link>> links_;
  std::vector<std::size_t> group_of_;
  std::vector<std::size_t> groups_;
};

struct Levels {
  const Grouping* dies = nullptr;
  const Grouping* sockets = nullptr;
};

// Decides which groups are dies and which are sockets. Levels above the sockets are hops between sockets.
Levels name_levels(const std::vector<Grouping>& groupings) {
  if (groupings.empty()) return {};
  const auto could_be_sockets = [](const Grouping& level) {
    return level.groups <= kMaxSockets && std::has_single_bit(level.groups);
  };
  const Grouping& first = groupings.front();
  const bool small_dies = first.inside_ns < kSlowestSmallDieNs && first.between_ns > 2 * first.inside_ns;
  const bool too_close = groupings.size() > 1 && first.between_ns < kFastestSocketLinkNs;
  if (could_be_sockets(first) && !small_dies && !too_close) return {.sockets = &first};
  const Grouping& last = groupings.back();
  const bool has_sockets =
      &last != &first && could_be_sockets(last) &&
      last.between_ns >= (small_dies ? kFastestLinkAboveSmallDiesNs : kFastestSocketLinkNs);
  return {&first, has_sockets ? &last : nullptr};
}

Levels levels_with(int sockets, const std::vector<Grouping>& groupings) {
  const auto found = std::ranges::find(groupings, static_cast<std::size_t>(sockets), &Grouping::groups);
  if (found == groupings.end() && sockets > 1) {
    std::string counts = "1";
    for (const Grouping& level : groupings) counts += fmt::format(" or {}", level.groups);
    throw InputError(
        fmt::format("--sockets {}: the latencies show no such groups; give {}", sockets, counts));
  }
  return {found != groupings.begin() ? groupings.data() : nullptr,
          found != groupings.end() ? &*found : nullptr};
}

void take_latencies(const LatencyMatrix& matrix, const Levels& levels, Layout& layout) {
  std::vector<double> near, far, remote;
  for (std::size_t a = 0; a < matrix.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      const auto apart = [&](const Grouping* level) {
        return level && level->group_of[a] != level->group_of[b];
      };
      const bool detours = levels.sockets && levels.sockets->distant_group == levels.sockets->group_of[a] &&
                           !apart(levels.sockets) && apart(levels.dies);
      if (matrix[a][b] > 0 && !detours)
        (apart(levels.sockets) ? remote : apart(levels.dies) ? far : near).push_back(matrix[a][b]);
    }
  }
  layout.near_ns = median_if_any(near);
  layout.far_ns = median_if_any(far);
  layout.remote_ns = median_if_any(remote);
}

}  // namespace

Layout infer_layout(LatencyMatrix matrix, std::optional<int> sockets) {
  Layout layout;
  const int cores = take_siblings(matrix, layout);
  const std::vector<Grouping> groupings = Linkage(matrix).groupings(layout.threads);
  const Levels levels = sockets ? levels_with(*sockets, groupings) : name_levels(groupings);
  if (levels.sockets != nullptr) layout.sockets = static_cast<int>(levels.sockets->groups);
  layout.cores = std::max(1, cores / layout.sockets);
  if (levels.dies != nullptr)
    layout.dies =
        std::clamp(static_cast<int>(levels.dies->groups) / layout.sockets, 1, std::min(64, layout.cores));
  take_latencies(matrix, levels, layout);
  if (groupings.size() == 1 && !sockets) {
    layout.doubts.push_back(
        fmt::format("latencies alone cannot tell dies from sockets; the {} groups look like {}. If they are "
                    "not, add --sockets {}",
                    groupings[0].groups, levels.sockets != nullptr ? "sockets" : "dies",
                    levels.sockets != nullptr ? 1 : groupings[0].groups));
  }
  return layout;
}

}  // namespace contend::calibrate
