#include "postgres/data_format.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <fstream>

#include "postgres/cluster_files.hpp"
#include "postgres/empty_cluster.hpp"
#include "postgres/page_size.hpp"
#include "support/files.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace contend::postgres {
namespace {

namespace fs = std::filesystem;

constexpr int kSamplePort = 4999;

// A page starts with its LSN and its checksum, which depend on when the background processes wrote to the
// WAL. With another page size or layout, builds merely share less.
constexpr std::size_t kVaryingPageBytes = 10;

// These hold times or addresses. The server makes the caches among them again if it cannot read them.
bool differs_between_runs(const Path& file) {
  const std::string top = *file.begin();
  return top == "pg_wal" || top == "pg_xlog" || top.starts_with("pg_stat") || top == "postmaster.opts" ||
         file.filename() == "pg_control" || file.filename() == "pg_internal.init";
}

void add_file_hashes(const Path& cluster, std::vector<std::string>& parts) {
  std::set<Path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(cluster)) {
    const Path file = entry.path().lexically_relative(cluster);
    if (entry.is_regular_file() && !differs_between_runs(file)) files.insert(file);
  }
  for (const Path& file : files) {
    std::string bytes = read_bytes(cluster / file);
    const bool is_relation = (*file.begin() == "base" || *file.begin() == "global") &&
                             std::isdigit(file.filename().c_str()[0]) != 0;
    for (std::size_t page = 0; is_relation && page + kPageBytes <= bytes.size(); page += kPageBytes)
      std::fill_n(bytes.data() + page, kVaryingPageBytes, '\0');
    parts.insert(parts.end(), {file, sha256(bytes)});
  }
}

// The control file's fields and length, and the WAL's magic number. The position of initdb's last checkpoint
// is among the fields, and shows a change in the size of WAL records.
void add_control_data(const Workspace& workspace, const Build& build, const Path& empty,
                      std::vector<std::string>& parts) {
  const ProcessResult control = run_to_end(workspace.as_self({build.bin / "pg_controldata", empty}));
  if (control.status != 0) parts.push_back(build.key);
  for (const std::string& line : split(control.output, '\n')) {
    const std::string field = to_lower(line.substr(0, line.find(':')));
    const bool varies =
        std::ranges::any_of(std::vector{"identifier", "modified", "time of", "nonce"},
                            [&](const char* word) { return field.find(word) != std::string::npos; });
    parts.push_back(varies ? field : line);
  }
  // The file's CRC is the last word that is not zero.
  parts.push_back(std::to_string(read_bytes(empty / "global/pg_control").find_last_not_of('\0') / 4));
  std::error_code before_release_10;
  for (const fs::directory_entry& segment : fs::directory_iterator(empty / "pg_wal", before_release_10)) {
    std::string magic(2, '\0');
    if (segment.is_regular_file() && std::ifstream(segment.path()).read(magic.data(), 2))
      parts.push_back(magic);
  }
}

std::string measure_format(const Testbed& testbed, ServerConfig config) {
  const Workspace& workspace = testbed.workspace;
  const Path empty = empty_cluster(testbed, config);
  const Path folder = workspace.of_server("sample");
  copy_for_server(workspace, empty, folder);
  Server server(workspace, config, folder, kSamplePort);
  // ANALYZE is left out, because it takes a random sample of a table of this size.
  config.scale = 1;
  testbed.pgbench.load_tables(config, server.address(), /*vacuum=*/false);
  server.monitor().query("VACUUM FREEZE pgbench_accounts", kNoLimit);
  server.shut_down();
  const Path sample = workspace.own("sample");
  take_from_server(workspace, folder, sample);
  std::vector<std::string> parts;
  add_control_data(workspace, *config.build, empty, parts);
  add_file_hashes(sample, parts);
  fs::remove_all(sample);
  return key_of(parts);
}

}  // namespace

std::string data_format(const Testbed& testbed, const ServerConfig& config) {
  std::vector<std::string> parts = server_arguments("", config.server);
  parts.insert(parts.end(), {config.build->key, config.initdb_choices(), testbed.pgbench.checksum()});
  return testbed.cache.text("format", key_of(parts), [&] { return measure_format(testbed, config); });
}

}  // namespace contend::postgres
