// Small steps through debug information, on top of libdw.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <optional>
#include <string>
#include <vector>

namespace contend::instrument {

// 0 or empty if the entry lacks it.
Dwarf_Word number_in(Dwarf_Die die, unsigned attribute);
std::string name_of(Dwarf_Die die);

// Without typedefs and qualifiers.
std::optional<Dwarf_Die> type_of(Dwarf_Die die);

Dwarf_Word size_of(std::optional<Dwarf_Die> type);
std::vector<Dwarf_Die> children_of(Dwarf_Die parent);

// Empty unless the entry is a variable with a fixed place in its file.
std::optional<Dwarf_Addr> address_of_variable(Dwarf_Die die);

struct SourceFrame {
  std::string function;
  std::string path;
  int line = 0;

  std::string file() const { return path.substr(path.rfind('/') + 1); }
  std::string file_and_line() const { return file() + ':' + std::to_string(line); }
};

// The innermost first, and then the functions that it was inlined into. Empty without debug information.
// `function` holds the address. It is needed in C++, where it may lie deep in namespaces and classes.
std::vector<SourceFrame> frames_at(Dwarf* dwarf, Dwarf_Addr address, std::optional<Dwarf_Die> function = {});

}  // namespace contend::instrument
