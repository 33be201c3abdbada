#include "postgres/build.hpp"

#include <fmt/format.h>
#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <fstream>

#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/key_value.hpp"
#include "support/random.hpp"
#include "support/sha256.hpp"

namespace contend::postgres {
namespace {

namespace fs = std::filesystem;

constexpr int kOldestMajor = 906;  // 9.6 is the first version with wait events
constexpr Duration kTimeToAnswer = 30s;

bool has_program(const Path& folder, const char* program) {
  std::error_code error;
  return fs::is_regular_file(folder / program, error) && access((folder / program).c_str(), X_OK) == 0;
}

// Finds `program` in the given folder or in its bin, and returns its real folder. Debian's /usr/bin has no
// server and only links to a wrapper, but its pg_config knows where the programs are.
Path locate(const std::string& option, const std::string& given, const char* program,
            const Workspace& workspace) {
  const Path folder = expand_home(given);
  for (const Path& bin : {folder / "bin", folder}) {
    if (given.empty()) break;
    std::error_code missing;
    Path real = fs::canonical(bin / program, missing).parent_path();
    if (!missing && has_program(real, program)) return real;
    if (!has_program(bin, "pg_config")) continue;
    real = ask_pg_config(fs::absolute(bin), "--bindir", workspace).value_or("");
    if (real.is_absolute() && has_program(real, program)) return fs::canonical(real);
  }
  throw InputError(
      fmt::format("{}: there is no {} in '{}' or its bin, or only a wrapper; give the prefix of `make "
                  "install`, or a package's own folder such as /usr/lib/postgresql/VERSION",
                  option, program, abbreviate(given)));
}

std::string ask_version(const Path& program, const Workspace& workspace) {
  const ProcessResult result = run_to_end(workspace.as_self({program, "--version"}), kTimeToAnswer);
  if (result.status == 0 && major_version(result.output) > 0) return result.output;
  throw InputError(fmt::format("{} did not report a PostgreSQL version:{}", program.string(),
                               quote_output(result.output)));
}

// The first server on the PATH, or else the newest one in the folders that packages install to.
Path installed_bin(const Workspace& workspace) {
  const char* path = std::getenv("PATH");
  for (const std::string& folder : split(path != nullptr ? path : "", ':')) {
    if (!folder.empty() && has_program(folder, "postgres"))
      return locate("PATH", folder, "postgres", workspace);
  }
  glob_t found{};
  glob("{/usr/lib/postgresql/*,/usr/pgsql-*,/usr/local/pgsql}/bin/postgres", GLOB_BRACE, nullptr, &found);
  const std::vector<Path> servers(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  if (servers.empty()) {
    throw HostError("found no PostgreSQL; install the package `postgresql`, or give --build NAME=DIR");
  }
  const auto major = [&](const Path& server) { return major_version(ask_version(server, workspace)); };
  return std::ranges::max(servers, {}, major).parent_path();
}

// A rebuilt patch has the same version and flags, so --resume needs a checksum to notice the change.
std::string checksum_of(const Path& program) {
  std::ifstream file(program, std::ios::binary);
  std::uint64_t sum = 0;
  while (file) {
    std::array<std::uint64_t, 1024> block{};
    file.read(reinterpret_cast<char*>(block.data()), sizeof block);
    for (const std::uint64_t word : block) sum = mix(sum + word + 1);
  }
  return fmt::format("{:016x}", sum);
}

// An extension or the initial catalog can change while the server's binary does not.
std::string key_of_installation(const Path& bin, const Workspace& workspace) {
  const Path share = ask_pg_config(bin, "--sharedir", workspace).value_or(bin.parent_path() / "share");
  const Path libraries = ask_pg_config(bin, "--pkglibdir", workspace).value_or(bin.parent_path() / "lib");
  std::vector<std::string> stamps;
  for (const Path& folder : {bin, libraries, share, share / "extension"}) {
    std::error_code missing;
    for (const Path& file : fs::directory_iterator(folder, missing)) stamps.push_back(file_stamp(file));
  }
  std::ranges::sort(stamps);
  return key_of(stamps);
}

Build describe_build(const std::string& name, const Path& bin, const Workspace& workspace) {
  Build build{.key = key_of_installation(bin, workspace),
              .bin = bin,
              .facts = {.bin = bin, .checksum = checksum_of(bin / "postgres")}};
  ask_about_build(build, workspace);
  build.name = build.family = name.empty() ? default_build_name(build.major) : name;
  return build;
}

}  // namespace

void ask_about_build(Build& build, const Workspace& workspace) {
  const Path& bin = build.runnable_bin = build.bin;
  build.version = build.facts.version = ask_version(bin / "postgres", workspace);
  build.major = major_version(build.version);
  if (build.major < kOldestMajor) {
    throw InputError(fmt::format("{} is {}; contend needs 9.6 or later", bin.string(), build.version));
  }
  if (!has_program(bin, "initdb")) {
    throw InputError(
        fmt::format("there is no initdb in {}; give the prefix of `make install`", bin.string()));
  }
  const Launch describe = workspace.as_self({bin / "postgres", "--describe-config"});
  for (const std::string& line : split(run_to_end(describe, kTimeToAnswer).output, '\n'))
    build.settings.insert(to_lower(split(line, '\t').front()));
  for (const auto& [option, flags] : kServerBuildFlags) {
    build.facts.*flags = ask_pg_config(bin, fmt::format("--{}", option).c_str(), workspace);
  }
}

std::string default_build_name(int major) {
  return major < 1000 ? fmt::format("pg{}.{}", major / 100, major % 100) : fmt::format("pg{}", major / 100);
}

void check_build_name(std::string_view option, const std::string& name) {
  if (name != "clients" && name == abbreviate(name)) return;
  throw InputError(
      fmt::format("{}: '{}' cannot name a column; choose another name", option, abbreviate(name)));
}

std::optional<std::string> ask_pg_config(const Path& bin, const char* option, const Workspace& workspace) {
  const ProcessResult result = run_to_end(workspace.as_self({bin / "pg_config", option}), kTimeToAnswer);
  return result.status == 0 ? std::optional(result.output) : std::nullopt;
}

bool has_option(const Path& program, std::string_view option, const Workspace& workspace) {
  return run_to_end(workspace.as_self({program, "--help"}), kTimeToAnswer).output.find(option) !=
         std::string::npos;
}

int major_version(std::string_view version) {
  constexpr std::string_view kProduct = "(PostgreSQL) ";
  const std::size_t start = version.find(kProduct);
  if (start == std::string_view::npos) return 0;
  const char* end = version.data() + version.size();
  int first = 0;
  int second = 0;
  const char* rest = std::from_chars(version.data() + start + kProduct.size(), end, first).ptr;
  if (first < 10 && rest != end) std::from_chars(rest + 1, end, second);
  return first * 100 + second;
}

Launch Build::launch(const Workspace& workspace, const std::string& program,
                     std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), runnable_bin / program);
  return workspace.as_server(std::move(arguments), libraries);
}

