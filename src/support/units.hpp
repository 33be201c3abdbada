// Numbers, durations, sizes and lists of counts as users type them. `what` names the option or setting, for
// the InputError that a malformed or out-of-range value gets. Ranges include both ends.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/duration.hpp"

namespace contend {

std::int64_t parse_integer(std::string_view what, std::string_view text, std::int64_t least,
                           std::int64_t most);
double parse_number(std::string_view what, std::string_view text, double least, double most);

// on, off, true, false, yes, no, 1 or 0.
bool parse_switch(std::string_view what, std::string_view text);

// 200ms, 1.5s; ns, us, ms, s, min and h. Only 0 needs no unit.
Duration parse_duration(std::string_view what, std::string_view text, Duration least, Duration most);

// 128MB; B, kB, MB, GB and TB in any letter case, each 1024 of the one before, as in PostgreSQL.
std::uint64_t parse_bytes(std::string_view what, std::string_view text, std::uint64_t least,
                          std::uint64_t most);

// 1,2,4 or 1..8 or 1..512*2 or 10..100+10, or several of these with commas; ascending and without repeats.
std::vector<int> parse_counts(std::string_view what, std::string_view text, int least, int most);

// The shortest exact text that the parsers read back.
std::string format_duration(Duration duration);
std::string format_bytes(std::uint64_t bytes);

}  // namespace contend
