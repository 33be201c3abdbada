// Fitting sentences, commands and tables into lines of a given width, for a mail or a terminal.
#pragma once

#include "view/text_table.hpp"

namespace contend {

inline constexpr std::size_t kMailWidth = 72;

// A column with one of these headings stays in the same table as the column before it.
inline constexpr const char* kRatioHeading = "ratio";
inline constexpr const char* kModelRangeHeading = "model range";

std::size_t display_width(std::string_view text);

// Breaks at spaces, and inside a word that is longer than a line.
std::vector<std::string> wrapped(std::string_view text, std::size_t width);

// Breaks a line of shell_line() so that a POSIX shell still reads the same words.
std::string wrapped_command(std::string_view command, std::size_t width);

// One table or several that are no wider than `width`. Long headings become letters with a legend, long cells
// take several lines, and columns that still do not fit go into a further table that repeats the first.
std::vector<TextTable> narrowed(TextTable table, std::size_t width);

}  // namespace contend
