// What is known of one profiled run. Every share is of all the clients' time in the measured window.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "result/result.hpp"
#include "support/duration.hpp"

namespace contend::profiler {

// A client is in exactly one of these at a time.
enum class State : std::uint8_t { running, spinning, asleep, cpu, io, client };
inline constexpr std::array kStates{State::running, State::spinning, State::asleep,
                                    State::cpu,     State::io,       State::client};

template <class T>
struct ByState {
  std::array<T, kStates.size()> values;

  T& operator[](State state) { return values[static_cast<std::size_t>(state)]; }
  T operator[](State state) const { return values[static_cast<std::size_t>(state)]; }

  // The time lost to locks.
  T lost() const { return (*this)[State::spinning] + (*this)[State::asleep]; }

  // The time that the engine is responsible for. It excludes waiting for a CPU and waiting for the client.
  T in_engine() const { return (*this)[State::running] + lost() + (*this)[State::io]; }

  ByState& operator+=(const ByState& other) {
    for (const State state : kStates) (*this)[state] += other[state];
    return *this;
  }
};
using Shares = ByState<double>;

// A state's JSON key, such as "waiting_for_cpu", and its name in tables, such as "waiting for a CPU".
const char* key_of(State state);
const char* words_for(State state);
inline constexpr const char* kStalledWords = "stalled on memory";

// A named scope of the engine or a function of a real stack, or, as a leaf, a lock or other event that was
// waited for there.
struct Call {
  std::string name;
  bool is_wait = false;
  Shares self{};
  std::uint64_t waits = 0;
  std::uint64_t spin_delays = 0;
  double stalled = 0;  // the part of its own running that waits for shared memory; only with real stacks
  std::vector<Call> children{};

  Shares total() const;
};

// The names from below the root down to and including a call.
using CallPath = std::vector<std::string>;
void visit_calls(const Call& root, const std::function<void(const Call&, const CallPath&)>& visit);

struct Percentiles {
  std::uint64_t samples = 0;
  Duration p50{}, p90{}, p99{}, longest{};
};

// Orders the callees at each level by their time.
void sort_calls(Call& call);

struct Part {
  std::string name;
  double part = 0;  // of a whole that its owner states
};

// The few largest of these amounts, each as a part of their sum.
std::vector<Part> largest_parts(const std::map<std::string, double>& amounts);

// Who had a lock during a part of the time that clients waited for it.
struct Holder {
  std::string function;  // that took it; empty if the lock was free
  bool is_shared = false;
  std::string activity;  // "running", "waiting for a CPU", or what the holder itself waited for
  double part = 0;
};

// All locks of one name.
struct LockStatistics {
  std::string name;
  std::uint64_t acquisitions = 0;
  std::uint64_t waits = 0;
  std::uint64_t spin_delays = 0;
  Shares time{};
  Percentiles hold{};
  Percentiles wait{};

  // These come only with real stacks, the largest part of the time lost first.
  std::vector<Part> callers{};
  std::vector<Holder> holders{};
};

struct StatementWait {
  std::string event;
  std::string object;  // a table, an index or a lock's key; may be empty
  std::string statement;
  std::uint64_t waits = 0;
  double share = 0;
};

struct SleepWhileHolding {
  std::string awaited;
  std::string held;
  State state;  // spinning, asleep or io
  std::uint64_t sleeps = 0;
  double share = 0;
};

// One cache line, or the sum of an array's cache lines that are not hot on their own.
struct HotLine {
  std::string name;
  std::vector<std::string> fields;  // the most stalled on first
  std::uint64_t lines = 0;
  std::uint64_t transfers = 0;
  std::uint64_t across_sockets = 0;
  std::uint64_t false_transfers = 0;
  double stalled_share = 0;
  std::vector<Part> sources{};  // the lines of source, by their part of the stalls; only with real stacks

  double false_part() const { return static_cast<double>(false_transfers) / static_cast<double>(transfers); }
  bool is_falsely_shared() const { return false_part() >= 0.25; }
};

struct Slice {
  enum class Kind : std::uint8_t { scope, hold, wait };

  Duration start;
  Duration length;
  const char* name;
  const char* holding;  // during a wait: the lock that was taken last, or null
  Kind kind;
  State state;
};

// The throughput after a change, as a multiple of that before it.
struct Gain {
  double ratio = 1;
  std::optional<Interval> interval;     // 95%, over the repeats
  std::optional<Interval> model_range;  // where it would lie on the real machine
  bool is_significant = false;          // neither of the two includes 1
};

// The gain if all locks of this name were held half as long.
struct WhatIf {
  std::string lock;
  Gain gain;
};

struct Remedy {
  std::string change;       // "pg18", "clock=atomic" or "lock_partitions=128"
  std::string kind;         // "release", "variant" or "setting"
  std::string released_in;  // the first release of PostgreSQL that has it; empty if none does
  std::string caveat;
  Gain gain{};
};

struct Advice {
  std::string lock;  // empty if no lock stands out
  std::vector<std::string> tried{};
  std::vector<Remedy> remedies{};  // those that help, the best first
};

struct Profile {
  std::string variant;
  std::string baseline;  // the variant to compare with; empty for a baseline
  int clients = 0;
  std::optional<double> tps;
  std::string failure;  // why there is no throughput; the members below are then not reported
  std::uint64_t transactions = 0;
  Duration window{};
  std::string unsteady_because;  // empty unless a simulated run did not settle

  Shares time{};
  Call calls{};
  std::vector<LockStatistics> locks;            // the most time lost first
  std::vector<SleepWhileHolding> nested;        // the longest first
  std::vector<SleepWhileHolding> nested_spins;  // the longest first
  std::vector<HotLine> lines;                   // the most stalled on first; simulated only
  std::vector<std::vector<Slice>> timelines;    // of the first clients, counted from the window's start

  // The profile of a real server.
  bool has_real_stacks = false;
  std::vector<StatementWait> statements;  // the longest first

  std::optional<std::vector<WhatIf>> what_if;  // the best first
  std::optional<Advice> advice;

  // Converts a share of client time to microseconds per transaction.
  double microseconds_each(double share) const { return share * clients / tps.value() * 1e6; }
};

// Null if `profile` has no baseline at its client count, or either has failed.
const Profile* baseline_of(const Profile& profile, const std::vector<Profile>& all);

}  // namespace contend::profiler
