// Parses numbers, durations, sizes and lists of counts as users type them. `what` names the option or
// setting, for the InputError that a malformed or out-of-range value gets. Ranges include both ends.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/duration.hpp"

namespace contend {

std::int64_t parse_integer(std::string_view what, std::string_view text, std::int64_t min, std::int64_t max);
double parse_number(std::string_view what, std::string_view text, double min, double max);

// Accepts on, off, true, false, yes, no, 1 or 0.
bool parse_switch(std::string_view what, std::string_view text);

// Accepts 200ms or 1.5s. The units are ns, us, ms, s, min and h. Only 0 needs no unit.
Duration parse_duration(std::string_view what, std::string_view text, Duration min, Duration max);

// Accepts 128MB. The units are B, kB, MB, GB and TB in any letter case, in steps of 1024 as in PostgreSQL.
std::uint64_t parse_bytes(std::string_view what, std::string_view text, std::uint64_t min, std::uint64_t max);

// Accepts a list of counts and ranges such as 1..8, 1..512*2 and 10..100+10. Sorts it and drops duplicates.
std::vector<int> parse_counts(std::string_view what, std::string_view text, int min, int max);

// These return the shortest exact text that the parsers read back.
std::string format_duration(Duration duration);
std::string format_bytes(std::uint64_t bytes);

}  // namespace contend
