#include "instrument/dwarf.hpp"

namespace contend::instrument {
namespace {

// Adds the functions and inlined calls in `scope` that lead to the address, from the outermost on.
void add_calls(Dwarf_Die scope, Dwarf_Addr address, std::vector<Dwarf_Die>& calls) {
  for (Dwarf_Die child : children_of(scope)) {
    const int tag = dwarf_tag(&child);
    const bool is_call = tag == DW_TAG_inlined_subroutine || tag == DW_TAG_subprogram;
    if (is_call ? dwarf_haspc(&child, address) <= 0 : tag != DW_TAG_lexical_block) continue;
    if (is_call) calls.push_back(child);
    add_calls(child, address, calls);
    if (is_call) return;
  }
}

}  // namespace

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

std::vector<SourceFrame> frames_at(Dwarf* dwarf, Dwarf_Addr address, std::optional<Dwarf_Die> function) {
  Dwarf_Die unit;
  Dwarf_Line* row =
      dwarf_addrdie(dwarf, address, &unit) != nullptr ? dwarf_getsrc_die(&unit, address) : nullptr;
  if (row == nullptr) return {};
  std::vector<SourceFrame> frames{{.path = dwarf_linesrc(row, nullptr, nullptr)}};
  dwarf_lineno(row, &frames.back().line);

  std::vector<Dwarf_Die> calls;
  if (function) calls.push_back(*function);
  add_calls(function.value_or(unit), address, calls);
  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(&unit, &files, nullptr);
  for (; !calls.empty(); calls.pop_back()) {
    Dwarf_Die& call = calls.back();
    frames.back().function = name_of(call);
    const char* caller = dwarf_filesrc(files, number_in(call, DW_AT_call_file), nullptr, nullptr);
    if (dwarf_tag(&call) == DW_TAG_subprogram || caller == nullptr) break;
    frames.push_back({.path = caller, .line = static_cast<int>(number_in(call, DW_AT_call_line))});
  }
  return frames;
}

}  // namespace contend::instrument
