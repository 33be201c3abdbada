#include "runs/merge.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "result/findings.hpp"
#include "runs/ledger.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace contend {
namespace {

constexpr std::size_t kMaxGapsListed = 10;

// Hosts that each compile one commit get different binaries, which is worth only a warning.
void check_belongs(const NamedResult& shard, const NamedResult& first, std::vector<std::string>& warnings) {
  require_plan(shard.result, shard.source);
  if (const auto difference = plan_difference(shard.result, first.result)) {
    throw InputError(fmt::format("{} is from another plan than {}: its {}. Merge only shards of one command",
                                 shard.source, first.source, *difference));
  }
  const ContendBuild ours = shard.result.provenance.build.value_or(ContendBuild());
  const ContendBuild theirs = first.result.provenance.build.value_or(ContendBuild());
  if (ours.version != theirs.version || ours.commit != theirs.commit) {
    throw InputError(fmt::format(
        "{} and {} are from different builds of contend: the {} differs. Run every shard with one build",
        shard.source, first.source, ours.version != theirs.version ? "version" : "commit"));
  }
  if (ours.id != theirs.id) {
    warnings.push_back(
        fmt::format("{} and {} are from different binaries; check that both were built from the same source",
                    shard.source, first.source));
  }
}

// N of the "K/N" that the shards carry, or 1 if they disagree.
int number_of_shards(const std::vector<NamedResult>& shards) {
  std::set<int> counts;
  for (const NamedResult& shard : shards) {
    if (shard.result.shard.empty()) continue;
    const std::string count = split(shard.result.shard, '/').back();
    int parsed = 1;
    std::from_chars(count.data(), count.data() + count.size(), parsed);
    counts.insert(std::max(parsed, 1));
  }
  return counts.size() == 1 ? *counts.begin() : 1;
}

std::string listed(std::vector<std::string> items, std::string_view separator) {
  const std::size_t count = items.size();
  items.resize(std::min(count, kMaxGapsListed));
  if (count > items.size()) items.push_back(fmt::format("and {} more", count - items.size()));
  return fmt::format("{}", fmt::join(items, separator));
}

std::string describe_gaps(const Ledger& ledger, const Result& result, int shards) {
  const std::vector<Ledger::Gap> gaps = ledger.gaps(1, 1);
  if (gaps.empty()) return "";
  const int repeats = result.plan->repeats;
  std::set<int> lacking;
  std::map<const Point*, std::size_t> missing;
  for (const Ledger::Gap& gap : gaps) {
    const auto row = static_cast<std::size_t>(gap.point - result.points.data()) / result.columns.size();
    lacking.insert(ledger.shard_of(row, gap.repeat, shards));
    ++missing[gap.point];
  }
  std::vector<std::string> names;
  for (const int shard : lacking) names.push_back(fmt::format("{}/{}", shard, shards));
  std::vector<std::string> points;
  for (const auto& [point, count] : missing) {
    points.push_back(fmt::format("{} with {}: {} of {}", point->column, counted(point->clients, "client"),
                                 count, counted(repeats, "run")));
  }
  return fmt::format("{} missing{}:\n  {}", counted(gaps.size(), "run"),
                     shards > 1 ? ", from shard " + listed(names, ", ") : "", listed(points, "\n  "));
}

}  // namespace

Merged merge_shards(const std::vector<NamedResult>& shards) {
  Merged merged;
  const NamedResult& first = shards.front();
  for (const NamedResult& shard : shards) check_belongs(shard, first, merged.warnings);
  Result outline = first.result;
  std::erase_if(outline.notes, is_saved_finding);
  for (const NamedResult& shard : shards) {
    if (outline.origin == "simulated" ||
        shard.result.provenance.hardware() == first.result.provenance.hardware())
      continue;
    outline.add_note(
        "The shards ran on different hosts: each ratio is from one host, but rows may not be comparable.");
  }
  Ledger ledger(std::move(outline));
  for (const NamedResult& shard : shards) {
    ledger.keep_notes_of(shard.result);
    std::size_t runs = 0;
    for (const Point& point : shard.result.points) runs += point.runs.size();
    if (const std::size_t added = ledger.add_all(shard.result); added < runs) {
      merged.warnings.push_back(fmt::format("{}: left out {} that an earlier file already has", shard.source,
                                            counted(runs - added, "duplicate run")));
    }
  }
  const Result& result = ledger.result(1, 1);
  merged.gaps = describe_gaps(ledger, result, number_of_shards(shards));
  merged.result = result;
  return merged;
}

}  // namespace contend
