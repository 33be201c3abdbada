// Combines the clients' recorders into a profile.
#pragma once

#include <deque>
#include <optional>

#include "profiler/recorder.hpp"

namespace contend::profiler {

// The kernel's account of a native run's window, summed over the clients.
struct HostTimes {
  Duration elapsed;
  Duration on_cpu;
};

// Fills in the time, the calls, the locks, the nested sleeps and the timelines. Returns the client time that
// the shares are of, in nanoseconds.
double summarize(const std::deque<Recorder>& recorders, const std::deque<LockTimes>& times,
                 std::optional<HostTimes> host, Profile& profile);

}  // namespace contend::profiler
