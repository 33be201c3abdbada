// What a pasted table's headings say its columns hold.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "commands/import/table_cells.hpp"

namespace contend {

enum class HeadingKind {
  name,        // says nothing, as a variant's or a build's name does
  throughput,  // tps and the like
  latency,
  parameter,  // scale, threads: may tell apart rows with one client count
  other,      // a ratio, an error, a count, a remark
};

HeadingKind kind_of_heading(std::string_view heading);

// What turns the figures under a heading into transactions per second: 1000 for "ktps".
double scale_of_heading(std::string_view heading);

// The position of the client count: the heading `wanted` if one is given, or else the likeliest.
std::optional<std::size_t> find_client_heading(const Cells& headings, const std::string& wanted);

// For a heading such as "one-lock / two-lock", whose two sides are among `earlier`: those two.
std::optional<std::pair<std::string, std::string>> sides_of_ratio(const std::string& heading,
                                                                  const std::vector<std::string>& earlier);

}  // namespace contend
