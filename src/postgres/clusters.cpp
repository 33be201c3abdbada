#include "postgres/clusters.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>

#include "host/host.hpp"
#include "support/errors.hpp"
#include "support/names.hpp"
#include "support/text.hpp"

namespace contend::postgres {
namespace {

constexpr double kMegabyte = 1 << 20;
constexpr double kGigabyte = 1 << 30;
constexpr double kBytesPerBackend = 1.3 * kMegabyte;
constexpr double kBytesPerPage = 8192;
constexpr double kEmptyClusterBytes = 64 * kMegabyte;
constexpr int kProcessesPerServer = 10;
constexpr int kLoadingPort = 5000;

class ClusterMaker {
 public:
  ClusterMaker(const Testbed& testbed, const std::vector<ServerConfig>& configs)
      : testbed_(testbed),
        workspace_(testbed.workspace),
        configs_(configs),
        clients_(std::ranges::max(testbed.plan.clients)) {
    for (const ServerConfig& config : configs) idle_ += config.idle;
  }

  std::vector<Path> make() {
    check_connections();
    check_disk();
    double pools = 0;
    for (const ServerConfig& config : configs_) {
      // Only the part of a pool that is used takes memory.
      const double data = config.table_bytes(testbed_.workload) + kEmptyClusterBytes;
      pools += std::min(check_settings(config) * kBytesPerPage, data);
    }
    check_memory(pools);
    std::vector<Path> folders(configs_.size());
    for (std::size_t i = 0; i < configs_.size(); ++i) {
      if (folders[i].empty()) load_and_copy(configs_[i], folders);
    }
    // Flush the copies now, or the kernel would write them out during the measurement.
    run_to_end(workspace_.as_self({"sync", "-f", "."}));
    return folders;
  }

 private:
  void check_connections() const {
    const std::int64_t own = idle_ + std::ssize(configs_);
    const std::int64_t files = std::max<std::int64_t>(own, clients_) + 100;
    if (const std::int64_t free = free_descriptors(); files > free) {
      throw HostError(
          fmt::format("the connections need {} open files and the limit leaves {}; raise `ulimit -Hn`, "
                      "or lower idle or --clients",
                      files, free));
    }
    const std::int64_t processes = own + clients_ + kProcessesPerServer * std::ssize(configs_);
    if (const ThreadLimit limit = thread_limit(); processes > limit.threads) {
      throw HostError(
          fmt::format("the servers need {} processes and the host allows {}; "
                      "{}, or lower idle or --clients",
                      processes, limit.threads, limit.remedy));
    }
    check_memory(0);
  }

  void check_memory(double pools) const {
    const double needed = pools + static_cast<double>(idle_ + clients_) * kBytesPerBackend;
    if (const auto free = static_cast<double>(available_memory()); needed > free) {
      throw HostError(
          fmt::format("the servers, which all run at once, need {:.1f} GB of memory and {:.1f} GB are "
                      "free; lower idle or shared_buffers, or list fewer values",
                      needed / kGigabyte, free / kGigabyte));
    }
  }

  void check_disk() const {
    double needed = 0;
    double original = 0;
    for (const ServerConfig& config : configs_) {
      const double bytes = config.table_bytes(testbed_.workload) + kEmptyClusterBytes;
      needed += bytes;
      original = std::max(original, bytes);
    }
    const auto free = static_cast<double>(std::filesystem::space(workspace_.own("")).available);
    if (needed + original > free) {
      throw HostError(
          fmt::format("the clusters need {:.1f} GB of disk and {:.1f} GB are free; lower scale, or set "
                      "TMPDIR to a larger disk",
                      (needed + original) / kGigabyte, free / kGigabyte));
    }
  }

  const Path& empty_cluster(const ServerConfig& config) {
    const Build& build = *config.build;
    Path& folder = empty_[{&build, config.data_checksums}];
    if (!folder.empty()) return folder;
    folder = workspace_.of_server(fmt::format("empty-{}", empty_.size()));
    Launch initdb = build.launch(
        workspace_, "initdb", {"-D", folder, "-U", kRole, "-A", "trust", "-E", "UTF8", "--no-locale", "-N"});
    // Checksums are off by default up to PostgreSQL 17, and on from 18.
    const char* checksums = config.data_checksums ? "--data-checksums" : "--no-data-checksums";
    if (config.data_checksums || has_option(build.bin / "initdb", checksums, workspace_))
      initdb.words.emplace_back(checksums);
    // On SIGTERM, initdb waits for the backend that it has started, which then frees its shared memory.
    initdb.stop_signal = SIGTERM;
    const bool is_first = !empty_.contains({&build, !config.data_checksums});
    if (is_first) fmt::print(stderr, "{}: {}\n", build.name, build.version);
    run_or_throw(initdb, "initdb of " + build.name);
    if (is_first) warn_of_assertions(build, folder);
    return folder;
  }

