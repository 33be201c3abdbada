#include "postgres/sources/patch_file.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <regex>
#include <sstream>

#include "support/encoding.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"
#include "support/user_file.hpp"

namespace contend::postgres {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLongestHeaderLine = 1000;

bool has_line_starting(const std::string& text, const std::string& start) {
  return text.starts_with(start) || text.find('\n' + start) != std::string::npos;
}

// A damaged diff counts too, so that git reports it and it is not left out of a series.
bool holds_diff(const std::string& text) {
  return (has_line_starting(text, "+++") && has_line_starting(text, "@@")) ||
         has_line_starting(text, "@@ -") || has_line_starting(text, "diff --git ") || is_context_diff(text);
}

// A diff's bytes must match the source's, whatever their encoding. So it is decoded only if its byte-order
// mark, its zero bytes or its line ends show that Windows has saved it. A CR that ends only some lines is
// data.
std::string with_unix_text(std::string text) {
  if (text.starts_with("\xEF\xBB\xBF") || text.find('\0') != std::string::npos)
    return decode_text(std::move(text));
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  std::string unix_text;
  bool is_crlf = text.substr(0, text.find('\n')).ends_with('\r');
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line); unix_text += line + '\n') {
    // Each attachment of a mail may have line ends of its own.
    if (line.starts_with("diff ") || line.starts_with("--- ") || line.starts_with("*** "))
      is_crlf = line.ends_with('\r');
    if (is_crlf && line.ends_with('\r')) line.pop_back();
  }
  return unix_text;
}

// With color.ui=always, git colours a diff even in a file.
std::string without_colours(std::string text) {
  if (!has_line_starting(text, "\x1b[")) return text;
  return std::regex_replace(text, std::regex("\x1b\\[[0-9;]{0,20}m"), "");
}

bool is_mail(const std::string& text) {
  const std::string headers = to_lower(text.substr(0, text.find("\n\n")));
  return !holds_diff(headers) &&
         (has_line_starting(headers, "from:") || has_line_starting(headers, "subject:") ||
          has_line_starting(headers, "content-type:"));
}

// Git would skip such an attachment, and the column would lack a part of the series.
void refuse_packed_attachment(const std::string& mail, const std::string& name) {
  static const std::regex packed(R"x(.*name\*?=.*\.(gz|tgz|bz2|xz|zst|zip|tar)"?(;.*)?)x", std::regex::icase);
  std::istringstream lines(mail);
  bool in_header = false;
  for (std::string line; std::getline(lines, line);) {
    in_header = to_lower(line.substr(0, 8)) == "content-" || (in_header && line.find_first_of(" \t") == 0);
    if (!in_header || line.size() > kLongestHeaderLine || !std::regex_match(line, packed)) continue;
    throw InputError(
        fmt::format("--patch: {} has a compressed attachment ({}); save the attachments, and give "
                    "their file or folder",
                    name, abbreviate(trim(line))));
  }
}

// Returns the output of a shell command, to which `file` is standard input.
std::string filter_file(const char* command, const Path& file, const std::string& name,
                        const Workspace& workspace) {
  Launch launch = workspace.as_self({"sh", "-c", fmt::format("({}) <\"$0\" >filtered", command), file});
  launch.folder = file.parent_path();
  const ProcessResult result = run_to_end(launch);
  if (result.status != 0)
    throw InputError(fmt::format("--patch: cannot read {}:{}", name, quote_output(result.output)));
  return read_bytes(launch.folder / "filtered");
}

