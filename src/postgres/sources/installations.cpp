#include "postgres/sources/installations.hpp"

#include <fmt/format.h>

#include <map>

#include "postgres/sources/build_tree.hpp"
#include "support/files.hpp"
#include "support/sha256.hpp"

namespace contend::postgres {
namespace {

// A hash of the server, its libraries and its catalog.
std::string hash_of_server(const Path& prefix) {
  std::set<Path> files{prefix / "bin/postgres"};
  for (const char* folder : {"lib", "share"}) {
    if (!std::filesystem::exists(prefix / folder)) continue;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(prefix / folder)) {
      if (entry.is_regular_file() && !entry.is_symlink() && entry.path().extension() != ".a")
        files.insert(entry);
    }
  }
  std::vector<std::string> hashes;
  for (const Path& file : files) hashes.push_back(sha256_of_file(file));
  return key_of(hashes);
}

}  // namespace

std::vector<Build> install_columns(const std::vector<SourceColumn>& columns, const Toolchain& toolchain,
                                   const SourceStore& store, Cache& cache) {
  const std::string tools = toolchain_key(toolchain, store.workspace());
  std::vector<Build> builds;
  std::map<std::string, std::string> names;  // by the hash of the server
  for (const SourceColumn& column : columns) {
    const std::string key = key_of({tools, store.content_of(column.tree)});
    const Path entry = cache.get("build", key, [&](const Path& folder) {
      BuildTree(column, toolchain, store, cache).install(folder / "pgsql");
      write_bytes(folder / "server-hash", hash_of_server(folder / "pgsql"));
    });
    Build& build = builds.emplace_back(column.build);
    build.bin = entry / "pgsql/bin";
    build.headers = entry / "pgsql/include/server";
    build.key = key;
    build.facts.checksum = key.substr(0, 16);
    ask_about_build(build, store.workspace());
    const auto [first, is_new] = names.emplace(read_bytes(entry / "server-hash"), build.name);
    if (!is_new) {
      fmt::print(stderr,
                 "warning: {} and {} compile to the same server, so they can differ only by noise or their "
                 "settings\n",
                 first->second, build.name);
    }
  }
  return builds;
}

}  // namespace contend::postgres
