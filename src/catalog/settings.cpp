#include "catalog/settings.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <filesystem>

#include "catalog/columns.hpp"
#include "machine/page.hpp"
#include "host/host.hpp"
#include "host/topology.hpp"
#include "support/errors.hpp"
#include "support/names.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace contend {
namespace {

using Text = const std::string&;

constexpr std::string_view kMachinePrefix = "machine.";
constexpr std::uint32_t kPinsOfAClient = 2;

std::uint32_t count_from(Text name, Text value, std::int64_t least, std::int64_t most) {
  return static_cast<std::uint32_t>(parse_integer(name, value, least, most));
}

std::uint32_t power_of_two(Text name, Text value, std::int64_t least, std::int64_t most) {
  const std::uint32_t number = count_from(name, value, least, most);
  if (std::has_single_bit(number)) return number;
  throw InputError(fmt::format("{}: {} is not a power of two; take {} or {}", name, number,
                               std::bit_floor(number), std::bit_ceil(number)));
}

std::uint32_t pages_from(Text name, Text value, std::uint64_t least, std::uint64_t most) {
  return static_cast<std::uint32_t>(parse_bytes(name, value, least, most) / kPageSize);
}

std::size_t one_of(Text name, Text value, const std::vector<std::string>& valid) {
  return choose_name("value for " + name, to_lower(value), valid);
}

void set_workloads(Setup& setup, Text /*name*/, Text value) {
  setup.engine.workloads.clear();
  for (const std::string& share : split(value, ',')) {
    const std::size_t at = share.find('@');
    const std::string& name = find_named("workload", share.substr(0, at), catalog().workloads).name;
    const std::int64_t weight =
        at == std::string::npos ? 1
                                : parse_integer("the weight of " + name, share.substr(at + 1), 1, 1000000);
    setup.engine.workloads.push_back({name, static_cast<int>(weight)});
  }
}

void set_shared_buffers(Setup& setup, Text name, Text value) {
  setup.engine.buffers = pages_from(name, value, 128 << 10, std::uint64_t{256} << 30);
  setup.engine.wal.ring_pages = std::clamp(setup.engine.buffers / 32, 8U, 2048U);
}

void set_wal_sink(Setup& setup, Text name, Text value) {
  WalConfig& wal = setup.engine.wal;
  const std::size_t sink = one_of(name, value, {"memory", "file", "device"});
  if (sink == 1) {
    if (setup.profile)
      throw InputError("wal_sink=file needs the native machine; on a simulated one use wal_sink=device");
    wal.directory = ".";
  } else if (sink == 2) {
    wal.sync_latency = setup.profile
                           ? Duration(static_cast<std::int64_t>(setup.profile->figures.wal_latency_us * 1000))
                           : 100us;
    wal.bytes_per_second =
        static_cast<std::uint64_t>((setup.profile ? setup.profile->figures.wal_mb_per_s : 1000) * 1e6);
  }
}

void set_wal_directory(Setup& setup, Text name, Text value) {
  std::error_code unused;
  if (!std::filesystem::is_directory(value, unused) || access(value.c_str(), W_OK | X_OK) != 0) {
    throw InputError(fmt::format("{}: '{}' is not a directory that you can write to; name one that is", name,
                                 abbreviate(value)));
  }
  setup.engine.wal.directory = value;
}

// PostgreSQL's commit_delay is a plain number of microseconds.
void set_commit_delay(Setup& setup, Text name, Text value) {
  const bool bare = !value.empty() && value.find_first_not_of("0123456789") == std::string::npos;
  setup.engine.wal.commit_delay = parse_duration(name, bare ? value + "us" : value, 0s, 100ms);
}

SettingSpec wal_timer(const char* name, const char* fallback, const char* meaning,
                      Duration WalConfig::*member, Duration least) {
  return {name, fallback, meaning,
          [=](Setup& s, Text n, Text v) { s.engine.wal.*member = parse_duration(n, v, least, 24h); }};
}

SettingSpec cost(const char* name, const char* meaning, Duration Costs::*member) {
  return {fmt::format("cost.{}", name), format_duration(Costs().*member),
          fmt::format("local work for {}", meaning),
          [=](Setup& s, Text n, Text v) { s.engine.costs.*member = parse_duration(n, v, 0s, 100ms); }};
}

// The settings that only one kind of sink has a use for.
std::optional<std::string> sink_implied_by(Text setting) {
  if (setting == "wal_directory") return "file";
  if (setting == "wal_latency" || setting == "wal_bandwidth") return "device";
  return std::nullopt;
}

void apply_to_profile(Setup& setup, Text key, Text value) {
  if (!setup.profile)
    throw InputError(fmt::format("{} is for a simulated machine; add --machine NAME", abbreviate(key)));
  const std::string figure = key.substr(kMachinePrefix.size());
  choose_name("machine figure", figure, names_of(figure_specs()));
  setup.profile->set(figure, parse_number(key, value, -1e15, 1e15), {"guessed", "from --set"});
}

void check_pool(const EngineConfig& engine) {
  // Of many clients, few hold pins at once, so one buffer each is enough to go on.
  const std::uint64_t clients = engine.clients;
  const std::uint64_t needed = std::min(kPinsOfAClient * clients + 8, clients + 1024);
  if (engine.buffers >= needed) return;
  const std::uint64_t megabytes = (needed * kPageSize >> 20) + 1;
  throw InputError(fmt::format(
      "shared_buffers={} is {} buffers, too few for {} clients to pin; raise it to {}MB or lower --clients",
      format_bytes(std::uint64_t{engine.buffers} * kPageSize), engine.buffers, engine.clients, megabytes));
}

}  // namespace

