#include "catalog/run_config.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "catalog/combination.hpp"
#include "catalog/constants.hpp"
#include "catalog/workload_file.hpp"
#include "engine/storage/page.hpp"
#include "engine/wal/axis.hpp"
#include "host/topology.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace contend {
namespace {

constexpr int kOnePerClient = -1;  // stands for the N of NAME:clients until the clients are known

const HostTopology& this_host() {
  static const HostTopology host = host_topology();
  return host;
}

WalSink sink_of(const RunConfig& run) {
  return wal_sink_of(run.settings, run.profile ? WalSink::device : WalSink::memory);
}

void refuse_constant(const std::string& name) {
  if (all_settings().contains(to_lower(name))) return;
  if (is_known_constant(name) || looks_like_constant(name))
    throw InputError("--set: " + advice_on_constant(name));
}

// A client pins two buffers at once. Of many clients, few hold pins at the same time, so one each is enough.
void check_pool(const EngineConfig& engine) {
  const std::uint64_t clients = engine.clients;
  const std::uint64_t needed = std::min(2 * clients + 8, clients + 1024);
  if (engine.buffers >= needed) return;
  throw InputError(fmt::format(
      "shared_buffers={} is {} buffers, too few for {} clients to pin; raise it to {}MB or lower --clients",
      kSharedBuffers.type.format(engine.buffers), engine.buffers, engine.clients,
      (needed * kPageSize >> 20) + 1));
}

}  // namespace

RunConfig::RunConfig(const Choices& variant_texts, const Choices& setting_texts,
                     std::optional<MachineProfile> machine)
    : profile(std::move(machine)) {
  if (variant_texts.contains(kSubjectKey)) subject = variant_texts.at(kSubjectKey);
  for (const auto& [name, text] : setting_texts) {
    if (!subject.empty() && !name.starts_with(kMachinePrefix) && name != kStallTimeout.name) {
      throw InputError(
          fmt::format("--set {}: a subject takes only stall_timeout and machine.PARAMETER; pass values of "
                      "its own as --cxxflags=-DNAME=VALUE",
                      abbreviate(name)));
    }
    if (!name.starts_with(kMachinePrefix)) {
      refuse_constant(name);
      settings.parse(name, text);
      continue;
    }
    apply_machine_setting(profile, name, text);
    machine_settings_[name] = text;
  }
  if (profile) profile->check();
  if (!subject.empty()) return;
  if (settings[kRate] > 0 && settings[kThink] > 0s)
    throw InputError("--rate and think both decide when a transaction starts; give one of them");
  for (const WorkloadShare& share : settings[kWorkload]) {
    if (WorkloadList::is_path(share.name)) workload_files[share.name] = read_workload_file(share.name);
  }
  const int cpus = profile ? profile->parameters.total_threads() : this_host().threads;
  for (const auto& [axis, text] : variant_texts)
    variants[axis] = parse_variant(axis_named(axis), text, {cpus, kOnePerClient});
}

Handoff RunConfig::handoff() const {
  if (settings.has(kHandoff)) return settings[kHandoff];
  if (settings[kWork] == 0s) return Handoff::none;
  return profile ? Handoff::wake : Handoff::yield;
}

EngineConfig RunConfig::engine(int clients) const {
  EngineConfig config{.variants = variants, .clients = clients};
  for (auto& [axis, choice] : config.variants) {
    if (choice.parameter == kOnePerClient) choice.parameter = clients;
  }
  if (settings[kWork] == 0s) config.costs = Costs::none();
  settings.apply_to(config);
  for (WorkloadShare& share : config.workloads) {
    if (workload_files.contains(share.name)) share.file = workload_files.at(share.name);
  }
  config.handoff = handoff();
  config.sockets = profile ? static_cast<int>(profile->parameters.sockets) : this_host().sockets;
  if (profile && sink_of(*this) == WalSink::file)
    throw InputError("wal_sink=file needs the native machine; on a simulated one use wal_sink=device");
  const double latency_us = profile ? profile->parameters.wal_latency_us : 100;
  const double mb_per_s = profile ? profile->parameters.wal_mb_per_s : 1000;
  complete_wal_config(config, sink_of(*this), Duration(static_cast<std::int64_t>(latency_us * 1000)),
                      static_cast<std::uint64_t>(mb_per_s * 1e6));
  check_pool(config);
  return config;
}

Choices RunConfig::stated_settings() const {
  if (!subject.empty()) return changed(settings.texts(), machine_settings_);
  Settings defaults;
  defaults.set(kWork, settings[kWork]);
  defaults.set(kHandoff, handoff());
  defaults.set(kWalSink, sink_of(*this));
  return changed(changed(defaults.texts(), settings.texts()), machine_settings_);
}

}  // namespace contend