  void warn_of_assertions(const Build& build, const Path& cluster) const {
    const Launch question = build.launch(workspace_, "postgres", {"-C", "debug_assertions", "-D", cluster});
    if (split(run_to_end(question).output, '\n').back() != "on") return;
    fmt::print(stderr,
               "warning: {} is built with assertions, which distort timings; rebuild it without them\n",
               build.name);
  }

  // Has the server check its settings without starting. Returns the size of its buffer pool, in pages.
  double check_settings(const ServerConfig& config) {
    std::vector<std::string> arguments = server_arguments(empty_cluster(config), config.server);
    arguments.insert(arguments.begin(), {"-C", "shared_buffers"});
    const ProcessResult result = run_to_end(config.build->launch(workspace_, "postgres", arguments));
    if (result.status == 0) return std::strtod(split(result.output, '\n').back().c_str(), nullptr);
    throw InputError(fmt::format("the server of '{}' refuses its settings:{}{}", config.column,
                                 quote_output(result.output), spelling_hint(config, result.output)));
  }

  static std::string spelling_hint(const ServerConfig& config, const std::string& message) {
    std::vector<std::string> known = kOwnSettings;
    known.insert(known.end(), config.build->settings.begin(), config.build->settings.end());
    for (const auto& setting : config.server) {
      if (message.find(fmt::format("unrecognized configuration parameter \"{}\"", setting.first)) ==
          std::string::npos)
        continue;
      const std::vector<std::string> nearest = nearest_names(setting.first, known);
      return fmt::format(
          "\n{}--set takes {} and the server's settings; BUILD:KEY=VALUE applies to one build only.",
          nearest.empty() ? "" : fmt::format("Did you mean '{}'? ", nearest.front()),
          fmt::join(kOwnSettings, ", "));
    }
    return "";
  }

  void copy_cluster(const Path& from, const Path& to) const {
    run_or_throw(workspace_.as_server({"cp", "-a", from, to}), "copying a cluster");
  }

  void load(ServerConfig config, const Path& folder) {
    const Workload& workload = testbed_.workload;
    copy_cluster(empty_cluster(config), folder);
    // Keep little WAL, so that the cluster is quick to copy.
    config.server["max_wal_size"] = "256MB";
    config.server["min_wal_size"] = "32MB";
    config.server["fsync"] = "off";
    Server server(workspace_, config, folder, kLoadingPort);
    if (workload.needs_pgbench_tables()) {
      fmt::print(stderr, "{}: loading scale {}\n", config.build->name, config.scale);
      testbed_.pgbench.load_tables(config, server.address());
    }
    for (const std::string& statement : workload.schema(config.children))
      server.monitor().query(statement, kNoLimit);
    if (workload.setup) testbed_.pgbench.run_sql("--setup", *workload.setup, server.address());
    // Frozen rows leave no hint bits for the first slices to set.
    server.monitor().query("VACUUM (FREEZE, ANALYZE)", kNoLimit);
    server.shut_down();
  }

  // Every column gets a copy, because the original's pages would be cached differently by the kernel.
  void load_and_copy(const ServerConfig& first, std::vector<Path>& folders) {
    // What the user's SQL stores may depend on any setting, such as default_toast_compression.
    const auto data_of = [&](const ServerConfig& config) {
      return std::tuple(config.build, config.data_checksums, config.scale, config.children,
                        testbed_.workload.setup ? config.server : Choices());
    };
    const Path original = workspace_.of_server("loaded");
    load(first, original);
    for (std::size_t i = 0; i < configs_.size(); ++i) {
      if (data_of(configs_[i]) != data_of(first)) continue;
      folders[i] = workspace_.of_server(fmt::format("column-{}", i + 1));
      copy_cluster(original, folders[i]);
    }
    run_or_throw(workspace_.as_server({"rm", "-rf", original}), "removing a cluster");
  }

  const Testbed& testbed_;
  const Workspace& workspace_;
  const std::vector<ServerConfig>& configs_;
  const int clients_;
  std::int64_t idle_ = 0;                                // the idle connections of all servers
  std::map<std::pair<const Build*, bool>, Path> empty_;  // by build and by data_checksums
};

}  // namespace

std::vector<Path> make_clusters(const Testbed& testbed, const std::vector<ServerConfig>& configs) {
  return ClusterMaker(testbed, configs).make();
}

}  // namespace contend::postgres
