// Decodes text as editors, shells and spreadsheets save it.
#pragma once

#include <string>

namespace contend {

// Returns UTF-8 with LF line ends and no byte-order mark. The input may be UTF-8, UTF-16 or UTF-32, with or
// without a mark. Bytes that are not valid in it are read as Windows-1252.
std::string decode_text(std::string bytes);

}  // namespace contend
