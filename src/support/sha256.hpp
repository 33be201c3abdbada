// SHA-256 in hexadecimal, as sha256sum prints it.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace contend {

std::string sha256(std::string_view bytes);

// Throws HostError if the file cannot be read.
std::string sha256_of_file(const std::filesystem::path& file);

// A key of 32 digits that depends on every part, on their order, and on where each one ends.
std::string key_of(const std::vector<std::string>& parts);

}  // namespace contend
