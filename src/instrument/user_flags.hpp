// What the user's --cxxflags name: flags, more source files, and code that is already compiled.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace contend::instrument {

using Words = std::vector<std::string>;

Words operator+(Words words, const Words& more);

// Splits by the shell's rules. Throws InputError, which names `what`.
Words split_words(const std::string& what, const std::string& text);

bool is_c_file(const std::filesystem::path& file);

struct UserFlags {
  explicit UserFlags(const std::string& cxxflags);

  // The flags for compiling a file of that language, without the other language's -std.
  Words for_language(bool is_c) const;

  // Throws InputError for a flag that would hide accesses, and that no later flag overrides.
  void require_instrumentable() const;

  Words compiling;
  Words linking;  // the same, with the objects and libraries in their places
  Words sources;  // C and C++ files
  Words objects;  // the files of objects, libraries and assembly code that are named by their paths
  Words library_names;
  Words library_folders;
};

}  // namespace contend::instrument
