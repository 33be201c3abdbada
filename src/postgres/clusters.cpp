#include "postgres/clusters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "host/host.hpp"
#include "postgres/cluster_files.hpp"
#include "postgres/empty_cluster.hpp"
#include "postgres/loaded_cluster.hpp"
#include "postgres/page_size.hpp"
#include "support/errors.hpp"

namespace contend::postgres {
namespace {

constexpr double kMegabyte = 1 << 20;
constexpr double kGigabyte = 1 << 30;
constexpr double kBytesPerBackend = 1.3 * kMegabyte;
constexpr int kProcessesPerServer = 10;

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
    introduce_builds();
    double pools = 0;
    for (const ServerConfig& config : configs_) {
      // Only the part of a pool that is used takes memory.
      const double data = estimated_cluster_bytes(config, testbed_.workload);
      pools += std::min(check_settings(testbed_, config) * kPageBytes, data);
    }
    check_memory(pools);
    std::vector<Path> folders = copy_clusters();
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
      const double bytes = estimated_cluster_bytes(config, testbed_.workload);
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

  void introduce_builds() const {
    std::set<const Build*> introduced;
    for (const ServerConfig& config : configs_) {
      const Build& build = *config.build;
      if (!introduced.insert(&build).second) continue;
      fmt::print(stderr, "{}: {}\n", build.name, build.version);
      if (!has_assertions(testbed_, config)) continue;
      fmt::print(stderr,
                 "warning: {} is built with assertions, which distort timings; rebuild it without them\n",
                 build.name);
    }
  }

  // Every column gets a copy, because the original's pages would be cached differently by the kernel.
  std::vector<Path> copy_clusters() const {
    std::vector<Path> originals;
    for (const ServerConfig& config : configs_) originals.push_back(loaded_cluster(testbed_, config));
    std::vector<Path> folders;
    for (auto original = originals.begin(); original != originals.end(); ++original) {
      folders.push_back(workspace_.of_server(fmt::format("column-{}", folders.size() + 1)));
      copy_for_server(workspace_, *original, folders.back());
      const bool is_last_use = std::find(original + 1, originals.end(), *original) == originals.end();
      if (is_last_use && *original == workspace_.own(original->filename()))
        std::filesystem::remove_all(*original);
    }
    return folders;
  }

  const Testbed& testbed_;
  const Workspace& workspace_;
  const std::vector<ServerConfig>& configs_;
  const int clients_;
  std::int64_t idle_ = 0;  // the idle connections of all servers
};

}  // namespace

std::vector<Path> make_clusters(const Testbed& testbed, const std::vector<ServerConfig>& configs) {
  return ClusterMaker(testbed, configs).make();
}

}  // namespace contend::postgres
