// Reads and writes contend's own files. For those of users, see user_file.hpp.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace contend {

// The file's bytes, or nothing if it cannot be read.
std::string read_bytes(const std::filesystem::path& file);

// Throws HostError. It does not wait for the disk.
void write_bytes(const std::filesystem::path& file, std::string_view bytes);

// The total size of the regular files in a folder and its subfolders.
std::uintmax_t folder_bytes(const std::filesystem::path& folder);

// A line that changes whenever the file is written or replaced.
std::string file_stamp(const std::filesystem::path& file);

// A shell leaves the tilde of NAME=~/DIR alone unless NAME looks like a variable.
std::filesystem::path expand_home(const std::string& path);

}  // namespace contend
