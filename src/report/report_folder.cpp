#include "report/report_folder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"
#include "support/user_file.hpp"

namespace contend {
namespace {

namespace fs = std::filesystem;

constexpr const char* kPage = "index.html";
constexpr std::string_view kSealStart = "<!-- drawn from ";

void require_writable_folder(const std::string& dir) {
  if (dir.empty()) throw InputError("the report needs the name of a folder");
  std::error_code error;
  fs::path nearest = fs::absolute(dir, error);
  while (nearest.has_relative_path() && !is_taken(nearest)) nearest = nearest.parent_path();
  // Permission bits do not show whether /proc is writable or what root may do, so try it.
  std::string trial = nearest / ".contend-XXXXXX";
  if (mkdtemp(trial.data()) == nullptr) {
    throw InputError(fmt::format("cannot write the report to '{}': {}: {}; choose another folder", dir,
                                 nearest.string(), std::strerror(errno)));
  }
  rmdir(trial.c_str());
}

// Anything else, such as a pipe, might never end.
std::string read_if_regular(const fs::path& file) {
  std::error_code error;
  return fs::is_regular_file(file, error) ? read_bytes(file) : "";
}

// The files that the captions of a page name. None of them can lie outside its folder.
std::set<std::string> charts_of(std::string_view page) {
  constexpr std::string_view kBefore = "<figcaption>";
  std::set<std::string> files;
  for (std::size_t at = page.find(kBefore); at != std::string_view::npos; at = page.find(kBefore, at + 1)) {
    const std::string_view caption = page.substr(at + kBefore.size());
    const std::string name(
        caption.substr(0, caption.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-")));
    if (caption.substr(name.size()).starts_with(".svg, .png<")) files.insert({name + ".svg", name + ".png"});
  }
  return files;
}

std::string seal_of(const std::string& page, const fs::path& dir, const std::set<std::string>& sources) {
  std::vector<std::string> contents{page};
  for (const std::string& chart : charts_of(page)) contents.push_back(sha256(read_if_regular(dir / chart)));
  return fmt::format("{}{}; contents {} -->\n", kSealStart, fmt::join(sources, " "), key_of(contents));
}

bool holds_nothing_but(std::set<std::string> sources, const std::string& page, const fs::path& dir) {
  const std::size_t start = page.rfind(kSealStart);
  if (start == std::string::npos) return false;
  const std::string seal = page.substr(start);
  std::erase_if(sources, [&](const std::string& source) { return seal.find(source) == std::string::npos; });
  return seal == seal_of(page.substr(0, start), dir, sources);
}

}  // namespace

bool is_taken(const fs::path& path) {
  std::error_code error;
  return fs::exists(fs::symlink_status(path, error));
}

void refuse_to_replace(const fs::path& file) {
  throw InputError(fmt::format(
      "{} exists; choose another folder for the report, or add --force to replace it", file.string()));
}

ReportFolder::ReportFolder(const std::string& dir, const std::set<std::string>& sources, bool force)
    : dir_(dir), force_(force) {
  require_writable_folder(dir);
  if (!is_taken(dir_ / kPage)) return;
  const std::string page = read_if_regular(dir_ / kPage);
  if (!force_ && !holds_nothing_but(sources, page, dir_)) refuse_to_replace(dir_ / kPage);
  old_charts_ = charts_of(page);
}

void ReportFolder::install(const fs::path& drawn, const std::set<std::string>& sources) const {
  const std::string page = read_bytes(drawn / kPage);
  const std::set<std::string> charts = charts_of(page);
  for (const std::string& chart : charts) {
    const fs::path file = dir_ / chart;
    const bool may_go = force_ || old_charts_.contains(chart) || !is_taken(file);
    if (!may_go && read_if_regular(file) != read_bytes(drawn / chart)) refuse_to_replace(file);
  }
  fs::create_directories(dir_);
  for (const std::string& chart : charts) write_atomically(dir_ / chart, read_bytes(drawn / chart));
  write_atomically(dir_ / kPage, page + seal_of(page, drawn, sources));
  for (const std::string& chart : old_charts_) {
    if (!charts.contains(chart)) unlink((dir_ / chart).c_str());
  }
  fmt::print(stderr, "Wrote {}\n", (dir_ / kPage).string());
}

}  // namespace contend