const std::vector<SettingSpec>& setting_specs() {
  static const std::vector<SettingSpec> specs{
      {"workload", "select-only", "a workload or a mix, as --workload", set_workloads},
      {"scale", "1", "pgbench's scale: 100,000 accounts each, up to 20,000",
       [](Setup& s, Text n, Text v) { s.engine.scale = count_from(n, v, 1, 20000); }},
      {"children", "500", "the partitions that partition-scan locks, up to 10,000",
       [](Setup& s, Text n, Text v) { s.engine.children = count_from(n, v, 1, 10000); }},
      {"work", format_duration(kRoundTripWork),
       "local work for a round trip; rows and relations follow in proportion, and 0 ends cost.* too",
       [](Setup& s, Text n, Text v) { s.engine.work = parse_duration(n, v, 0s, 100ms); }},
      {"handoff", "",
       "between round trips: wake (simulated default), yield (native default) or none (with work=0)",
       [](Setup& s, Text n, Text v) {
         s.engine.handoff = static_cast<Handoff>(one_of(n, v, {"wake", "yield", "none"}));
       }},
      {"reconnect", "off", "connect anew for each transaction, as pgbench -C",
       [](Setup& s, Text n, Text v) { s.engine.reconnect = parse_switch(n, v); }},
      {"idle", "0", "connections that do nothing, up to 100,000",
       [](Setup& s, Text n, Text v) { s.engine.idle = static_cast<int>(count_from(n, v, 0, 100000)); }},
      {"shared_buffers", "128MB", "the buffer pool, from 128kB to 256GB", set_shared_buffers},
      {"buffer_partitions", "128", "partitions of the buffer mapping: a power of two",
       [](Setup& s, Text n, Text v) { s.engine.buffer_partitions = power_of_two(n, v, 1, 4096); }},
      {"lock_partitions", "16", "partitions of the lock manager's tables: a power of two",
       [](Setup& s, Text n, Text v) { s.engine.lock_partitions = power_of_two(n, v, 1, 1024); }},
      {"lock_stride", "128", "bytes between the locks of an array: 32, 64, 128 or 256",
       [](Setup& s, Text n, Text v) { s.engine.lock_stride = power_of_two(n, v, 32, 256); }},
      {"content_lock", "inside", "a buffer's content lock: inside its descriptor, or separate",
       [](Setup& s, Text n, Text v) {
         s.engine.content_lock_inside = one_of(n, v, {"inside", "separate"}) == 0;
       }},
      {"hash_growth", "on", "whether hash tables have spare memory to take before they borrow",
       [](Setup& s, Text n, Text v) { s.engine.hash_growth = parse_switch(n, v); }},
      {"group_clear", "on", "whether committers that find ProcArrayLock taken clear their XIDs as a group",
       [](Setup& s, Text n, Text v) { s.engine.group_clear = parse_switch(n, v); }},
      {"wal_buffers", "", "the ring of WAL pages; a 32nd of the pool, within 64kB and 16MB",
       [](Setup& s, Text n, Text v) { s.engine.wal.ring_pages = pages_from(n, v, 16 << 10, 1 << 30); }},
      {"wal_sink", "", "memory (native default), file, or device (simulated default)", set_wal_sink},
      {"wal_directory", "", "where wal_sink=file writes; the current directory", set_wal_directory},
      {"wal_latency", "", "of a sync with wal_sink=device; the profile's, or 100us",
       [](Setup& s, Text n, Text v) { s.engine.wal.sync_latency = parse_duration(n, v, 0s, 1s); }},
      {"wal_bandwidth", "", "bytes a second with wal_sink=device; the profile's, or about 1GB",
       [](Setup& s, Text n, Text v) {
         s.engine.wal.bytes_per_second =
             parse_bytes(n, v.ends_with("/s") ? v.substr(0, v.size() - 2) : v, 1 << 20, 1ULL << 40);
       }},
      {"wal_retained", "16MB", "the tail of the log that is kept, and that the audit reads back",
       [](Setup& s, Text n, Text v) {
         s.engine.wal.retained_bytes = pages_from(n, v, 64 << 10, 4ULL << 30) * kPageSize;
       }},
      {"synchronous_commit", "on", "whether a commit waits for its flush",
       [](Setup& s, Text n, Text v) { s.engine.wal.synchronous_commit = parse_switch(n, v); }},
      {"commit_delay", "0", "how long a flusher waits for more commits; a bare number is microseconds",
       set_commit_delay},
      {"commit_siblings", "5", "the other open transactions without which it does not",
       [](Setup& s, Text n, Text v) {
         s.engine.wal.commit_siblings = static_cast<int>(count_from(n, v, 0, 1000));
       }},
      {"full_page_writes", "on", "whether a page's first change after a checkpoint logs its image",
       [](Setup& s, Text n, Text v) { s.engine.wal.full_page_writes = parse_switch(n, v); }},
      wal_timer("wal_writer_delay", "200ms", "between the WAL writer's rounds", &WalConfig::writer_delay,
                10us),
      wal_timer("checkpoint_timeout", "0", "between checkpoints; 0 for none", &WalConfig::checkpoint_timeout,
                0s),
      wal_timer("archive_timeout", "0", "between forced segment switches; 0 for none",
                &WalConfig::archive_timeout, 0s),
      {"stall_timeout", "10s", "how long without any round trip ends a run as stalled",
       [](Setup& s, Text n, Text v) { s.stall_timeout = parse_duration(n, v, 1ms, 1h); }},
      cost("mapping_lookup", "a search of the buffer mapping", &Costs::mapping_lookup),
      cost("mapping_change", "an insert or a delete in the buffer mapping", &Costs::mapping_change),
      cost("lock_table_step", "an insert or a delete in the lock manager's tables", &Costs::lock_table_step),
      cost("page_search", "a search of a page", &Costs::page_search),
      cost("page_change", "a change to a page", &Costs::page_change),
      cost("file_call", "a call that reads or writes a file", &Costs::file_call),
      cost("wal_assembly", "assembling a WAL record", &Costs::wal_assembly),
      cost("wal_copy", "copying a WAL record, under the lock or slot", &Costs::wal_copy),
      cost("connection", "starting and ending a backend", &Costs::connection),
  };
  return specs;
}

