#include "commands/report/report_launcher.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "result/result.hpp"
#include "support/embedded_file.hpp"
#include "support/errors.hpp"
#include "support/interrupt.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "support/user_file.hpp"

namespace contend {
std::span<const EmbeddedFile> report_modules();
}

namespace contend::cli {
namespace launcher {
namespace {

// Both programs first drop the working directory from the module path: a user's `json.py` is not ours to run.
constexpr const char* kProbe =
    "import sys; del sys.path[0]; import matplotlib; "
    "assert sys.version_info >= (3, 9) and matplotlib.__version_info__ >= (3, 5)";
constexpr const char* kStart =
    "import sys; _, sys.path[0], out, *files = sys.argv; from reports.cli import run; "
    "sys.exit(run(out, list(zip(files[::2], files[1::2]))))";

bool has_matplotlib(const std::string& python) {
  return run_to_end({.words = {python, "-c", kProbe}}).status == 0;
}

// The first python3 on the path is often a private one, without the distribution's packages.
std::string find_python() {
  if (const char* chosen = std::getenv("CONTEND_PYTHON"); chosen != nullptr && *chosen != '\0') {
    if (has_matplotlib(chosen)) return chosen;
    throw HostError(fmt::format(
        "CONTEND_PYTHON names '{}', which is not Python 3.9+ with matplotlib 3.5+; "
        "install matplotlib for it (Debian: apt install python3-matplotlib), or unset the variable",
        abbreviate(chosen)));
  }
  const char* path = std::getenv("PATH");
  for (const std::string& folder : split(fmt::format("/usr/bin:{}:/usr/local/bin", path ? path : ""), ':')) {
    if (folder.starts_with('/') && has_matplotlib(folder + "/python3")) return folder + "/python3";
  }
  throw HostError(
      "charts need Python 3.9+ with matplotlib 3.5+, and no python3 on the path has it; "
      "install it (Debian: apt install python3-matplotlib; elsewhere: python3 -m pip install matplotlib), "
      "or name an interpreter in CONTEND_PYTHON");
}

const std::string& python() {
  static const std::string found = find_python();
  return found;
}

void require_writable_folder(const std::string& dir) {
  if (dir.empty()) throw InputError("the report needs the name of a folder");
  std::error_code error;
  std::filesystem::path nearest = std::filesystem::absolute(dir, error);
  while (nearest.has_relative_path() &&
         !std::filesystem::exists(std::filesystem::symlink_status(nearest, error))) {
    nearest = nearest.parent_path();
  }
  // Only an attempt tells: permission bits say nothing of /proc, or of what root may do.
  std::string trial = nearest / ".contend-XXXXXX";
  if (mkdtemp(trial.data()) == nullptr) {
    throw InputError(fmt::format("cannot write the report to '{}': {}: {}; choose another folder", dir,
                                 nearest.string(), std::strerror(errno)));
  }
  rmdir(trial.c_str());
}

// A private temporary folder, removed with all that it holds.
class Scratch {
 public:
  Scratch() {
    const char* parent = std::getenv("TMPDIR");
    path_ = fmt::format("{}/contend-report-XXXXXX", parent != nullptr && *parent != '\0' ? parent : "/tmp");
    if (mkdtemp(path_.data()) == nullptr) fail();
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

  std::string add(const std::string& name, std::string_view text) const {
    const std::filesystem::path file = std::filesystem::path(path_) / name;
    std::filesystem::create_directories(file.parent_path());
    if (!(std::ofstream(file) << text << std::flush)) fail();
    return file;
  }

 private:
  [[noreturn]] void fail() const {
    throw HostError(
        fmt::format("cannot write to {}: {}; set TMPDIR to a folder with room", path_, std::strerror(errno)));
  }

  std::string path_;
};

// A result is read as every other command reads it, so a report accepts the same files and shows the same
// ratios and intervals.
std::string in_plain_form(const std::string& file) {
  std::string text = read_user_text(file);
  const Json document = parse_user_json(text, source_name(file));
  const Json format = document.is_object() ? document.value("format", Json()) : Json();
  if (format == "contend-profile" || format == "contend-reproduction") return text;
  return to_json_text(result_from_json(document, source_name(file)));
}

}  // namespace
}  // namespace launcher

void check_report_possible(const std::string& dir) {
  launcher::require_writable_folder(dir);
  launcher::python();
}

void write_report(const std::vector<std::string>& files, const std::string& dir) {
  launcher::require_writable_folder(dir);
  std::vector<std::string> texts;
  texts.reserve(files.size());
  for (const std::string& file : files) texts.push_back(launcher::in_plain_form(file));

  defer_interrupts();
  const launcher::Scratch scratch;
  for (const EmbeddedFile& module : report_modules()) {
    scratch.add(fmt::format("reports/{}.py", module.name), module.text);
  }
  std::vector<std::string> words{launcher::python(), "-c", launcher::kStart, scratch.path(), dir};
  for (std::size_t i = 0; i < files.size(); ++i) {
    words.push_back(scratch.add(fmt::format("{}.json", i), texts[i]));
    words.push_back(source_name(files[i]));
  }
  std::fflush(stdout);
  // The package has said what went wrong, and exits as this binary does.
  const auto status =
      static_cast<ExitStatus>(run_to_end({.words = words, .capture = false, .stop_signal = SIGTERM}).status);
  if (status == ExitStatus::done) return;
  if (status == ExitStatus::interrupted) throw Interrupted();
  throw Error(status == ExitStatus::bad_input ? status : ExitStatus::host_failure, "no report was written");
}

void write_own_report(const std::string& dir, const std::optional<std::string>& out, const std::string& name,
                      const std::string& document) {
  const std::string file = out.value_or(std::filesystem::path(dir) / name);
  if (!out) {
    std::filesystem::create_directories(dir);
    write_atomically(file, document);
  }
  write_report({file}, dir);
}

}  // namespace contend::cli
