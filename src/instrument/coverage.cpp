#include "instrument/coverage.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <sstream>

#include "instrument/preprocessed.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace contend::instrument {
namespace {

// The functions through which contend calls a subject.
bool is_harness(std::string_view symbol) { return symbol.starts_with("_ZN7contend3abi7Adapter"); }

bool is_symbol_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '.';
}

// Without the suffix of a part or a clone, such as .cold.
std::string whole_symbol(std::string_view symbol) {
  return std::string(symbol.substr(0, symbol.find('.', 1)));
}

void add_symbols(std::string_view line, std::set<std::string>& symbols) {
  for (std::size_t at = line.find_first_of(" \t", 1), end = 0; at < line.size(); at = end + 1) {
    for (end = at; end < line.size() && is_symbol_letter(line[end]);) ++end;
    if (end > at && line[at - 1] != '%' &&
        (line[at] == '_' || std::isalpha(static_cast<unsigned char>(line[at])) != 0))
      symbols.insert(whole_symbol(line.substr(at, end - at)));
  }
}

// Reads the directives .file and .loc.
class SourceLines {
 public:
  // Returns the file and the line if the directive begins a statement of the user's.
  std::optional<std::pair<std::string, int>> take(const std::string& directive) {
    std::istringstream words(directive);
    std::string name;
    int file = 0;
    if (!(words >> name >> file)) return std::nullopt;
    if (name == ".file") {
      while (words >> std::quoted(name)) files_[file] = name;
      return std::nullopt;
    }
    int line = 0;
    words >> line;
    while (words >> name) {
      if (name == "is_stmt") words >> is_statement_;
    }
    if (!is_statement_ || line == 0 || is_system_file(files_[file])) return std::nullopt;
    return std::pair(files_[file], line);
  }

 private:
  std::map<int, std::string> files_;
  bool is_statement_ = true;
};

// A closing brace stands for destructors, and most often for those that only an exception runs.
bool says_nothing(const std::vector<std::string>& source, int line) {
  return line <= std::ssize(source) &&
         (source[line - 1].starts_with("} //") || std::ranges::none_of(source[line - 1], is_symbol_letter));
}

// Two lines join in a range unless one between them has run.
std::string ranges_of(const std::map<int, bool>& has_run, const std::vector<std::string>& source) {
  std::vector<std::pair<int, int>> ranges;
  bool continues = false;
  for (const auto& [line, ran] : has_run) {
    if (!ran && says_nothing(source, line)) continue;
    if (!ran && !continues) ranges.emplace_back(line, line);
    if (!ran) ranges.back().second = line;
    continues = !ran;
  }
  std::vector<std::string> texts;
  for (const auto& [first, last] : ranges)
    texts.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
  return fmt::format("{}", fmt::join(texts, ", "));
}

}  // namespace

Coverage::Coverage(const Json& saved) : references_(saved.at("references")) {
  for (const Json& mark : saved.at("marks")) marks_.push_back({mark.at(0), mark.at(1), mark.at(2)});
}

Json Coverage::saved() const {
  Json marks = Json::array();
  for (const Mark& mark : marks_) marks.push_back({mark.function, mark.file, mark.line});
  return {{"marks", marks}, {"references", references_}};
}

// A mark waits for the next instruction, because a function's first .loc comes before its .cfi_startproc.
std::string Coverage::add_marks(std::string_view assembly) {
  std::string marked;
  SourceLines source;
  std::string symbol;
  std::set<std::pair<std::string, int>> waiting;
  bool is_reachable = false;  // by going on from the last instruction
  bool is_inline = false;
  for (const std::string& line : split(assembly, '\n')) {
    if (line == "#NO_APP") is_inline = false;
    const bool is_label = !is_inline && line.ends_with(':') && line.find('"') == std::string::npos;
    const bool is_target =
        is_label && line.starts_with(".L") && std::isdigit(static_cast<unsigned char>(line[2])) != 0;
    const bool is_instruction = !is_inline && !is_label && !line.empty() &&
                                (is_symbol_letter(line[0]) || line == "#APP") && line[0] != '.';
    if (is_instruction || (is_target && is_reachable)) {
      for (const auto& [file, number] : std::exchange(waiting, {})) {
        marked += fmt::format("movb $1, contend_marks+{}(%rip)\n", marks_.size());
        marks_.push_back({symbol, file, number});
      }
    }
    if (is_instruction) is_reachable = !line.starts_with("jmp") && !line.starts_with("ret");
    if (is_target) is_reachable = true;
    if (line == "#APP") is_inline = true;
    if (line == ".cfi_endproc") waiting.clear();
    if (line == ".cfi_endproc" || line.starts_with(".section\t.debug")) is_reachable = false;
    if (line.starts_with(".section\t.debug")) symbol.clear();
    if (is_label && line[0] != '.') {
      symbol = whole_symbol(line.substr(0, line.size() - 1));
      if (is_harness(symbol)) waiting.emplace("", 0);
    } else if (line.starts_with(".loc ") || line.starts_with(".file ")) {
      if (const auto place = source.take(line)) waiting.insert(*place);
    } else if (line.starts_with(".set\t")) {
      add_symbols(line, references_[line.substr(5, line.find(',') - 5)]);
    } else if (!symbol.empty() && (is_instruction || line.starts_with(".quad"))) {
      add_symbols(line, references_[symbol]);
    }
    marked.append(line).push_back('\n');
  }
  return marked + ".hidden contend_marks\n";
}

void Coverage::add_run(std::span<const std::uint8_t> marks) {
  const std::scoped_lock lock(mutex_);
  for (std::size_t index = 0; index < marks.size(); ++index) {
    if (marks[index] != 0) reached_.insert(index);
  }
}

std::set<std::string> Coverage::reachable_from(std::vector<std::string> symbols) const {
  std::set<std::string> found;
  while (!symbols.empty()) {
    const std::string symbol = std::move(symbols.back());
    symbols.pop_back();
    const auto references = references_.find(symbol);
    if (!found.insert(symbol).second || references == references_.end()) continue;
    std::ranges::remove_copy_if(references->second, std::back_inserter(symbols), is_harness);
  }
  return found;
}

std::vector<std::string> Coverage::unrun_lines() const {
  std::vector<std::string> run;
  std::vector<std::string> harness;
  for (std::size_t index = 0; index < marks_.size(); ++index) {
    if (reached_.contains(index)) run.push_back(marks_[index].function);
    if (marks_[index].file.empty()) harness.push_back(marks_[index].function);
  }
  const std::set<std::string> wanted = reachable_from(run);
  const std::set<std::string> of_subjects = reachable_from(harness);
  std::map<std::string, std::map<int, bool>> has_run;
  for (std::size_t index = 0; index < marks_.size(); ++index) {
    const Mark& mark = marks_[index];
    if (!mark.file.empty() && (wanted.contains(mark.function) || !of_subjects.contains(mark.function)))
      has_run[std::filesystem::absolute(mark.file).lexically_normal()][mark.line] |= reached_.contains(index);
  }
  std::vector<std::string> unrun;
  for (const auto& [file, lines] : has_run) {
    if (const std::string ranges = ranges_of(lines, split(read_bytes(file), '\n')); !ranges.empty())
      unrun.push_back(fmt::format("{}:{}", file.substr(file.rfind('/') + 1), ranges));
  }
  return unrun;
}

}  // namespace contend::instrument