void complete_settings(Choices& settings, bool simulated) {
  settings.try_emplace("work", format_duration(kRoundTripWork));
  const bool works = parse_duration("work", settings.at("work"), 0s, 100ms) > 0s;
  settings.try_emplace("handoff", !works ? "none" : simulated ? "wake" : "yield");
  for (const auto& [key, value] : Choices(settings)) {
    const std::optional<std::string> sink = sink_implied_by(key);
    if (sink && to_lower(settings.try_emplace("wal_sink", *sink).first->second) != *sink) {
      throw InputError(fmt::format("{} is only for wal_sink={}; drop one of the two", key, *sink));
    }
  }
  settings.try_emplace("wal_sink", simulated ? "device" : "memory");
}

Setup make_setup(const Column& column, int clients, const std::optional<MachineProfile>& profile) {
  Setup setup{.profile = profile};
  std::vector<std::string> known = names_of(setting_specs());
  known.emplace_back("machine.FIGURE");
  for (const auto& [key, value] : column.settings) {
    if (key.starts_with(kMachinePrefix)) {
      apply_to_profile(setup, key, value);
    } else {
      choose_name("setting", key, known);
    }
  }
  if (setup.profile) setup.profile->check();
  for (const SettingSpec& spec : setting_specs()) {
    const auto given = column.settings.find(spec.name);
    if (given != column.settings.end()) {
      spec.apply(setup, spec.name, given->second);
    } else if (setup.engine.work == 0s && spec.name.starts_with("cost.")) {
      spec.apply(setup, spec.name, "0");
    } else if (!spec.fallback.empty()) {
      spec.apply(setup, spec.name, spec.fallback);
    }
  }

  static const HostTopology host = host_topology();
  EngineConfig& engine = setup.engine;
  engine.clients = clients;
  engine.sockets = setup.profile ? static_cast<int>(setup.profile->figures.sockets) : host.sockets;
  const int cpus = setup.profile ? setup.profile->figures.total_threads() : host.threads;
  for (std::size_t axis = 0; axis < kAxisNames.size(); ++axis) {
    const std::string& text = column.variants.at(kAxisNames[axis]);
    engine.variants[axis] =
        parse_variant(variant_info(catalog(), static_cast<Axis>(axis), text), text, {cpus, clients});
  }
  check_pool(engine);
  return setup;
}

}  // namespace contend
