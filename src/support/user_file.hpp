// Reads files as people save them, and writes files so that nothing is lost.
#pragma once

#include <string>
#include <string_view>

#include "support/json.hpp"

namespace contend {

constexpr std::size_t kMaxUserFileBytes = std::size_t{256} << 20;
constexpr std::size_t kMaxJsonDepth = 64;
constexpr std::size_t kMaxJsonKeys = 2000;  // of one object
constexpr std::size_t kMaxJsonValues = 20000000;

// Returns the file's name for a message: its path, or "standard input".
std::string source_name(const std::string& path);

// Reads the file, or standard input for "-", as UTF-8 with LF line ends, whatever its encoding, byte-order
// mark and line ends were. Throws InputError for a file that is missing, unreadable, binary or too large.
std::string read_user_text(const std::string& path);

// Parses a user's JSON. Throws InputError, naming `source`, if the text is malformed or truncated, repeats a
// key, or exceeds one of the limits above.
Json parse_user_json(std::string_view text, std::string_view source);

// Throws InputError unless `path` can be written. An existing file needs `overwrite`.
void require_writable(const std::string& path, bool overwrite);

// Replaces the file in one step: a crash or a full disk leaves the old contents. Throws HostError.
void write_atomically(const std::string& path, std::string_view contents);

}  // namespace contend
