#include "postgres/inspection/symbols.hpp"

#include <fcntl.h>
#include <gelf.h>

#include <algorithm>

namespace contend::postgres {
namespace {

bool is_only_declared(Dwarf_Die type) { return dwarf_hasattr(&type, DW_AT_declaration) != 0; }

}  // namespace

Symbols::Module::Module(const std::string& path)
    : file(open(path.c_str(), O_RDONLY | O_CLOEXEC)),
      dwarf(dwarf_begin(file.number(), DWARF_C_READ), dwarf_end) {}

Symbols::Symbols(const Inspector& postmaster) : inherited_(load(postmaster)) {
  for (const Loaded& loaded : inherited_) {
    if (loaded.module->dwarf) index(loaded);
  }
}

std::vector<Symbols::Loaded> Symbols::load(const Inspector& process) {
  std::vector<Loaded> all;
  for (const auto& [base, end, path] : process.modules())
    all.push_back({base, end, &modules_.try_emplace(path, path).first->second});
  return all;
}

void Symbols::index(const Loaded& loaded) {
  Dwarf_Die unit;
  for (Dwarf_CU* at = nullptr;
       dwarf_get_units(loaded.module->dwarf.get(), at, &at, nullptr, nullptr, &unit, nullptr) == 0;) {
    for (Dwarf_Die entry : instrument::children_of(unit)) {
      const int tag = dwarf_tag(&entry);
      if (tag != DW_TAG_variable && tag != DW_TAG_structure_type && tag != DW_TAG_typedef) continue;
      const char* name = dwarf_diename(&entry);
      if (name == nullptr || (tag != DW_TAG_variable && types_.contains(name))) continue;
      if (const auto address = instrument::address_of_variable(entry))
        globals_.emplace(name, Global{loaded.base + *address, entry});
      std::optional<Dwarf_Die> type = tag == DW_TAG_typedef ? instrument::type_of(entry) : entry;
      if (type && dwarf_tag(&*type) == DW_TAG_structure_type && !is_only_declared(*type))
        types_.emplace(name, *type);
    }
  }
}

// A library that a backend loads for itself may lie elsewhere in each.
const std::vector<SourceFrame>& Symbols::frames_at(std::uint64_t return_address, const Inspector& process) {
  static const std::vector<SourceFrame> kNone;
  const auto find_in = [&](const std::vector<Loaded>& all) {
    const auto found = std::ranges::find_if(
        all, [&](const Loaded& one) { return return_address > one.base && return_address <= one.end; });
    return found != all.end() ? &*found : nullptr;
  };
  const Loaded* loaded = find_in(inherited_);
  if (loaded == nullptr) loaded = find_in(loaded_by_[process.pid()]);
  if (loaded == nullptr) loaded = find_in(loaded_by_[process.pid()] = load(process));
  if (loaded == nullptr || !loaded->module->dwarf) return kNone;
  const auto [known, is_new] = loaded->module->frames.try_emplace(return_address - 1 - loaded->base);
  if (is_new) known->second = instrument::frames_at(loaded->module->dwarf.get(), known->first);
  return known->second;
}

std::vector<SourceFrame> Symbols::frames_of(std::span<const std::uint64_t> stack, const Inspector& process) {
  std::vector<SourceFrame> frames;
  for (const std::uint64_t address : stack) {
    for (const SourceFrame& frame : frames_at(address, process)) {
      if (!frame.function.empty()) frames.push_back(frame);
    }
  }
  return frames;
}

std::optional<Dwarf_Die> Symbols::type_named(std::string_view name) const {
  const auto found = types_.find(name);
  return found != types_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<Dwarf_Die> Symbols::type_of(Dwarf_Die entry) const {
  const std::optional<Dwarf_Die> type = instrument::type_of(entry);
  return type && is_only_declared(*type) ? type_named(instrument::name_of(*type)) : type;
}

std::uint64_t Symbols::address_of_function(std::string_view name) const {
  Elf* const file = inherited_.empty() ? nullptr : dwarf_getelf(inherited_.front().module->dwarf.get());
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(file, section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_SYMTAB) continue;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(elf_getdata(section, nullptr), i, &symbol) != nullptr; ++i) {
      if (elf_strptr(file, header.sh_link, symbol.st_name) == name)
        return inherited_.front().base + symbol.st_value;
    }
  }
  return 0;
}

}  // namespace contend::postgres
