// Reads what --patch names: a diff, a folder with a series of them, or a saved mail or mailbox.
#pragma once

#include <string>
#include <vector>

#include "postgres/workspace.hpp"

namespace contend::postgres {

struct PatchFile {
  std::string name;                // without its folder
  std::string sha256;              // of the file as it is on disk
  std::vector<std::string> diffs;  // one for each mail that has any, decoded and with LF line ends
};

// Returns the files that hold a diff, in the order in which they apply. Throws InputError if there is none.
std::vector<PatchFile> read_patch_files(const std::string& path, const Workspace& workspace);

// Whether it is in the format of `diff -c`, which git cannot read.
bool is_context_diff(const std::string& diff);

// How many folders come before the top of the source in the diff's paths, for `patch -p`.
int folders_to_strip(const std::string& diff);

}  // namespace contend::postgres
