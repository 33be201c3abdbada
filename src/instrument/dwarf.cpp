#include "instrument/dwarf.hpp"

#include <cstdlib>

namespace contend::instrument {

Dwarf_Word number_in(Dwarf_Die die, unsigned attribute) {
  Dwarf_Attribute found;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr_integrate(&die, attribute, &found), &number);
  return number;
}

std::string name_of(Dwarf_Die die) { return dwarf_diename(&die) != nullptr ? dwarf_diename(&die) : ""; }

std::optional<Dwarf_Die> type_of(Dwarf_Die die) {
  Dwarf_Attribute attribute;
  Dwarf_Die type;
  if (dwarf_formref_die(dwarf_attr_integrate(&die, DW_AT_type, &attribute), &type) == nullptr)
    return std::nullopt;
  dwarf_peel_type(&type, &type);
  return type;
}

Dwarf_Word size_of(std::optional<Dwarf_Die> type) {
  Dwarf_Word size = 0;
  return type && dwarf_aggregate_size(&*type, &size) == 0 ? size : 0;
}

std::vector<Dwarf_Die> children_of(Dwarf_Die parent) {
  std::vector<Dwarf_Die> children;
  Dwarf_Die child;
  for (int ended = dwarf_child(&parent, &child); ended == 0; ended = dwarf_siblingof(&child, &child))
    children.push_back(child);
  return children;
}

std::optional<Dwarf_Addr> address_of_variable(Dwarf_Die die) {
  Dwarf_Attribute location;
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  if (dwarf_tag(&die) != DW_TAG_variable || dwarf_attr(&die, DW_AT_location, &location) == nullptr ||
      dwarf_getlocation(&location, &steps, &count) != 0 || count != 1 || steps->atom != DW_OP_addr)
    return std::nullopt;
  return steps->number;
}

std::vector<SourceFrame> frames_at(Dwarf* dwarf, Dwarf_Addr address) {
  Dwarf_Die unit;
  Dwarf_Line* row =
      dwarf_addrdie(dwarf, address, &unit) != nullptr ? dwarf_getsrc_die(&unit, address) : nullptr;
  if (row == nullptr) return {};
  std::vector<SourceFrame> frames{{.path = dwarf_linesrc(row, nullptr, nullptr)}};
  dwarf_lineno(row, &frames.back().line);

  Dwarf_Die* innermost = nullptr;
  Dwarf_Die* scopes = nullptr;
  const int count =
      dwarf_getscopes(&unit, address, &innermost) > 0 ? dwarf_getscopes_die(innermost, &scopes) : 0;
  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(&unit, &files, nullptr);
  for (int i = 0; i < count; ++i) {
    const int tag = dwarf_tag(&scopes[i]);
    if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_subprogram) continue;
    frames.back().function = name_of(scopes[i]);
    const char* caller = dwarf_filesrc(files, number_in(scopes[i], DW_AT_call_file), nullptr, nullptr);
    if (tag == DW_TAG_subprogram || caller == nullptr) break;
    frames.push_back({.path = caller, .line = static_cast<int>(number_in(scopes[i], DW_AT_call_line))});
  }
  std::free(innermost);
  std::free(scopes);
  return frames;
}

}  // namespace contend::instrument
