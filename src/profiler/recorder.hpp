// Records what one client does. It allocates nothing once it is built.
//
// The gap between two events belongs to the scopes and the wait that were open then. On a simulated machine
// every such gap is timed. Natively that would cost more than the locks do, so only waits are always timed;
// of the other gaps, and of the holds, a random few are.
#pragma once

#include <algorithm>
#include <functional>
#include <span>

#include "engine/common/config.hpp"
#include "machine/control.hpp"
#include "profiler/client_tree.hpp"
#include "profiler/lock_times.hpp"
#include "support/random.hpp"

namespace contend::profiler {

// The measured window. It is opened and closed from outside the tasks.
class alignas(2 * kLineSize) Window {
 public:
  Window() {
    start_.set(Duration::max());
    end_.set(Duration::max());
  }

  void open(Duration now) {
    start_.set(now);
    is_open_.set(true);
  }

  void close(Duration now) {
    end_.set(now);
    is_open_.set(false);
  }

  bool is_open() const { return is_open_.get(); }
  Duration start() const { return start_.get(); }
  Duration length() const { return end_.get() - start_.get(); }

  Duration overlap(Duration from, Duration to) const {
    return std::max(0ns, std::min(to, end_.get()) - std::max(from, start_.get()));
  }

 private:
  Gauge<bool> is_open_;
  Gauge<Duration> start_;
  Gauge<Duration> end_;
};

struct Instant {
  Duration time;
  Duration waited_for_cpu;  // by the running task, so far
};

// A sleeper queues for a CPU after it is woken, so the time in a run queue is taken to end a gap. This is
// when that time began.
inline Duration ready_at(const Instant& from, const Instant& to) {
  return std::max(from.time, to.time - std::max(0ns, to.waited_for_cpu - from.waited_for_cpu));
}

State state_during(Wait wait);

// What the recorders of one run share.
struct Recording {
  Window window;
  std::function<Instant()> clock;
  bool exact = true;

  // When sampling, a gap longer than this is assumed to include a preemption and is dropped.
  Duration longest_run{};

  void sample_natively(const Machine& machine, const EngineConfig& config);
};

class alignas(2 * kLineSize) Recorder final : public Observer {
 public:
  struct Acquisitions {
    const char* name = nullptr;
    std::uint64_t count = 0;
  };

  struct NestedSleep {
    const char* awaited;
    const char* held;
    State state;
    std::uint32_t sleeps;
    Duration time;
  };

  Recorder(const Recording& recording, LockTimes& times, int client, std::size_t most_slices);

  void scope_entered(const char* name) override;
  void scope_left() override;
  void lock_acquired(LockRef lock) override;
  void lock_released(LockRef lock) override;
  void wait_began(Wait wait, LockRef lock) override;
  void wait_ended() override;

  // Forgets what it has recorded, but not what the client holds or waits for.
  void discard();

  // Call these only after the run. Unless the recording is exact, the tree's running times are only in
  // proportion to each other.
  const ClientTree& tree() const { return tree_; }
  std::span<const Acquisitions> acquisitions() const { return acquisitions_; }
  std::span<const NestedSleep> nested_sleeps() const { return {nested_.data(), nested_count_}; }
  const std::vector<Slice>& slices() const { return slices_; }

 private:
  static constexpr std::size_t kMaxHeld = 16;
  static constexpr std::size_t kMaxWaits = 4;
  static constexpr Duration kUntimed = Duration::min();

  struct Held {
    const char* name;
    Duration since;
    const void* address;
  };

  struct OpenWait {
    const char* name;
    State state;
    Duration since;
  };

  void timed_acquisition(LockRef lock);
  void timed_release(LockRef lock);

  // Call one of these before the scopes or the waits change.
  void reach_event();
  void end_gap();
  void plan_next_gap();

  void charge(const Instant& now);
  void charge_unless_preempted(ClientTree::Node& node, State state, Duration time);
  void charge_held_locks(const OpenWait& wait, Duration time, std::uint32_t sleeps);
  ClientTree::Node& current_node();
  Acquisitions& acquisitions_of(const char* name);
  bool is_tracing() const { return slices_.size() < most_slices_ && recording_.window.is_open(); }
  void trace(Slice::Kind kind, const char* name, State state, Duration from, Duration to);

  const Recording& recording_;
  std::uint32_t held_count_ = 0;
  std::uint32_t wait_count_ = 0;
  bool timing_holds_;  // whether every hold is timed, and not only a sample
  bool timing_;        // whether the gap that began at `since_` is timed
  Instant since_{};
  std::array<Held, kMaxHeld> held_{};
  std::array<Acquisitions, kMaxLockNames> acquisitions_{};

  std::array<OpenWait, kMaxWaits> waits_{};
  std::array<Duration, kMaxScopes + 1> scope_starts_{};  // while tracing
  std::array<NestedSleep, 32> nested_{};
  std::size_t nested_count_ = 0;
  Duration last_spin_{};
  Acquisitions unlisted_;
  ClientTree tree_;
  LockTimes& times_;
  Random random_;
  std::size_t most_slices_;
  std::vector<Slice> slices_;
};

}  // namespace contend::profiler
