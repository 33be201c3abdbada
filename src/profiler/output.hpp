// Profiles as text and as files.
#pragma once

#include <string>

#include "profiler/profiling.hpp"
#include "view/report.hpp"

namespace contend::profiler {

// The findings, and then the tables. CSV can hold only one table, which has the locks of all runs.
std::string render_profiles(const Profiles& profiles, Format format);

// The tables behind the findings. `format` decides how callers are indented.
std::vector<TextTable> profile_tables(const Profiles& profiles, Format format);

// The contend-profile document.
std::string profile_document(const Profiles& profiles);

// Reads such a document. Throws InputError or Json::exception if it is malformed.
Profiles read_profiles(Json document, const std::string& file);

// What a report shows of them.
ReportSection profile_section(const Profiles& saved, const std::string& file);

// A line for each stack, with its microseconds of client time, as flame graph tools read them.
std::string folded_stacks(const Profiles& profiles);

// The timelines in the Trace Event format, which Perfetto opens.
std::string trace_events(const Profiles& profiles);

// The sentence that follows the tables.
std::string meaning_of_shares(const Profiles& profiles);

// "two-lock, 191 clients"
std::string title_of(const Profile& profile);

// "simulated xeon-8354h-2s" or "native"
std::string machine_of(const Profiles& profiles);

}  // namespace contend::profiler
