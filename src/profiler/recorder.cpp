#include "profiler/recorder.hpp"

#include <bit>
#include <cmath>
#include <utility>

#include "machine/native/native_machine.hpp"

namespace contend::profiler {
namespace {

constexpr double kGapsPerSample = 512;
constexpr std::uint64_t kHoldsPerSample = 512;

// A spinner sleeps after 1000 pauses, so one that seems to have spun for longer than this lost its CPU.
constexpr Duration kLongestSpin = 500us;

constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15U;

// Samples by a hash of the count, because sampling every Nth hold could fall in step with the transactions.
bool is_sampled_hold(std::uint64_t acquisition) {
  return acquisition * kGoldenRatio < ~std::uint64_t{0} / kHoldsPerSample;
}

std::size_t home_slot(const char* name) {
  return reinterpret_cast<std::uintptr_t>(name) * kGoldenRatio >> (64 - std::countr_zero(kMaxLockNames));
}

}  // namespace

State state_during(Wait wait) {
  if (wait == Wait::spinning) return State::spinning;
  if (wait == Wait::asleep) return State::asleep;
  return wait == Wait::io ? State::io : State::client;
}

void Recording::sample_natively(const Machine& machine, const EngineConfig& config) {
  clock = [&machine] { return Instant{machine.now(), native::NativeMachine::waited_after_waking()}; };
  exact = false;
  longest_run = 20us + config.work + (config.reconnect ? 2 * config.costs.connection : 0ns);
}

Recorder::Recorder(const Recording& recording, LockTimes& times, int client, std::size_t most_slices)
    : recording_(recording),
      timing_holds_(recording.exact),
      timing_(recording.exact),
      times_(times),
      random_(0, client),
      most_slices_(most_slices) {
  slices_.reserve(most_slices);
}

void Recorder::discard() {
  tree_ = {};
  for (Acquisitions& slot : acquisitions_) slot.count = 0;
  nested_count_ = 0;
  slices_.clear();
}

// ---- Scopes

void Recorder::scope_entered(const char* /*name*/) {
  reach_event();
  scope_starts_[open_scopes().size()] = is_tracing() ? since_.time : 0ns;
}

void Recorder::scope_left() {
  reach_event();
  if (const Duration start = std::exchange(scope_starts_[open_scopes().size() - 1], 0ns); start != 0ns)
    trace(Slice::Kind::scope, open_scopes().back(), State::running, start, since_.time);
}

// ---- Locks. Natively the usual paths call nothing.

void Recorder::lock_acquired(LockRef lock) {
  const std::size_t home = home_slot(lock.name);
  Acquisitions& slot =
      acquisitions_[home].name == lock.name ? acquisitions_[home] : acquisitions_[(home + 1) % kMaxLockNames];
  if (timing_holds_ || slot.name != lock.name || is_sampled_hold(slot.count) || held_count_ == kMaxHeld)
      [[unlikely]]
    return timed_acquisition(lock);
  slot.count += recording_.window.is_open() ? 1 : 0;
  Held& held = held_[held_count_++];
  held.name = lock.name;
  held.since = kUntimed;
  held.address = lock.address;
}

void Recorder::lock_released(LockRef lock) {
  const Held& last = held_[(held_count_ - 1) % kMaxHeld];
  if (held_count_ == 0 || last.address != lock.address || last.since != kUntimed) [[unlikely]]
    return timed_release(lock);
  --held_count_;
}

[[gnu::noinline]] void Recorder::timed_acquisition(LockRef lock) {
  Acquisitions& slot = acquisitions_of(lock.name);
  const bool timed = recording_.window.is_open() && (is_sampled_hold(slot.count++) || timing_holds_);
  if (held_count_ < kMaxHeld)
    held_[held_count_++] = {lock.name, timed ? recording_.clock().time : kUntimed, lock.address};
}

// Searches from the latest hold, because a lock's wait queue may have its own lock at the same address.
[[gnu::noinline]] void Recorder::timed_release(LockRef lock) {
  std::uint32_t at = held_count_;
  while (at > 0 && held_[at - 1].address != lock.address) --at;
  if (at-- == 0) return;
  if (const Held& held = held_[at]; held.since != kUntimed) {
    const Duration now = recording_.clock().time;
    times_.add(held.name, &LockTimes::Entry::hold, now - held.since);
    trace(Slice::Kind::hold, held.name, State::running, held.since, now);
  }
  for (--held_count_; at < held_count_; ++at) held_[at] = held_[at + 1];
}

Recorder::Acquisitions& Recorder::acquisitions_of(const char* name) {
  for (std::size_t probe = 0; probe < kMaxLockNames; ++probe) {
    Acquisitions& slot = acquisitions_[(home_slot(name) + probe) % kMaxLockNames];
    if (slot.name == nullptr) slot.name = name;
    if (slot.name == name) return slot;
  }
  return unlisted_;
}

// ---- Waits

void Recorder::wait_began(Wait wait, LockRef lock) {
  end_gap();
  const bool backs_off = wait_count_ > 0 && wait == Wait::asleep;
  const OpenWait& open = waits_[wait_count_++ % kMaxWaits] = {lock.name, state_during(wait), since_.time};
  if (recording_.window.is_open()) {
    ClientTree::Node& node = current_node();
    ++(backs_off ? node.spin_delays : node.waits);
    charge_held_locks(open, 0ns, 1);
  }
  plan_next_gap();
}

void Recorder::wait_ended() {
  end_gap();
  const OpenWait& wait = waits_[--wait_count_ % kMaxWaits];
  const bool is_for_lock = wait.state == State::spinning || (wait.state == State::asleep && wait_count_ == 0);
  if (is_for_lock && recording_.window.overlap(wait.since, since_.time) > 0ns)
    times_.add(wait.name, &LockTimes::Entry::wait, since_.time - wait.since);
  trace(Slice::Kind::wait, wait.name, wait.state, wait.since, since_.time);
  plan_next_gap();
}

// Two held locks of one name count once.
void Recorder::charge_held_locks(const OpenWait& wait, Duration time, std::uint32_t sleeps) {
  if (wait.state == State::client) return;
  for (std::uint32_t i = 0; i < held_count_; ++i) {
    const char* held = held_[i].name;
    if (std::any_of(&held_[0], &held_[i], [&](const Held& other) { return other.name == held; })) continue;
    NestedSleep* const end = nested_.data() + nested_count_;
    NestedSleep* entry = std::find_if(nested_.data(), end, [&](const NestedSleep& other) {
      return other.awaited == wait.name && other.held == held && other.state == wait.state;
    });
    if (entry == end) {
      if (nested_count_ == nested_.size()) continue;
      nested_[nested_count_++] = {wait.name, held, wait.state, 0, 0ns};
    }
    entry->sleeps += sleeps;
    entry->time += time;
  }
}

// ---- Gaps

// Either a timed gap ends here, or a sampled one begins.
void Recorder::reach_event() {
  const bool begins_sample = !timing_;
  end_gap();
  if (!begins_sample) return plan_next_gap();
  timing_ = true;
}

void Recorder::end_gap() {
  const Instant now = recording_.clock();
  if (timing_) charge(now);
  since_ = now;
}

// The number of gaps to skip is geometric, so each has the same chance however often it is drawn anew.
void Recorder::plan_next_gap() {
  std::uint32_t skipped = 0;
  timing_holds_ = recording_.exact || is_tracing();
  if (!timing_holds_ && wait_count_ == 0) {
    const double uniform = static_cast<double>((random_.next() >> 11) + 1) * 0x1p-53;
    skipped = static_cast<std::uint32_t>(-std::log(uniform) * kGapsPerSample);
  }
  timing_ = skipped == 0;
  skip_scope_events(std::max(skipped, 1U) - 1);
}

void Recorder::charge(const Instant& now) {
  const Duration ready = ready_at(since_, now);
  const Duration busy = recording_.window.overlap(since_.time, ready);
  const Duration queued = recording_.window.overlap(ready, now.time);
  if (busy + queued == 0ns) return;
  const OpenWait* wait = wait_count_ > 0 ? &waits_[(wait_count_ - 1) % kMaxWaits] : nullptr;
  const State state = wait != nullptr ? wait->state : State::running;
  ClientTree::Node& node = current_node();
  if (recording_.exact) {
    node.time[state] += busy;
  } else {
    charge_unless_preempted(node, state, busy);
  }
  node.time[State::cpu] += queued;
  if (wait != nullptr) charge_held_locks(*wait, busy, 0);
  if (queued > 0ns) trace(Slice::Kind::wait, nullptr, State::cpu, ready, now.time);
}

// The native clock goes on while a client is preempted, and the kernel's own account is too slow to ask.
void Recorder::charge_unless_preempted(ClientTree::Node& node, State state, Duration time) {
  if (state == State::spinning) {
    if (time <= kLongestSpin) last_spin_ = time;
    time = last_spin_;
  } else if (state == State::running) {
    if (time > recording_.longest_run) return;
    ++node.samples;
    times_.add_gap(time);
  }
  node.time[state] += time;
}

ClientTree::Node& Recorder::current_node() {
  ClientTree::Index at = ClientTree::kRoot;
  for (const char* scope : open_scopes()) at = tree_.child(at, scope, false);
  if (wait_count_ > 0) at = tree_.child(at, waits_[(wait_count_ - 1) % kMaxWaits].name, true);
  return tree_[at];
}

void Recorder::trace(Slice::Kind kind, const char* name, State state, Duration from, Duration to) {
  if (slices_.size() == most_slices_) return;
  const Window& window = recording_.window;
  const Duration length = window.overlap(from, to);
  if (length == 0ns) return;
  const char* holding = kind == Slice::Kind::wait && held_count_ > 0 ? held_[held_count_ - 1].name : nullptr;
  slices_.push_back({std::max(0ns, from - window.start()), length, name, holding, kind, state});
}

}  // namespace contend::profiler
