// Profiles as text and as files.
#pragma once

#include <string>

#include "commands/profile/profiling.hpp"
#include "view/text_table.hpp"

namespace contend::profiler {

// The findings and then the tables. CSV holds one table, so it has the locks of all runs.
std::string render_profiles(const Profiles& profiles, Format format);

// The contend-profile document.
std::string profile_document(const Profiles& profiles);

// A line for each stack, with its microseconds of client time, as flame graph tools read them.
std::string folded_stacks(const Profiles& profiles);

// The timelines in the Trace Event format, which Perfetto opens.
std::string trace_events(const Profiles& profiles);

// "two-lock, 191 clients"
std::string title_of(const Profile& profile);

// "simulated xeon-8354h-2s" or "native"
std::string machine_of(const Profiles& profiles);

}  // namespace contend::profiler
