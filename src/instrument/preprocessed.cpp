#include "instrument/preprocessed.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace contend::instrument {
namespace {

// Such as: # 23 "lock.h" 1 3
bool is_marker(std::string_view line) {
  return line.starts_with("# ") && line.size() > 2 && std::isdigit(static_cast<unsigned char>(line[2])) != 0;
}

std::string file_in(std::string_view marker) {
  std::string file;
  for (std::size_t at = marker.find('"') + 1; at < marker.rfind('"'); ++at)
    file += marker[at += marker[at] == '\\' ? 1 : 0];
  return file;
}

}  // namespace

bool is_library_file(std::string_view path) {
  constexpr std::array kParts{"/include/c++/",  "/lib/gcc/", "contend/subject.hpp", "contend/overlay/",
                              "/boost/atomic/", "/ck_pr.h",  "/urcu/uatomic"};
  return std::ranges::any_of(kParts, [&](const char* part) { return path.find(part) != path.npos; }) ||
         (path.starts_with("/usr/include/") && path.find("/c++/") != path.npos);
}

bool is_system_file(std::string_view path) {
  return is_library_file(path) || path.find("/usr/include/") != path.npos || path.starts_with('<') ||
         path.ends_with("contend/instrumented.h");
}

std::vector<Passage> passages_of(std::string_view preprocessed) {
  std::vector<Passage> passages;
  std::vector<std::string> files{""};
  for (std::size_t start = 0; start < preprocessed.size();) {
    const std::size_t end = std::min(preprocessed.find('\n', start), preprocessed.size() - 1) + 1;
    const std::string_view line = preprocessed.substr(start, end - start);
    start = end;
    if (is_marker(line)) {
      const std::string_view flags = line.substr(line.rfind('"'));
      if (flags.starts_with("\" 1")) files.emplace_back();
      if (flags.starts_with("\" 2") && files.size() > 1) files.pop_back();
      files.back() = file_in(line);
      passages.push_back({line, preprocessed.substr(end, 0), files});
    } else if (!passages.empty()) {
      passages.back().text = {passages.back().text.data(), passages.back().text.size() + line.size()};
    }
  }
  return passages;
}

}  // namespace contend::instrument
