// A profile's what-if and advice, as sentences and as tables. Both are empty if it has neither.
#pragma once

#include "profiler/profile.hpp"
#include "view/text_table.hpp"

namespace contend::profiler {

std::vector<std::string> findings_on_gains(const Profile& profile);
std::vector<TextTable> gain_tables(const Profile& profile);

}  // namespace contend::profiler