std::vector<Build> find_builds(const std::vector<std::string>& arguments, const Workspace& workspace) {
  if (arguments.empty()) return {describe_build("", installed_bin(workspace), workspace)};
  std::vector<Build> builds;
  for (const std::string& argument : arguments) {
    const auto [key, folder] = split_key_value(argument);
    const bool named = folder && !argument.starts_with('/');
    const std::string name = named ? key : "";
    check_build_name("--build", name);
    const Path bin = locate("--build", named ? *folder : argument, "postgres", workspace);
    builds.push_back(describe_build(name, bin, workspace));
    if (std::ranges::count(builds, builds.back().name, &Build::name) > 1) {
      throw InputError(fmt::format("two builds are called '{}'; name each, as in --build patched=DIR",
                                   builds.back().name));
    }
  }
  return builds;
}

ClientPrograms choose_client(const std::optional<std::string>& folder, const std::vector<Build>& builds,
                             const Workspace& workspace) {
  Path bin;
  if (folder) {
    bin = locate("--pgbench",
                 fs::is_regular_file(*folder) ? fs::absolute(*folder).parent_path().string() : *folder,
                 "pgbench", workspace);
  } else {
    const Build& newest = *std::ranges::max_element(
        builds, {}, [](const Build& build) { return has_program(build.bin, "pgbench") ? build.major : 0; });
    if (!has_program(newest.bin, "pgbench")) {
      throw InputError("no build has pgbench; install PostgreSQL's contrib package, or give --pgbench DIR");
    }
    bin = newest.bin;
  }
  const Path pgbench = bin / "pgbench";
  return {pgbench, bin / "psql", ask_version(pgbench, workspace),
          has_option(pgbench, "--random-seed", workspace), has_option(pgbench, "--log-prefix", workspace)};
}

}  // namespace contend::postgres
