#include "report/report_launcher.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "accuracy/reproduction.hpp"
#include "profiler/output.hpp"
#include "report/report_folder.hpp"
#include "support/broken_pipe.hpp"
#include "support/embedded_file.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/interrupt.hpp"
#include "support/json.hpp"
#include "support/process.hpp"
#include "support/sha256.hpp"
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

std::vector<ReportSection> read_sections(const std::string& text, const std::string& file,
                                         const Naming& naming) {
  const Json document = parse_user_json(text, file);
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

// Returns the folder of the scratch folder that holds the page and its charts.
std::string draw(const std::vector<ReportSection>& sections, const Scratch& scratch) {
  for (const EmbeddedFile& module : report_modules()) {
    scratch.add(fmt::format("reports/{}.py", module.name), module.text);
  }
  scratch.add("reports/page.html", report_templates().front().text);
  const std::string view = scratch.add("view.json", report_json(sections));
  std::string drawn = scratch.path() + "/drawn";
  std::fflush(stdout);
  // If it fails, the package has already said why.
  const int status = run_to_end({.words = {python(), "-c", kStart, scratch.path(), view, drawn},
                                 .capture = false,
                                 .stop_signal = SIGTERM})
                         .status;
  if (status == static_cast<int>(ExitStatus::interrupted)) throw Interrupted();
  if (status != 0) throw HostError("no report was written");
  return drawn;
}

// `superseded` has the hashes of earlier states of the files.
void draw_into(const std::string& dir, const std::vector<std::string>& files, bool force,
               const Naming& naming, std::set<std::string> superseded) {
  std::vector<ReportSection> sections;
  std::set<std::string> sources;
  for (const std::string& file : files) {
    const std::string text = read_user_text(file);
    superseded.insert(*sources.insert(sha256(text)).first);
    std::ranges::move(read_sections(text, source_name(file), naming), std::back_inserter(sections));
  }
  // The folder is looked at twice: to refuse at once, and because it may change during the drawing.
  const ReportFolder before(dir, superseded, force);

  defer_interrupts();
  const Scratch scratch;
  const std::string drawn = draw(sections, scratch);
  ReportFolder(dir, superseded, force).install(drawn, sources);
}

}  // namespace

profiler::Profiles read_saved_profiles(const Json& document, const std::string& file, const Naming& naming) {
  return read_other_document(document, file, naming, profiler::read_profiles);
}

void write_report(const std::vector<std::string>& files, const std::string& dir, bool force,
                  const Naming& naming) {
  draw_into(dir, files, force, naming, {});
}

void OwnReport::check() {
  hold_broken_pipe(true);  // The report is written after the tables are printed.
  if (resumes && out && std::filesystem::is_regular_file(*out))
    superseded.insert(sha256(read_user_text(*out)));
  const ReportFolder folder(dir, superseded, force);
  const std::filesystem::path kept = std::filesystem::path(dir) / (name + ".json");
  if (!out && !force && is_taken(kept)) refuse_to_replace(kept);
  python();
}

void OwnReport::write(const std::string& document) const {
  std::filesystem::path file = out.value_or(std::filesystem::path(dir) / (name + ".json"));
  if (!out) {
    // Another command may have taken the name while this one was measuring.
    for (int copy = 2; !force && is_taken(file); ++copy)
      file.replace_filename(fmt::format("{}-{}.json", name, copy));
    std::filesystem::create_directories(dir);
    write_atomically(file, document);
  }
  try {
    draw_into(dir, {file}, force, {}, superseded);
  } catch (const Error& error) {
    throw Error(error.status(), fmt::format("{}\nThe measurements are in {}, which `contend report` draws.",
                                            error.what(), file.string()));
  }
}

}  // namespace contend
