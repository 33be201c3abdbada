// Makes a new tree from another one, for --patch and --define.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "postgres/sources/patch_file.hpp"
#include "postgres/sources/source.hpp"

namespace contend::postgres {

// A hunk may have moved, but its context must match apart from white space. Throws InputError otherwise.
TreeId apply_patches(const Source& source, const std::vector<PatchFile>& patches, SourceStore& store);

// The file that defines the macro, or nothing. Throws InputError if it has several definitions, or
// parameters. `column` names the tree in the message.
std::optional<std::string> file_defining(const std::string& macro, const TreeId& tree,
                                         const std::string& column, SourceStore& store);

// The same, but nothing unless the two trees have one and the same definition.
std::optional<std::string> file_defining_alike(const std::string& macro, const TreeId& tree,
                                               const TreeId& other, SourceStore& store);

// Edits the definition, because a compiler's -D cannot override one. No other line changes its number.
TreeId redefine(const TreeId& tree, const std::string& file, const std::string& macro,
                const std::string& value, SourceStore& store);

// The names of all macros without parameters, for a hint at a misspelling.
std::vector<std::string> macros_in(const TreeId& tree, const SourceStore& store);

}  // namespace contend::postgres
