// What stands before and after the tables in the mail format, for a reader who has never used contend.
#pragma once

#include "result/result.hpp"
#include "view/text_table.hpp"

namespace contend {

// A paragraph on what ran, on which machine, and under which version of contend. `reader` is this contend,
// which is named if the result records none. For other formats it returns an empty string.
std::string mail_opening(const Result& result, const ContendBuild& reader, Format format);

// The closing lines, which give the command that repeats the result. For other formats it is empty.
std::string closing_command(const std::string& command, Format format);

// Such as "contend 0.2.0 (commit 4fe7c43)".
std::string describe_build(const ContendBuild& build);

}  // namespace contend