std::vector<std::string> texts_in_patch_file(const std::string& bytes, const std::string& name,
                                             const Workspace& workspace) {
  const Path folder = workspace.own("mail");
  fs::remove_all(folder);
  fs::create_directory(folder);
  write_bytes(folder / "saved", bytes);
  const bool is_gzip = bytes.starts_with("\x1f\x8b");
  const std::string text = without_colours(
      with_unix_text(is_gzip ? filter_file("gzip -dc", folder / "saved", name, workspace) : bytes));
  if (!is_mail(text)) return {text};
  refuse_packed_attachment(text, name);
  write_bytes(folder / "saved", text);
  const int mails =
      std::stoi(filter_file("git mailsplit -b -d9 --keep-cr -o.", folder / "saved", name, workspace));
  std::vector<std::string> texts;
  for (int mail = 1; mail <= mails; ++mail) {
    // Git takes the first line of a context diff for a part of the message.
    texts.push_back(with_unix_text(filter_file("git mailinfo -n message diff >headers && cat message diff",
                                               folder / fmt::format("{:09}", mail), name, workspace)));
  }
  return texts;
}

PatchFile read_patch_file(const Path& path, const Workspace& workspace) {
  const std::string name = abbreviate(source_name(path));
  const Path file = path == "-" ? "/dev/stdin" : path;
  if (access(file.c_str(), R_OK) != 0)
    throw InputError(fmt::format("--patch: cannot read {}: {}", name, std::strerror(errno)));
  if (fs::is_character_file(file) || (fs::is_regular_file(file) && fs::file_size(file) > kMaxUserFileBytes))
    throw InputError(
        fmt::format("--patch: {} is not a patch; give a diff, a folder of diffs or a saved mail", name));
  const std::string bytes = read_bytes(file);
  PatchFile patch{abbreviate(source_name(path.filename())), sha256(bytes),
                  texts_in_patch_file(bytes, name, workspace)};
  std::erase_if(patch.diffs, [](const std::string& text) { return !holds_diff(text); });
  return patch;
}

// The order of quilt's file `series`, or else that of the names, in which 2 comes before 10.
std::vector<Path> series_in(const Path& folder) {
  std::vector<Path> files;
  if (fs::exists(folder / "series")) {
    for (const std::string& line : split(read_user_text(folder / "series"), '\n')) {
      if (!line.empty() && !line.starts_with('#')) files.push_back(folder / split(line, ' ').front());
    }
    return files;
  }
  for (const Path& file : fs::directory_iterator(folder)) {
    const std::string name = file.filename();
    if (fs::is_regular_file(file) && !name.starts_with('.') && !name.ends_with('~')) files.push_back(file);
  }
  std::ranges::sort(files, [](const Path& a, const Path& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  return files;
}

}  // namespace

std::vector<PatchFile> read_patch_files(const std::string& path, const Workspace& workspace) {
  const Path place = expand_home(path);
  std::error_code error;
  const bool is_series = fs::is_directory(place, error);
  std::vector<PatchFile> patches;
  for (const Path& file : is_series ? series_in(place) : std::vector{place}) {
    PatchFile patch = read_patch_file(file, workspace);
    if (!patch.diffs.empty()) {
      patches.push_back(std::move(patch));
    } else if (is_series) {
      fmt::print(stderr, "note: {} holds no diff, and is left out of the series\n", patch.name);
    }
  }
  if (!patches.empty()) return patches;
  throw InputError(
      fmt::format("--patch: {} holds no diff; give the output of `git diff`, `git format-patch` or "
                  "`diff -u`, a folder of such files, or a saved mail that has them",
                  abbreviate(source_name(path))));
}

bool is_context_diff(const std::string& diff) {
  for (std::size_t at = 0; (at = diff.find("\n***************", at)) != std::string::npos;) {
    at = diff.find('\n', at + 1);
    if (at != std::string::npos && diff.compare(at, 5, "\n*** ") == 0) return true;
  }
  return false;
}

int folders_to_strip(const std::string& diff) {
  constexpr std::array kTopFolders{"src", "contrib", "config", "doc"};
  std::istringstream lines(diff);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("--- ") && !line.starts_with("+++ ")) continue;
    const std::vector<std::string> folders = split(line.substr(4, line.find('\t') - 4), '/');
    const auto top = std::ranges::find_first_of(folders, kTopFolders);
    if (top != folders.end()) return static_cast<int>(top - folders.begin());
  }
  return 1;
}

}  // namespace contend::postgres
