#include "engine/common/run_settings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/common/axis.hpp"
#include "engine/storage/page.hpp"
#include "support/names.hpp"
#include "support/text.hpp"

namespace contend {

WorkloadList::Value WorkloadList::parse(const std::string& /*name*/, const std::string& text) {
  Value shares;
  for (const std::string& share : split(text, ',')) {
    std::size_t at = share.rfind('@');
    if (at != std::string::npos && to_lower(share).ends_with(".json")) at = std::string::npos;
    const std::string name = share.substr(0, at);
    if (!is_path(name)) find_named("workload", name, workloads());
    shares.push_back({name});
    if (at != std::string::npos)
      shares.back().weight = Integer{1, 1000000}.parse("the weight of " + name, share.substr(at + 1));
  }
  return shares;
}

bool WorkloadList::is_path(const std::string& name) {
  return name.find_first_of("/.") != std::string::npos &&
         std::ranges::count(workloads(), name, &WorkloadInfo::name) == 0;
}

std::string WorkloadList::format(const Value& shares) {
  if (shares.size() == 1) return shares.front().name;
  std::string text;
  for (const WorkloadShare& share : shares)
    text += fmt::format("{}{}@{}", text.empty() ? "" : ",", share.name, share.weight);
  return text;
}

const Setting<WorkloadList> kWorkload("workload", {}, &EngineConfig::workloads,
                                      "a workload, a workload file or a mix, as for --workload");
const Setting<Integer> kScale("scale", {1, 20000}, &EngineConfig::scale,
                              "pgbench's scale factor, in units of 100,000 accounts, up to 20,000");
const Setting<Integer> kChildren("children", {1, 10000}, &EngineConfig::children,
                                 "the number of partitions of a partitioned table, up to 10,000");
const Setting<Integer> kIdle("idle", {0, 100000}, &EngineConfig::idle,
                             "the number of idle connections, up to 100,000");
const Setting<Time> kWork(
    "work", {0s, 100ms}, &EngineConfig::work,
    "CPU time of a round trip; the time for rows and relations scales with it, and 0 also turns cost.* off");
const Setting<Integer> kRate(
    "rate", {0, 1000000000}, 0,
    "the transactions that arrive each second, as for --rate; with 0, clients do not wait for arrivals");
const Setting<Time> kThink("think", {0s, 1min}, 0s,
                           "the mean time for which a client pauses between transactions, up to 1min");
const Setting<OneOf<Handoff>> kHandoff("handoff", {{"wake", "yield", "none"}}, &EngineConfig::handoff,
                                       "how a backend waits for its client: wake (simulated default), yield "
                                       "(native default) or none (with work=0)",
                                       Default::derived);
const Setting<Time> kStallTimeout("stall_timeout", {1ms, 1h}, 10s,
                                  "a run ends as stalled if no client makes a round trip for this long");
const Setting<Size> kSharedBuffers("shared_buffers", {128 << 10, 256ULL << 30, kPageSize},
                                   &EngineConfig::buffers,
                                   "the size of the buffer pool, from 128kB to 256GB");

namespace {

const Setting kReconnect("reconnect", OnOff(), &EngineConfig::reconnect,
                         "whether each transaction makes a new connection, as with pgbench -C");

constexpr Time kCost{0s, 100ms};
const Setting<Time> kCosts[]{
    {"cost.mapping_lookup", kCost, &Costs::mapping_lookup, "CPU time of a search of the buffer mapping"},
    {"cost.mapping_change", kCost, &Costs::mapping_change,
     "CPU time of an insert or a delete in the buffer mapping"},
    {"cost.descriptor_step", kCost, &Costs::descriptor_step,
     "CPU time that follows each look at a buffer's descriptor"},
    {"cost.lock_table_step", kCost, &Costs::lock_table_step,
     "CPU time of an insert or a delete in the lock manager's tables"},
    {"cost.page_search", kCost, &Costs::page_search, "CPU time of a search of an index page"},
    {"cost.row_fetch", kCost, &Costs::row_fetch, "CPU time of finding a row on a table's page"},
    {"cost.page_change", kCost, &Costs::page_change, "CPU time of an insert into a page"},
    {"cost.row_update", kCost, &Costs::row_update, "CPU time of an update, under the page's content lock"},
    {"cost.row_pruning", kCost, &Costs::row_pruning, "CPU time of pruning, for each row version on the page"},
    {"cost.file_call", kCost, &Costs::file_call, "CPU time of a call that reads or extends a file"},
    {"cost.file_write", kCost, &Costs::file_write, "CPU time of writing a page of a table or of the WAL"},
    {"cost.wal_assembly", kCost, &Costs::wal_assembly, "CPU time of assembling a WAL record"},
    {"cost.wal_copy", kCost, &Costs::wal_copy, "CPU time of copying a WAL record, under its insertion lock"},
    {"cost.connection", kCost, &Costs::connection, "CPU time of starting and ending a backend"}};

}  // namespace
}  // namespace contend
