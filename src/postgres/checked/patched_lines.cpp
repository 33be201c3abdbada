#include "postgres/checked/patched_lines.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <memory>
#include <span>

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

struct LineRow {
  std::uint32_t address;
  int line;
  const std::pair<const std::string, ChangedLines>* changed;  // its file, if the patch has changed that
  bool is_in_header;
  bool ends_code;
};

std::vector<LineRow> line_rows_of(Dwarf_Die unit, const std::map<std::string, ChangedLines>& changes) {
  Dwarf_Attribute attribute;
  const char* const folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
  Dwarf_Lines* table = nullptr;
  std::size_t count = 0;
  if (dwarf_getsrclines(&unit, &table, &count) != 0) return {};
  std::map<const char*, LineRow> by_file;
  std::vector<LineRow> rows;
  for (std::size_t i = 0; i < count; ++i) {
    Dwarf_Line* const entry = dwarf_onesrcline(table, i);
    const char* const source = dwarf_linesrc(entry, nullptr, nullptr);
    if (!by_file.contains(source)) {
      const auto found = changes.find(path_in_tree(folder, source));
      by_file[source] = {.changed = found != changes.end() ? &*found : nullptr,
                         .is_in_header = std::string_view(source).ends_with(".h")};
    }
    LineRow& row = rows.emplace_back(by_file[source]);
    Dwarf_Addr address = 0;
    dwarf_lineaddr(entry, &address);
    row.address = static_cast<std::uint32_t>(address);
    dwarf_lineno(entry, &row.line);
    dwarf_lineendsequence(entry, &row.ends_code);
  }
  return rows;
}

// A line whose code lies elsewhere may still have an empty row in front of another line's code. What is
// inlined from a header also belongs to the line that calls it.
bool has_code(std::span<const LineRow> rows, std::size_t index) {
  const LineRow& row = rows[index];
  for (std::size_t later = index + 1; later < rows.size() && rows[later].address == row.address; ++later) {
    if (row.is_in_header || !rows[later].is_in_header) return false;
  }
  return !row.ends_code;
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
    if ((file.ends_with(".c") || file.ends_with(".h")) && !lines.added.empty()) unfollowed_.insert(file);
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
  Dwarf_Die unit;
  for (Dwarf_CU* at = nullptr;
       dwarf && dwarf_get_units(dwarf.get(), at, &at, nullptr, nullptr, &unit, nullptr) == 0;) {
    const std::vector<LineRow> rows = line_rows_of(unit, changes);
    std::optional<std::size_t> near;  // the range of code that is open
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const LineRow& row = rows[i];
      if (near) code_[*near].end = row.address;
      const bool is_near_change = row.changed != nullptr && is_near(row.changed->second, row.line);
      if (row.ends_code || !(is_near_change || row.is_in_header)) near.reset();
      if (is_near_change && !row.ends_code && !near) {
        near = code_.size();
        code_.push_back({module, row.address, row.address + 1});
      }
      if (row.changed == nullptr) continue;
      if (!row.changed->second.added.contains(row.line) || !has_code(rows, i)) continue;
      if (breakpoints.try_emplace(row.address, code_.size()).second)
        code_.push_back({module, row.address, 0});
      unfollowed_.erase(row.changed->first);
      starts_[row.changed->first][row.line].push_back(breakpoints[row.address]);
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
  if (!unfollowed_.empty()) {
    text += fmt::format(
        "\nWhat it adds to these files has no code of its own in the server, so it is not known to have run: "
        "{}.",
        fmt::join(unfollowed_, ", "));
  }
  return text;
}

}  // namespace contend::postgres
