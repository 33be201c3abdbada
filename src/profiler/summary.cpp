#include "profiler/summary.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

namespace contend::profiler {
namespace {

double nanoseconds_in(Duration duration) { return static_cast<double>(duration.count()); }

// The time that taking a sample adds to that sample. With cold caches it is several times the cost of reading
// the clock. Many events follow each other directly, so the shortest gaps between them are just this cost.
Duration cost_of_a_sample(const std::deque<LockTimes>& times) {
  Histogram gaps;
  for (const LockTimes& shared : times) gaps.merge(shared.gaps());
  return gaps.quantile(0.1);
}

void merge_tree(Call& call, const ClientTree& tree, ClientTree::Index index, Duration sample_cost) {
  const ClientTree::Node& node = tree[index];
  for (const State state : kStates) call.self[state] += nanoseconds_in(node.time[state]);
  call.self[State::running] -=
      nanoseconds_in(std::min(node.time[State::running], node.samples * sample_cost));
  call.waits += node.waits;
  call.spin_delays += node.spin_delays;
  for (ClientTree::Index at = node.first_child; at != ClientTree::kRoot; at = tree[at].next_sibling) {
    auto child = std::find_if(call.children.begin(), call.children.end(), [&](const Call& other) {
      return other.is_wait == tree[at].is_wait && other.name == tree[at].name;
    });
    if (child == call.children.end()) child = call.children.insert(child, {tree[at].name, tree[at].is_wait});
    merge_tree(*child, tree, at, sample_cost);
  }
}

void scale_state(Call& call, State state, double factor) {
  call.self[state] *= factor;
  for (Call& child : call.children) scale_state(child, state, factor);
}

// Makes a state's total equal `wanted`. Missing time goes to the root, because its place is unknown.
void settle_state(Call& root, State state, double wanted) {
  const double recorded = root.total()[state];
  if (recorded > wanted) return scale_state(root, state, wanted / recorded);
  root.self[state] += wanted - recorded;
}

// Waits are timed. Running is the rest of the time on a CPU, spread as the samples are, and whatever is left
// of the window was spent in a run queue.
void fit_to_host(Call& root, const HostTimes& host) {
  const Shares recorded = root.total();
  const double on_cpu = nanoseconds_in(std::min(host.on_cpu, host.elapsed));
  const double spinning = std::min(recorded[State::spinning], on_cpu);
  const double blocked = recorded[State::asleep] + recorded[State::io] + recorded[State::client];
  if (recorded[State::running] > 0) scale_state(root, State::running, on_cpu / recorded[State::running]);
  settle_state(root, State::spinning, spinning);
  settle_state(root, State::running, on_cpu - spinning);
  settle_state(root, State::cpu, std::max(0.0, nanoseconds_in(host.elapsed) - on_cpu - blocked));
}

Percentiles percentiles_of(const Histogram& histogram, Duration sample_cost) {
  const auto at = [&](double share) { return std::max(0ns, histogram.quantile(share) - sample_cost); };
  return {histogram.count(), at(0.5), at(0.9), at(0.99), at(1)};
}

std::vector<LockStatistics> rank_locks(const std::deque<Recorder>& recorders,
                                       const std::deque<LockTimes>& times, const Call& calls,
                                       Duration sample_cost) {
  std::map<std::string, LockStatistics> locks;
  for (const Recorder& recorder : recorders) {
    for (const auto& [name, count] : recorder.acquisitions()) {
      if (count > 0) locks[name].acquisitions += count;
    }
  }
  visit_calls(calls, [&](const Call& call, const CallPath& /*path*/) {
    if (!call.is_wait || call.self.lost() == 0) return;
    LockStatistics& lock = locks[call.name];
    lock.waits += call.waits;
    lock.spin_delays += call.spin_delays;
    lock.time += call.self;
  });
  std::vector<LockStatistics> ranked;
  for (auto& [name, lock] : locks) {
    Histogram hold;
    Histogram wait;
    for (const LockTimes& shared : times) {
      for (const LockTimes::Entry& entry : shared.entries()) {
        if (entry.name != name) continue;
        hold.merge(entry.hold);
        wait.merge(entry.wait);
      }
    }
    lock.name = name;
    lock.hold = percentiles_of(hold, sample_cost);
    lock.wait = percentiles_of(wait, 0ns);
    ranked.push_back(lock);
  }
  std::stable_sort(ranked.begin(), ranked.end(), [](const LockStatistics& a, const LockStatistics& b) {
    return std::tuple(a.time.lost(), a.acquisitions) > std::tuple(b.time.lost(), b.acquisitions);
  });
  return ranked;
}

std::vector<SleepWhileHolding> rank_nested_sleeps(const std::deque<Recorder>& recorders, double client_time) {
  std::vector<SleepWhileHolding> ranked;
  for (const Recorder& recorder : recorders) {
    for (const Recorder::NestedSleep& sleep : recorder.nested_sleeps()) {
      auto sum = std::find_if(ranked.begin(), ranked.end(), [&](const SleepWhileHolding& other) {
        return other.awaited == sleep.awaited && other.held == sleep.held && other.state == sleep.state;
      });
      if (sum == ranked.end()) sum = ranked.insert(sum, {sleep.awaited, sleep.held, sleep.state});
      sum->sleeps += sleep.sleeps;
      sum->share += nanoseconds_in(sleep.time) / client_time;
    }
  }
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](const auto& a, const auto& b) { return a.share > b.share; });
  return ranked;
}

}  // namespace

double summarize(const std::deque<Recorder>& recorders, const std::deque<LockTimes>& times,
                 std::optional<HostTimes> host, Profile& profile) {
  Call& root = profile.calls = {"transaction"};
  const Duration sample_cost = cost_of_a_sample(times);
  for (const Recorder& recorder : recorders) {
    merge_tree(root, recorder.tree(), ClientTree::kRoot, sample_cost);
    if (!recorder.slices().empty()) profile.timelines.push_back(recorder.slices());
  }
  if (host) fit_to_host(root, *host);
  const Shares spent = root.total();
  const double client_time = std::max(1.0, std::accumulate(spent.values.begin(), spent.values.end(), 0.0));
  for (const State state : kStates) scale_state(root, state, 1 / client_time);
  sort_calls(root);
  profile.time = root.total();
  profile.locks = rank_locks(recorders, times, root, sample_cost);
  for (const SleepWhileHolding& wait : rank_nested_sleeps(recorders, client_time)) {
    // An inferred hold may be reported just before the wait for it ends. That wait did not begin under the
    // lock.
    if (wait.sleeps == 0 && wait.awaited == wait.held) continue;
    (wait.state == State::spinning ? profile.nested_spins : profile.nested).push_back(wait);
  }
  return client_time;
}

}  // namespace contend::profiler
