#include "view/server_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>

#include "support/text.hpp"

namespace contend {
namespace {

constexpr std::size_t kWaitsShown = 3;

// A package has kilobytes of flags, most of them paths and warnings. These begin the ones that bear on speed.
constexpr std::array kTellingFlags{"-O",
                                   "-m",
                                   "-D",
                                   "-flto",
                                   "-fsanitize",
                                   "-fprofile",
                                   "--enable-cassert",
                                   "--enable-coverage",
                                   "--disable-atomics",
                                   "--disable-spinlocks",
                                   "--with-blocksize",
                                   "--with-wal-blocksize"};

std::string commonest_waits(const Point& point) {
  std::vector<std::pair<std::string, double>> ranked;
  const Json shares = point.extra.value("wait_events", Json());
  for (const auto& [name, share] : shares.items()) {
    if (share.is_number() && share >= 0.005) ranked.emplace_back(name, share.get<double>());
  }
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.second; });
  ranked.resize(std::min(ranked.size(), kWaitsShown));
  std::vector<std::string> waits;
  waits.reserve(ranked.size());
  for (const auto& [name, share] : ranked) waits.push_back(fmt::format("{} {:.0f}%", name, share * 100));
  return fmt::format("{}", fmt::join(waits, ", "));
}

std::string fact_of_build(const Json& build, const char* key) {
  return build.contains(key) && build[key].is_string() ? build[key].get<std::string>() : "";
}

// Of a flag that is repeated, the last counts.
std::string telling_flags(const Json& build) {
  std::vector<std::string> flags;
  for (const char* key : kBuildFlagKeys) {
    for (std::string flag : split(fact_of_build(build, key), ' ')) {
      std::erase(flag, '\'');
      if (std::ranges::none_of(kTellingFlags, [&](const char* start) { return flag.starts_with(start); }))
        continue;
      std::erase(flags, flag);
      flags.push_back(flag);
    }
  }
  return fmt::format("{}", fmt::join(flags, " "));
}

}  // namespace

TextTable cost_table(const Result& result) {
  TextTable table{
      .title = "Costs per transaction, and what the backends were doing",
      .headings = {"clients", "column", "server µs", "pgbench µs", "misses", "WAL bytes", "wait events"}};
  if (result.origin != "postgres") return table;
  for (const Point& point : result.points) {
    if (!point.tps || point.details.per_transaction.empty()) continue;
    const auto cell = [&](const char* name, int decimals) {
      const auto found = point.details.per_transaction.find(name);
      const bool known = found != point.details.per_transaction.end() && found->second;
      return known ? fmt::format("{:.{}f}", *found->second, decimals) : "n/a";
    };
    table.rows.push_back({std::to_string(point.clients), point.column, cell("server_cpu_us", 1),
                          cell("client_cpu_us", 1), cell("buffer_misses", 2), cell("wal_bytes", 0),
                          commonest_waits(point)});
  }
  return table;
}

TextTable builds_table(const Result& result, bool all_flags) {
  TextTable table{.title = "The builds",
                  .headings = {"build", "version", "folder", "checksum", "main flags"}};
  const Json builds = result.extra.value("builds", Json());
  if (result.origin != "postgres" || !builds.is_object()) return table;
  for (const auto& [name, build] : builds.items()) {
    table.rows.push_back({name, fact_of_build(build, "version"), fact_of_build(build, "bin"),
                          fact_of_build(build, "checksum"), telling_flags(build)});
    for (const char* key : kBuildFlagKeys) {
      const std::string flags = fact_of_build(build, key);
      if (all_flags && !flags.empty()) table.footnotes.push_back(fmt::format("{} {}: {}", name, key, flags));
    }
  }
  return table;
}

}  // namespace contend
