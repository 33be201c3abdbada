// What a result of `contend pg` holds besides throughput.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "result/findings.hpp"
#include "support/text.hpp"
#include "view/report.hpp"
#include "view/result_tables.hpp"
#include "view/wording.hpp"

namespace contend {
namespace {

constexpr std::size_t kWaitsShown = 3;

// This many rows fit on a laptop's screen below the summary.
constexpr std::size_t kMaxOverviewRows = 12;

// A package has kilobytes of flags, most of them paths and warnings. Those that affect speed start like this.
constexpr std::array kSpeedFlags{"-O",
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

std::string common_waits(const Point& point) {
  std::vector<std::string> waits;
  for (const auto& [name, share] : wait_shares(point)) {
    if (share >= 0.005 && waits.size() < kWaitsShown)
      waits.push_back(fmt::format("{} {:.0f}%", name, share * 100));
  }
  return fmt::format("{}", fmt::join(waits, ", "));
}

// If a flag is repeated, its last position counts.
std::string speed_flags(const ServerBuild& build) {
  std::vector<std::string> flags;
  for (const auto& entry : kServerBuildFlags) {
    for (std::string flag : split((build.*entry.second).value_or(""), ' ')) {
      std::erase(flag, '\'');
      if (std::ranges::none_of(kSpeedFlags, [&](const char* start) { return flag.starts_with(start); }))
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
  if (!result.is_of_postgres()) return table;
  const bool counts_instructions = result.is_simulated();
  if (counts_instructions) {
    table.headings[2] = "server instr";
    table.headings[3] = "pgbench instr";
  }
  for (const Point& point : result.points) {
    if (!point.tps || point.details.per_transaction.empty()) continue;
    const auto cell = [&](const char* name, int decimals) {
      const std::optional<double> value = metric(point.details.per_transaction, name);
      return value ? fmt::format("{:.{}f}", *value, decimals) : "n/a";
    };
    table.rows.push_back({std::to_string(point.clients), point.column,
                          counts_instructions ? cell("server_instructions", 0) : cell("server_cpu_us", 1),
                          counts_instructions ? cell("client_instructions", 0) : cell("client_cpu_us", 1),
                          cell("buffer_misses", 2), cell("wal_bytes", 0), common_waits(point)});
  }
  return table;
}

TextTable server_overview_table(const Result& result) {
  TextTable table{.title = "Throughput, ratios, and what the backends were doing",
                  .headings = {"clients", "column", "tps", "ratio", "to", "wait events"}};
  if (!result.is_of_postgres() || result.columns.empty()) return table;
  std::vector<int> counts = result.client_counts();
  const std::size_t shown = std::max<std::size_t>(1, kMaxOverviewRows / result.columns.size());
  if (counts.size() > shown) {
    counts.erase(counts.begin(), counts.end() - static_cast<std::ptrdiff_t>(shown));
    table.footnotes.emplace_back("The tables below have the lower client counts too.");
  }
  const ResultRatios ratios(result);
  ThroughputFormat format;
  for (const Point& point : result.points) format.include(point.tps);
  bool has_intervals = false;
  for (const int clients : counts) {
    for (const std::string& column : result.columns) {
      const Point* point = ratios.find(column, clients);
      if (point == nullptr || !point->tps) continue;
      const std::optional<JudgedRatio> ratio = ratios.of(*point);
      has_intervals |= ratio && ratio->interval;
      table.rows.push_back({std::to_string(clients), column, format.cell_of(*point),
                            ratio ? format_ratio(*ratio) : "", ratio ? result.baseline_of(column) : "",
                            common_waits(*point)});
    }
  }
  table.pad_column(3);
  if (has_intervals)
    table.footnotes.push_back("Brackets hold the 95% interval. " + explain_noise_mark(result));
  return table;
}

std::string describe_source(const ServerBuild& build) {
  std::string text = build.revision;
  for (const auto& [file, hash] : build.patches) text += fmt::format("; patch {}, SHA-256 {}", file, hash);
  for (const auto& [macro, value] : build.defines) text += fmt::format("; #define {} {}", macro, value);
  return text;
}

TextTable builds_table(const Result& result, bool all_flags) {
  TextTable table{.title = "The builds",
                  .headings = {"build", "version", "folder", "checksum", "main flags"}};
  for (const auto& [name, build] : result.provenance.builds) {
    const bool is_ours = !build.revision.empty();
    table.rows.push_back(
        {name, build.version, is_ours ? "from source" : build.bin, build.checksum, speed_flags(build)});
    if (is_ours) table.footnotes.push_back(fmt::format("{}: {}.", name, describe_source(build)));
    for (const auto& [key, member] : kServerBuildFlags) {
      const std::string flags = (build.*member).value_or("");
      if (all_flags && !flags.empty()) table.footnotes.push_back(fmt::format("{} {}: {}", name, key, flags));
    }
  }
  return table;
}

}  // namespace contend
