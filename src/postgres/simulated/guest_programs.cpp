#include "postgres/simulated/guest_programs.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include "postgres/cluster_files.hpp"
#include "postgres/page_size.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace contend::postgres {
namespace {

constexpr int kFirstJobPort = 6000;  // It only names a socket in the private folder.

}  // namespace

GuestPrograms::GuestPrograms(const VirtualTestbed& shared, const VirtualColumn& column, int job)
    : shared_(shared),
      column_(column),
      workspace_(shared.testbed.workspace),
      job_(job),
      data_(workspace_.of_server(fmt::format("job-{:04}", job))),
      address_{workspace_.sockets(), kFirstJobPort + job, exemptions_for(column.config.build->settings)} {
  if (column.config.build->major < 1400 && column.config.server.contains("track_activities"))
    throw InputError(
        "--set track_activities: before PostgreSQL 14 it also turns off the wait events, which contend "
        "needs; leave it out");
}

std::uint64_t GuestPrograms::room_for_mappings() const {
  return static_cast<std::uint64_t>(1.25 * kPageBytes * column_.pool_pages) + (std::uint64_t{1} << 30);
}

Duration GuestPrograms::epoch() const {
  constexpr Duration kFixedDate = 2'000'000'000s;
  struct stat loaded {};
  if (!shared_.testbed.workload.setup || stat(column_.cluster.c_str(), &loaded) != 0) return kFixedDate;
  return std::chrono::seconds(loaded.st_mtime + 1);
}

void GuestPrograms::restore_data() const { restore_for_server(workspace_, column_.cluster, data_); }

Launch GuestPrograms::as_guest(Launch launch, const std::string& preload) const {
  std::erase_if(*launch.environment,
                [](const std::string& text) { return text.starts_with("LD_LIBRARY_PATH="); });
  launch.environment->insert(launch.environment->end(),
                             {"LD_PRELOAD=" + preload, "LD_LIBRARY_PATH=" + workspace_.own("").string(),
                              "LD_BIND_NOW=1", "MALLOC_ARENA_MAX=1"});
  return launch;
}

Launch GuestPrograms::postmaster(const Choices& settings) const {
  for (const char* suffix : {"", ".lock"})
    std::filesystem::remove(workspace_.sockets() / fmt::format(".s.PGSQL.{}{}", address_.port, suffix));
  std::filesystem::remove(data_ / "postmaster.pid");
  ServerConfig config = column_.config;
  config.server = settings;
  return as_guest(postmaster_launch(workspace_, config, data_, address_.port), column_.server_preload);
}

bool GuestPrograms::server_is_ready() const {
  return read_bytes(data_ / "postmaster.pid").find("\nready") != std::string::npos;
}

Launch GuestPrograms::workload(std::vector<std::string> words) const {
  words.push_back(fmt::format("--log-prefix={}", guest::kLogPrefix));
  std::ranges::move(address_.workload_arguments(), std::back_inserter(words));
  return as_guest(workspace_.as_self(words), shared_.client_preload);
}

Launch GuestPrograms::helper(std::vector<std::string> words) const {
  std::ranges::move(address_.exempt_arguments(), std::back_inserter(words));
  return as_guest(workspace_.as_self(words), shared_.client_preload);
}

Launch GuestPrograms::psql(const Path& file) const {
  Launch launch = helper({shared_.client.psql, "-XqtA", "-v", "ON_ERROR_STOP=1", "-f", file});
  launch.folder = ".";  // where the user's \copy and \i expect their files
  return launch;
}

Path GuestPrograms::write_sql(const char* name, const std::string& sql) const {
  return workspace_.write(fmt::format("job-{:04}-{}.sql", job_, name), sql);
}

}  // namespace contend::postgres
