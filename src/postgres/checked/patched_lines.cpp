#include "postgres/checked/patched_lines.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <memory>

#include "support/descriptor.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace contend::postgres {
namespace {

// Code within so many lines of a change counts as near the patch.
constexpr int kNearLines = 12;

// A build's tree is a folder called "source".
std::string path_in_tree(const char* folder, const char* file) {
  constexpr std::string_view kTree = "/files/source/";
  const std::string path = (Path(folder != nullptr ? folder : "") / file).lexically_normal();
  const std::size_t at = path.rfind(kTree);
  return at == std::string::npos ? path : path.substr(at + kTree.size());
}

bool is_near(const ChangedLines& changes, int line) {
  const auto next = changes.places.lower_bound(line - kNearLines);
  return next != changes.places.end() && *next <= line + kNearLines;
}

// Such as "12-14, 20", where `lines` says of each line with code whether it ran.
std::string unrun_ranges(const std::map<int, bool>& lines) {
  std::vector<std::string> ranges;
  const auto has_run = [](const auto& line) { return line.second; };
  for (auto first = lines.begin(); (first = std::find_if_not(first, lines.end(), has_run)) != lines.end();) {
    auto last = first;
    while (std::next(last) != lines.end() && !has_run(*std::next(last)) &&
           std::next(last)->first - last->first <= kNearLines)
      ++last;
    ranges.push_back(last == first ? std::to_string(first->first)
                                   : fmt::format("{}-{}", first->first, last->first));
    first = std::next(last);
  }
  return fmt::format("{}", fmt::join(ranges, ", "));
}

}  // namespace

std::map<std::string, ChangedLines> changed_lines(const std::string& diff) {
  std::map<std::string, ChangedLines> files;
  std::string file;
  int added_left = 0;
  for (const std::string& line : split(diff, '\n')) {
    if (line.starts_with('+') && added_left-- > 0) continue;
    if (line.starts_with("+++ ")) file = trim(line.substr(4));
    if (!line.starts_with("@@ ") || file == "/dev/null") continue;
    char* rest = nullptr;
    const auto first = static_cast<int>(std::strtol(&line[line.find('+')], &rest, 10));
    added_left = *rest == ',' ? static_cast<int>(std::strtol(rest + 1, nullptr, 10)) : 1;
    ChangedLines& changes = files[file];
    changes.places.insert(first);
    for (int number = first; number < first + added_left; ++number) {
      changes.added.insert(number);
      changes.places.insert(number);
    }
  }
  return files;
}

PatchedLines::PatchedLines(const Build& build, const std::string& diff) {
  const std::map<std::string, ChangedLines> changes = changed_lines(diff);
  if (changes.empty()) return;
  for (const auto& [file, lines] : changes) {
    if (file.ends_with(".c") && !lines.added.empty()) outside_.insert(file);
  }
  read_module(build.bin / "postgres", changes);
  std::set<Path> modules;
  for (const Path& file : std::filesystem::directory_iterator(build.bin.parent_path() / "lib")) {
    if (file.extension() == ".so" && !std::filesystem::is_symlink(file)) modules.insert(file);
  }
  for (const Path& module : modules) read_module(module, changes);
  if (code_.size() > guest::Stops::kMaxPatchedCode) {
    throw InputError(
        fmt::format("the lines of {} are compiled into {} places, and at most {} can be followed; "
                    "give the patched tree as --source instead",
                    build.name, code_.size(), guest::Stops::kMaxPatchedCode));
  }
}

void PatchedLines::read_module(const Path& file, const std::map<std::string, ChangedLines>& changes) {
  const Descriptor descriptor(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(dwarf_begin(descriptor.number(), DWARF_C_READ),
                                                      dwarf_end);
  const std::uint64_t module = guest::hash_of_name(file.filename().c_str());
  std::map<Dwarf_Addr, std::size_t> breakpoints;
  std::size_t near_range = 0;
  Dwarf_Die unit;
  for (Dwarf_CU* at = nullptr;
       dwarf && dwarf_get_units(dwarf.get(), at, &at, nullptr, nullptr, &unit, nullptr) == 0;) {
    Dwarf_Attribute attribute;
    const char* const folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
    Dwarf_Lines* rows = nullptr;
    std::size_t count = 0;
    if (dwarf_getsrclines(&unit, &rows, &count) != 0) continue;
    std::map<const char*, const std::pair<const std::string, ChangedLines>*> known;
    bool is_near_patch = false;
    for (std::size_t i = 0; i < count; ++i) {
      Dwarf_Line* const row = dwarf_onesrcline(rows, i);
      const char* const source = dwarf_linesrc(row, nullptr, nullptr);
      const auto [entry, is_new] = known.try_emplace(source, nullptr);
      if (const auto found = is_new ? changes.find(path_in_tree(folder, source)) : changes.end();
          found != changes.end())
        entry->second = &*found;
      Dwarf_Addr address = 0;
      int line = 0;
      bool begins_statement = false;
      bool is_end = false;
      dwarf_lineaddr(row, &address);
      dwarf_lineno(row, &line);
      dwarf_linebeginstatement(row, &begins_statement);
      dwarf_lineendsequence(row, &is_end);
      const auto offset = static_cast<std::uint32_t>(address);
      if (is_near_patch) code_[near_range].end = offset;
      const auto* const changed = entry->second;
      if (changed != nullptr) outside_.erase(changed->first);
      // What is inlined from a header belongs to the line that has called it.
      const bool was_near = is_near_patch;
      const bool is_inlined = std::string_view(source).ends_with(".h");
      is_near_patch =
          !is_end && ((changed != nullptr && is_near(changed->second, line)) || (was_near && is_inlined));
      if (is_near_patch && !was_near) {
        near_range = code_.size();
        code_.push_back({module, offset, offset + 1});
      }
      if (changed == nullptr || is_end || !begins_statement || !changed->second.added.contains(line))
        continue;
      if (breakpoints.try_emplace(address, code_.size()).second) code_.push_back({module, offset, 0});
      starts_[changed->first][line].push_back(breakpoints[address]);
    }
  }
}

void PatchedLines::give_to(guest::Stops& stops) const {
  stops.patched_count = code_.size();
  std::ranges::copy(code_, stops.patched.begin());
}

std::string PatchedLines::describe(const std::vector<bool>& ran) const {
  std::size_t total = 0;
  std::size_t unrun = 0;
  std::string list;
  for (const auto& [file, starts] : starts_) {
    std::map<int, bool> lines;
    for (const auto& [line, places] : starts) {
      lines[line] = std::ranges::any_of(places, [&](std::size_t place) { return ran[place]; });
      unrun += lines[line] ? 0 : 1;
    }
    total += lines.size();
    if (const std::string ranges = unrun_ranges(lines); !ranges.empty())
      list += fmt::format("\n  {}:{}", file, ranges);
  }
  std::string text = total == 0   ? "adds no line that has code of its own in the server."
                     : unrun == 0 ? fmt::format("adds {} of code to the server, and {} ran.",
                                                counted(total, "line"), total == 1 ? "it" : "all of them")
                                  : fmt::format("adds {} of code to the server, of which {} never ran:{}",
                                                counted(total, "line"), unrun, list);
  if (!outside_.empty())
    text += fmt::format("\nThese are no part of the server, and were not checked: {}.",
                        fmt::join(outside_, ", "));
  return text;
}

}  // namespace contend::postgres
