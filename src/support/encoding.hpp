// Text in whatever encoding an editor, a shell or a spreadsheet saved it.
#pragma once

#include <string>

namespace contend {

// UTF-8 with LF line ends and no byte-order mark, from UTF-8, UTF-16 or UTF-32 (with or without a mark) or
// Windows-1252.
std::string decode_text(std::string bytes);

}  // namespace contend
