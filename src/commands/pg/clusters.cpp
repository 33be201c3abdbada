#include "commands/pg/clusters.hpp"

#include <fmt/format.h>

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
  ClusterMaker(const Bench& bench, const std::vector<Setup>& setups)
      : bench_(bench),
        workspace_(bench.workspace),
        setups_(setups),
        clients_(std::ranges::max(bench.plan.clients)) {}

  std::vector<Path> make() {
    check_connections();
    check_disk();
    double pools = 0;
    for (const Setup& setup : setups_) {
      // Only the part of a pool that is used takes memory.
      const double data = setup.table_bytes(bench_.workload) + kEmptyClusterBytes;
      pools += std::min(check_settings(setup) * kBytesPerPage, data);
    }
    check_memory(pools);
    std::vector<Path> folders(setups_.size());
    for (std::size_t i = 0; i < setups_.size(); ++i) {
      if (folders[i].empty()) load_and_copy(setups_[i], folders);
    }
    // Or the kernel would write the copies out in the middle of the slices.
    run_to_end(workspace_.as_self({"sync", "-f", "."}));
    return folders;
  }

 private:
  std::int64_t idle_connections() const {
    std::int64_t total = 0;
    for (const Setup& setup : setups_) total += setup.idle;
    return total;
  }

  void check_connections() const {
    const std::int64_t own = idle_connections() + std::ssize(setups_);
    const std::int64_t files = std::max<std::int64_t>(own, clients_) + 100;
    if (const std::int64_t free = free_descriptors(); files > free) {
      throw HostError(
          fmt::format("the connections need {} open files and the limit leaves {}; raise `ulimit -Hn`, "
                      "or lower idle or --clients",
                      files, free));
    }
    const std::int64_t processes = own + clients_ + kProcessesPerServer * std::ssize(setups_);
    if (const ThreadLimit limit = thread_limit(); processes > limit.threads) {
      throw HostError(
          fmt::format("the servers need {} processes and the host allows {}; "
                      "{}, or lower idle or --clients",
                      processes, limit.threads, limit.remedy));
    }
    check_memory(0);
  }

  void check_memory(double pools) const {
    const double needed = pools + static_cast<double>(idle_connections() + clients_) * kBytesPerBackend;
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
    for (const Setup& setup : setups_) {
      const double bytes = setup.table_bytes(bench_.workload) + kEmptyClusterBytes;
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

  const Path& empty_cluster(const Build& build) {
    Path& folder = empty_[&build];
    if (!folder.empty()) return folder;
    folder = workspace_.of_server(fmt::format("empty-{}", empty_.size()));
    fmt::print(stderr, "{}: {}\n", build.name, build.version);
    run_or_throw(build.launch(workspace_, "initdb",
                              {"-D", folder, "-U", kRole, "-A", "trust", "-E", "UTF8", "--no-locale", "-N"}),
                 "initdb of " + build.name);
    return folder;
  }

  // Lets the server judge its settings without starting. Returns the pages in its pool.
  double check_settings(const Setup& setup) {
    std::vector<std::string> arguments = server_arguments(empty_cluster(*setup.build), setup.server);
    arguments.insert(arguments.begin(), {"-C", "shared_buffers"});
    const Outcome outcome = run_to_end(setup.build->launch(workspace_, "postgres", arguments));
    if (outcome.status == 0) return std::strtod(split(outcome.output, '\n').back().c_str(), nullptr);
    throw InputError(fmt::format("the server of '{}' refuses its settings:{}{}", setup.column,
                                 quote_output(outcome.output), spelling_hint(setup, outcome.output)));
  }

  std::string spelling_hint(const Setup& setup, const std::string& message) const {
    const std::string listing =
        run_to_end(setup.build->launch(workspace_, "postgres", {"--describe-config"})).output;
    std::vector<std::string> known = own_setting_names();
    for (const std::string& line : split(listing, '\n')) known.push_back(split(line, '\t').front());
    for (const auto& setting : setup.server) {
      if (message.find(fmt::format("unrecognized configuration parameter \"{}\"", setting.first)) ==
          std::string::npos)
        continue;
      const std::vector<std::string> nearest = nearest_names(setting.first, known);
      return fmt::format(
          "\n{}--set takes {} and the server's settings; BUILD:KEY=VALUE is for one build alone.",
          nearest.empty() ? "" : fmt::format("Did you mean '{}'? ", nearest.front()),
          fmt::join(own_setting_names(), ", "));
    }
    return "";
  }

  void copy_cluster(const Path& from, const Path& to) const {
    run_or_throw(workspace_.as_server({"cp", "-a", from, to}), "copying a cluster");
  }

  void load(Setup setup, const Path& folder) {
    const Workload& workload = bench_.workload;
    copy_cluster(empty_cluster(*setup.build), folder);
    // Little WAL is kept, so little is copied.
    setup.server["max_wal_size"] = "256MB";
    setup.server["min_wal_size"] = "32MB";
    setup.server["fsync"] = "off";
    Server server(workspace_, setup, folder, kLoadingPort);
    if (workload.needs_pgbench_tables()) {
      fmt::print(stderr, "{}: loading scale {}\n", setup.build->name, setup.scale);
      bench_.pgbench.load_tables(setup, server.address());
    }
    for (const std::string& statement : workload.schema(setup.children))
      server.monitor().query(statement, kNoLimit);
    if (workload.setup) bench_.pgbench.run_sql("--setup", *workload.setup, server.address());
    // Frozen rows leave no hint bits for the first slices to set.
    server.monitor().query("VACUUM (FREEZE, ANALYZE)", kNoLimit);
    server.shut_down();
  }

  // No column keeps the original, whose pages would lie differently in the kernel's cache.
  void load_and_copy(const Setup& first, std::vector<Path>& folders) {
    // What the user's SQL stores may depend on any setting, such as default_toast_compression.
    const auto data_of = [&](const Setup& setup) {
      return std::tuple(setup.build, setup.scale, setup.children,
                        bench_.workload.setup ? setup.server : Choices());
    };
    const Path original = workspace_.of_server("loaded");
    load(first, original);
    for (std::size_t i = 0; i < setups_.size(); ++i) {
      if (data_of(setups_[i]) != data_of(first)) continue;
      folders[i] = workspace_.of_server(fmt::format("column-{}", i + 1));
      copy_cluster(original, folders[i]);
    }
    run_or_throw(workspace_.as_server({"rm", "-rf", original}), "removing a cluster");
  }

  const Bench& bench_;
  const Workspace& workspace_;
  const std::vector<Setup>& setups_;
  const int clients_;
  std::map<const Build*, Path> empty_;
};

}  // namespace

std::vector<Path> make_clusters(const Bench& bench, const std::vector<Setup>& setups) {
  return ClusterMaker(bench, setups).make();
}

}  // namespace contend::postgres
