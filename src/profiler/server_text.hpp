// The tables and the sentences that only the profile of a real server has.
#pragma once

#include "profiler/profile.hpp"
#include "view/text_table.hpp"

namespace contend::profiler {

inline constexpr const char* kRunningEvent = "CPU: running";

struct WaitEvent {
  std::string name;  // PostgreSQL's own, or a part of the time without one, such as "CPU: spinning"
  double share = 0;
  double waiting_for_cpu = 0;  // the part of that share after the wait has ended
};

// The largest first. The shares add up to 1.
std::vector<WaitEvent> wait_events_of(const Profile& profile);

// Each is a sentence with a blank before it, or is empty.
std::string finding_on_holders(const LockStatistics& lock);
std::string finding_on_statements(const Profile& profile, const std::string& event);

// A table has no rows if it has nothing to show.
TextTable wait_event_table(const Profile& run);
TextTable statement_table(const Profile& run);
TextTable holder_table(const Profile& run);
TextTable function_table(const Profile& run);
TextTable source_table(const Profile& run);
TextTable line_change_table(const Profile& before, const Profile& after);

}  // namespace contend::profiler
