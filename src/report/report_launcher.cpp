#include "report/report_launcher.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "accuracy/reproduction.hpp"
#include "profiler/output.hpp"
#include "support/broken_pipe.hpp"
#include "support/embedded_file.hpp"
#include "support/errors.hpp"
#include "support/interrupt.hpp"
#include "support/json.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "support/user_file.hpp"

namespace contend {

std::span<const EmbeddedFile> report_modules();
std::span<const EmbeddedFile> report_templates();

namespace {

// Both programs drop the working directory from the module path, so that a user's `json.py` is never run.
constexpr const char* kProbe =
    "import sys; del sys.path[0]; import jinja2, matplotlib; "
    "assert sys.version_info >= (3, 9) and matplotlib.__version_info__ >= (3, 5)";
constexpr const char* kStart =
    "import sys; _, sys.path[0], view, out = sys.argv; from reports.folder import run; sys.exit(run(view, "
    "out))";
constexpr const char* kRequirement = "Python 3.9+ with matplotlib 3.5+ and Jinja";
constexpr const char* kRemedy =
    "install them (Debian: apt install python3-matplotlib python3-jinja2; elsewhere: python3 -m pip install "
    "matplotlib jinja2)";

bool can_draw(const std::string& python) { return run_to_end({.words = {python, "-c", kProbe}}).status == 0; }

// The first python3 on the path is often a private one, without the distribution's packages.
std::string find_python() {
  if (const char* chosen = std::getenv("CONTEND_PYTHON"); chosen != nullptr && *chosen != '\0') {
    if (can_draw(chosen)) return chosen;
    throw HostError(fmt::format("CONTEND_PYTHON names '{}', which is not {}; {}, or unset the variable",
                                abbreviate(chosen), kRequirement, kRemedy));
  }
  const char* path = std::getenv("PATH");
  for (const std::string& folder : split(fmt::format("/usr/bin:{}:/usr/local/bin", path ? path : ""), ':')) {
    if (folder.starts_with('/') && can_draw(folder + "/python3")) return folder + "/python3";
  }
  throw HostError(fmt::format(
      "charts need {}, and no python3 on the path has them; {}, or name an interpreter in CONTEND_PYTHON",
      kRequirement, kRemedy));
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
  // Permission bits do not show whether /proc is writable or what root may do, so try it.
  std::string trial = nearest / ".contend-XXXXXX";
  if (mkdtemp(trial.data()) == nullptr) {
    throw InputError(fmt::format("cannot write the report to '{}': {}: {}; choose another folder", dir,
                                 nearest.string(), std::strerror(errno)));
  }
  rmdir(trial.c_str());
}

// A private temporary folder, which is removed with its contents.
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

auto read_other_document(const Json& document, const std::string& file, const Naming& naming,
                         const auto& read) {
  if (naming.is_given())
    throw InputError(file + " is not a result, which --title and --label are for; leave them out");
  try {
    if (document.value("version", 1) > 1)
      throw InputError(file + ": this contend reads only version 1 of this format; use a newer contend");
    return read(document, file);
  } catch (const Json::exception& error) {
    throw InputError(
        fmt::format("{} is damaged ({}); give a file as `contend profile` or `contend reproduce` wrote it",
                    file, error.what()));
  }
}

std::vector<ReportSection> read_sections(const std::string& path, const Naming& naming) {
  const std::string file = source_name(path);
  const Json document = parse_user_json(read_user_text(path), file);
  const Json format = document.is_object() ? document.value("format", Json()) : Json();
  if (format != "contend-profile" && format != "contend-reproduction") {
    Result result = result_from_json(document, file);
    naming.apply(result.provenance, result.columns);
    return {result_section(file, std::move(result))};
  }
  if (format == "contend-profile")
    return {profiler::profile_section(read_saved_profiles(document, file, naming), file)};
  return read_other_document(document, file, naming, reproduction_sections);
}

}  // namespace

profiler::Profiles read_saved_profiles(const Json& document, const std::string& file, const Naming& naming) {
  return read_other_document(document, file, naming, profiler::read_profiles);
}

void check_report_possible(const std::string& dir) {
  hold_broken_pipe(true);  // The report is written after the tables are printed.
  require_writable_folder(dir);
  python();
}

void write_report(const std::vector<std::string>& files, const std::string& dir, const Naming& naming) {
  require_writable_folder(dir);
  std::vector<ReportSection> sections;
  for (const std::string& file : files)
    std::ranges::move(read_sections(file, naming), std::back_inserter(sections));

  defer_interrupts();
  const Scratch scratch;
  for (const EmbeddedFile& module : report_modules()) {
    scratch.add(fmt::format("reports/{}.py", module.name), module.text);
  }
  scratch.add("reports/page.html", report_templates().front().text);
  const std::string view = scratch.add("view.json", report_json(sections));
  std::fflush(stdout);
  // If it fails, the package has already said why.
  const int status = run_to_end({.words = {python(), "-c", kStart, scratch.path(), view, dir},
                                 .capture = false,
                                 .stop_signal = SIGTERM})
                         .status;
  if (status == static_cast<int>(ExitStatus::interrupted)) throw Interrupted();
  if (status != 0) throw HostError("no report was written");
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

}  // namespace contend
