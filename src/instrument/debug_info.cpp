#include "instrument/debug_info.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unwind.h>

#include <algorithm>
#include <mutex>
#include <set>
#include <unordered_map>

#include "instrument/dwarf.hpp"
#include "instrument/preprocessed.hpp"
#include "support/descriptor.hpp"

namespace contend::instrument {
namespace {

// Such as _M_i and __data, which say nothing to the user.
bool is_internal(Dwarf_Die member) {
  const std::string name = name_of(member);
  const char* file = dwarf_decl_file(&member);
  const bool is_reserved =
      name.size() > 1 && name[0] == '_' && (name[1] == '_' || std::isupper(name[1]) != 0);
  return name.empty() || (is_reserved && (file == nullptr || is_system_file(file)));
}

// Such as ".slots[3].next".
std::string path_to(Dwarf_Die type, Dwarf_Word offset) {
  if (dwarf_tag(&type) == DW_TAG_array_type) {
    const Dwarf_Word size = size_of(type_of(type));
    return size == 0 ? "" : fmt::format("[{}]{}", offset / size, path_to(*type_of(type), offset % size));
  }
  std::string path;
  for (Dwarf_Die member : children_of(type)) {
    const bool is_member = dwarf_tag(&member) == DW_TAG_member && !dwarf_hasattr(&member, DW_AT_declaration);
    if (!is_member && dwarf_tag(&member) != DW_TAG_inheritance) continue;
    const Dwarf_Word inside = offset - number_in(member, DW_AT_data_member_location);
    if (inside >= size_of(type_of(member))) continue;
    path = (is_internal(member) ? "" : '.' + name_of(member)) + path_to(*type_of(member), inside);
    if (is_member) break;  // An empty base class lies at the same place as the first member.
  }
  return path;
}

std::string field_in(std::optional<Dwarf_Die> type, Dwarf_Word offset) {
  const std::string path = type ? path_to(*type, offset) : "";
  return path.starts_with('.') ? path.substr(1) : path;
}

}  // namespace

const char* lasting_text(const std::string& text) {
  static std::mutex mutex;
  static std::set<std::string> texts;
  const std::scoped_lock lock(mutex);
  return texts.insert(text).first->c_str();
}

struct DebugInfo::Reader {
  struct Line {
    const char* text = nullptr;
    bool is_users = false;
  };

  Image& image;
  Descriptor file;
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf{dwarf_begin(file.number(), DWARF_C_READ), dwarf_end};
  std::unordered_map<CodeAddress, Line> lines{};
  // For an address in the library and the depth of the stack there: where the user's return address lies.
  std::map<std::pair<CodeAddress, const void*>, const CodeAddress*> return_slots{};
  std::map<Dwarf_Addr, Dwarf_Die> variables{};
  std::map<Dwarf_Addr, Dwarf_Die> functions{};  // by the start of each of their parts

  Line find_line(Dwarf_Addr address) {
    constexpr Line kLibrary{"the C++ library", false};
    read_units();
    const auto after = functions.upper_bound(address);
    if (after == functions.begin()) return kLibrary;
    const std::vector<SourceFrame> frames = frames_at(dwarf.get(), address, std::prev(after)->second);
    if (frames.empty()) return kLibrary;
    const auto users = std::ranges::find_if_not(frames, is_library_file, &SourceFrame::path);
    return {lasting_text((users != frames.end() ? *users : frames.back()).file_and_line()),
            users != frames.end()};
  }

  // The call lies just before the address that it returns to.
  const Line& line_of(CodeAddress code) {
    Line& line = lines[code];
    if (line.text == nullptr) line = find_line(static_cast<const std::byte*>(code) - image.base() - 1);
    return line;
  }

