#include "postgres/sources/distribution.hpp"

#include <fmt/format.h>

#include "postgres/sources/tools.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/key_value.hpp"
#include "support/quoted_list.hpp"
#include "support/sha256.hpp"

namespace contend::postgres {
namespace {

namespace fs = std::filesystem;

// The source package has the major version in its name, but apt also finds it through this binary package.
constexpr const char* kClientLibrary = "libpq5";

constexpr const char* kOtherSources = "give --source with a folder, a tarball or REPOSITORY@REVISION";

std::string os_release(const std::string& name) {
  for (const std::string& line : split(read_bytes("/etc/os-release"), '\n')) {
    if (const auto [key, value] = split_key_value(line); key == name && value) return unquoted(*value);
  }
  return "";
}

// A deb-src line for the first mirror of the distribution itself, or nothing if apt has no such mirror.
std::string source_line_of_mirror(const Path& folder) {
  const Launch ask = with_user_environment(
      {"apt-get", "indextargets", "--no-release-info", "--format", "$(RELEASE) $(COMPONENT) $(REPO_URI)"},
      folder);
  const std::string keyring = fmt::format("/usr/share/keyrings/{}-archive-keyring.gpg", os_release("ID"));
  const std::string codename = os_release("VERSION_CODENAME");
  for (const std::string& line : split(run_to_end(ask).output, '\n')) {
    const std::vector<std::string> words = split(line, ' ');
    if (words.size() != 3 || words[1] != "main") continue;
    if (words[0] != codename && words[0] != "stable" && words[0] != "testing" && words[0] != "unstable")
      continue;
    return fmt::format("deb-src {} {} {} main\n", fs::exists(keyring) ? "[signed-by=" + keyring + "]" : "",
                       words[2], words[0]);
  }
  return "";
}

// Apt keeps everything in `folder`, and skips the hooks that would update the host's own state.
Path write_private_apt_config(const Path& folder, const std::string& source_line) {
  fs::create_directories(folder / "lists/partial");
  write_bytes(folder / "sources.list", source_line);
  write_bytes(folder / "apt.conf", fmt::format(R"(Dir::Etc::SourceList "{0}/sources.list";
Dir::Etc::SourceParts "-";
Dir::State::Lists "{0}/lists";
Dir::Cache "{0}";
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
)",
                                               folder.string()));
  return folder / "apt.conf";
}

Path upstream_tarball_in(const Path& folder) {
  for (const Path& file : fs::directory_iterator(folder)) {
    if (file.stem().string().ends_with(".orig.tar")) return file;
  }
  return {};
}

void download_source_package(const Path& folder, const Workspace& workspace) {
  if (!is_on_path("apt-get"))
    throw HostError(
        fmt::format("this host has no apt-get to fetch PostgreSQL's source with; {}", kOtherSources));
  fmt::print(stderr, "Downloading the distribution's source of PostgreSQL.\n");
  std::string output;
  const auto apt = [&](std::vector<std::string> words) {
    // Under root, apt would otherwise download as a user who cannot enter our folders.
    words.insert(words.begin(), {"apt-get", "-qq", "-o", "APT::Sandbox::User=root"});
    const ProcessResult result = run_to_end(with_user_environment(std::move(words), folder));
    output += result.output + '\n';
    return result.status == 0;
  };
  bool downloaded = apt({"source", "--tar-only", kClientLibrary});
  if (const std::string line = downloaded ? "" : source_line_of_mirror(folder); !line.empty()) {
    const Path config = write_private_apt_config(workspace.own("apt"), line);
    output.clear();
    downloaded = apt({"-c", config, "update"}) && apt({"-c", config, "source", "--tar-only", kClientLibrary});
  }
  if (downloaded && !upstream_tarball_in(folder).empty()) return;
  throw HostError(
      fmt::format("apt-get cannot download PostgreSQL's source:{}\nAdd deb-src to the line `Types: deb` in "
                  "/etc/apt/sources.list.d/*.sources, or repeat each `deb` line of /etc/apt/sources.list "
                  "with `deb-src`, and "
                  "run `sudo apt-get update`. Or {}.",
                  quote_output(output), kOtherSources));
}

}  // namespace

Path distribution_tarball(Cache& cache, const Workspace& workspace) {
  return upstream_tarball_in(
      cache.get("package", key_of({os_release("ID"), os_release("VERSION_CODENAME")}),
                [&](const Path& folder) { download_source_package(folder, workspace); }));
}

}  // namespace contend::postgres
