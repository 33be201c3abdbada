#include "postgres/empty_cluster.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "catalog/constants.hpp"
#include "postgres/cluster_files.hpp"
#include "support/errors.hpp"
#include "support/names.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace contend::postgres {
namespace {

void run_initdb(const Workspace& workspace, const ServerConfig& config, const Path& folder) {
  const Build& build = *config.build;
  Launch initdb = build.launch(workspace, "initdb",
                               {"-D", folder, "-U", kRole, "-A", "trust", "-E", "UTF8", "--no-locale", "-N"});
  // Checksums are off by default up to PostgreSQL 17, and on from 18.
  const char* checksums = config.data_checksums ? "--data-checksums" : "--no-data-checksums";
  if (config.data_checksums || has_option(build.bin / "initdb", checksums, workspace))
    initdb.words.emplace_back(checksums);
  if (config.has_small_wal_segments) initdb.words.emplace_back("--wal-segsize=1");
  // On SIGTERM, initdb waits for the backend that it has started, which then frees its shared memory.
  initdb.stop_signal = SIGTERM;
  // A patch can make a lone backend wait for itself.
  run_or_throw(initdb, "initdb of " + build.name, 5min);
}

// `postgres -C` reads only the cluster's configuration files, so the rest need not be copied.
ProcessResult ask_for_setting(const Testbed& testbed, const ServerConfig& config, const char* name,
                              const Choices& settings) {
  const Workspace& workspace = testbed.workspace;
  const Path files = workspace.own("configuration");
  std::filesystem::create_directory(files);
  for (const Path& file : std::filesystem::directory_iterator(empty_cluster(testbed, config))) {
    if (file.extension() == ".conf") std::filesystem::copy_file(file, files / file.filename());
  }
  const Path folder = workspace.of_server("configuration");
  give_to_server(workspace, files, folder);
  std::vector<std::string> arguments = server_arguments(folder, settings);
  arguments.insert(arguments.begin(), {"-C", name});
  ProcessResult result = run_to_end(config.build->launch(workspace, "postgres", arguments));
  remove_from_server(workspace, folder);
  return result;
}

std::string spelling_hint(const ServerConfig& config, const std::string& message) {
  std::vector<std::string> known = kOwnSettings;
  known.insert(known.end(), config.build->settings.begin(), config.build->settings.end());
  for (const auto& setting : config.server) {
    if (message.find(fmt::format("unrecognized configuration parameter \"{}\"", setting.first)) ==
        std::string::npos)
      continue;
    if (is_known_constant(setting.first)) return "\n" + advice_on_constant(setting.first);
    const std::vector<std::string> nearest = nearest_names(setting.first, known);
    return fmt::format(
        "\n{}--set takes {} and the server's settings; BUILD:KEY=VALUE applies to one build only. "
        "--define changes a #define.",
        nearest.empty() ? "" : fmt::format("Did you mean '{}'? ", nearest.front()),
        fmt::join(kOwnSettings, ", "));
  }
  return "";
}

}  // namespace

Path empty_cluster(const Testbed& testbed, const ServerConfig& config) {
  const std::string key = key_of({config.build->key, config.initdb_choices()});
  return testbed.cache.get("initdb", key, [&](const Path& entry) {
    const Path folder = testbed.workspace.of_server("empty");
    run_initdb(testbed.workspace, config, folder);
    take_from_server(testbed.workspace, folder, entry / "data");
  }) / "data";
}

double check_settings(const Testbed& testbed, const ServerConfig& config) {
  const ProcessResult result = ask_for_setting(testbed, config, "shared_buffers", config.server);
  if (result.status == 0) return std::strtod(split(result.output, '\n').back().c_str(), nullptr);
  throw InputError(fmt::format("the server of '{}' refuses its settings:{}{}", config.column,
                               quote_output(result.output), spelling_hint(config, result.output)));
}

bool has_assertions(const Testbed& testbed, const ServerConfig& config) {
  return split(ask_for_setting(testbed, config, "debug_assertions", {}).output, '\n').back() == "on";
}

}  // namespace contend::postgres