  void collect(Dwarf_Die die) {
    if (const std::optional<Dwarf_Addr> address = address_of_variable(die)) variables[*address] = die;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (std::ptrdiff_t next = 0;
         dwarf_tag(&die) == DW_TAG_subprogram && (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;)
      functions.try_emplace(start, die);
    for (const Dwarf_Die& child : children_of(die)) collect(child);
  }

  void read_units() {
    if (!functions.empty()) return;
    Dwarf_Die unit;
    for (Dwarf_CU* at = nullptr;
         dwarf_get_units(dwarf.get(), at, &at, nullptr, nullptr, &unit, nullptr) == 0;)
      collect(unit);
  }

  const std::map<Dwarf_Addr, Dwarf_Die>& all_variables() {
    read_units();
    return variables;
  }

  // What the member `type` of its abi::Adapter points to.
  std::optional<Dwarf_Die> type_of_subject(const abi::Definition& definition) {
    const auto adapter = all_variables().find(reinterpret_cast<const std::byte*>(&definition) - image.base());
    if (adapter == variables.end()) return std::nullopt;
    for (const Dwarf_Die& member : children_of(*type_of(adapter->second))) {
      if (name_of(member) == "type") return type_of(*type_of(member));
    }
    return std::nullopt;
  }
};

DebugInfo::DebugInfo(const CompiledFile& file, Image& image)
    : reader_(new Reader{image, Descriptor(open(file.shared_object.c_str(), O_RDONLY | O_CLOEXEC))}) {}

DebugInfo::~DebugInfo() = default;

const char* DebugInfo::line_of(CodeAddress code) { return reader_->line_of(code).text; }

// Unwinding takes microseconds, so a profile does it only once for each place and depth of the stack.
CodeAddress DebugInfo::users_call(CodeAddress code) {
  if (code == nullptr || reader_->line_of(code).is_users) return code;
  const auto [known, is_new] = reader_->return_slots.try_emplace({code, __builtin_frame_address(0)});
  if (!is_new && known->second == nullptr) return code;
  if (!is_new && reader_->line_of(*known->second).is_users) return *known->second;
  struct Search {
    Reader& reader;
    const CodeAddress* slot = nullptr;
  } search{*reader_};
  const auto visit = [](_Unwind_Context* frame, void* untyped) {
    auto& [reader, slot] = *static_cast<Search*>(untyped);
    const auto* call = reinterpret_cast<CodeAddress>(_Unwind_GetIP(frame));
    if (!reader.line_of(call).is_users) return _URC_NO_REASON;
    // The return address is the first word of the callee's frame on x86-64, and lies further in on AArch64.
    constexpr int kMaxWords = 512;
    const auto* word = reinterpret_cast<const CodeAddress*>(_Unwind_GetCFA(frame));
    for (int left = kMaxWords; left > 0 && slot == nullptr; --left) slot = *--word == call ? word : nullptr;
    return _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(visit, &search);
  known->second = search.slot;
  return search.slot != nullptr ? *search.slot : code;
}

DebugInfo::Place DebugInfo::place_of(const void* address, const abi::Definition& definition,
                                     const void* subject) {
  const auto offset_from = [&](const void* start) {
    return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(start);
  };
  if (offset_from(subject) < definition.size) {
    const std::optional<Dwarf_Die> type = reader_->type_of_subject(definition);
    const std::string name = type ? name_of(*type) : definition.name;
    return {name.substr(0, name.find('<')), field_in(type, offset_from(subject))};
  }
  if (const Heap::Block* block = reader_->image.heap().block_at(address)) {
    return {block->allocated_at != nullptr ? fmt::format("heap block from {}", line_of(block->allocated_at))
                                           : "thread_local variables",
            fmt::format("+{}", offset_from(block->address))};
  }
  const auto& variables = reader_->all_variables();
  if (auto found = variables.upper_bound(offset_from(reader_->image.base())); found != variables.begin()) {
    const auto& [start, variable] = *--found;
    const Dwarf_Word offset = offset_from(reader_->image.base()) - start;
    if (offset < size_of(type_of(variable))) return {name_of(variable), field_in(type_of(variable), offset)};
  }
  const std::span<std::byte> globals = reader_->image.globals();
  return {offset_from(globals.data()) < globals.size() ? "a global variable" : "a thread's stack", ""};
}

std::string DebugInfo::Place::name() const {
  return field.empty() || field[0] == '[' || field[0] == '+' ? object + field : object + '.' + field;
}

}  // namespace contend::instrument
