#include "postgres/checked/plot.hpp"

#include <fmt/format.h>

#include "postgres/checked/mix.hpp"
#include "support/text.hpp"

namespace contend::postgres {
namespace {

// A backend pins a handful of buffers at once.
constexpr int kMinBuffersOfClient = 8;

// These make checkpoints, the background writer and autovacuum act within the seconds that a life lasts.
const Choices kBusyBackground{{"checkpoint_timeout", "30s"},
                              {"checkpoint_warning", "0"},
                              {"log_checkpoints", "off"},
                              {"max_wal_size", "3MB"},
                              {"min_wal_size", "2MB"},
                              {"autovacuum_naptime", "15s"},
                              {"autovacuum_vacuum_cost_delay", "0"},
                              {"io_workers", "2"},
                              {"jit", "off"}};

}  // namespace

ServerPlot draw_plot(std::uint32_t seed, const ServerConfig& config, const Choices& settings,
                     const Workload& workload, const std::vector<int>& clients) {
  Random random(seed);
  ServerPlot plot{clients[random.below(clients.size())], config};
  plot.summary = counted(plot.clients, "client");
  if (workload.has(Script::Kind::self_checking)) {
    const Blend blend = draw_blend(random, config.build->major);
    plot.weights = blend.weights;
    plot.summary += " on " + blend.themes;
  }
  const auto set = [&](const std::string& name, const std::string& value) {
    const bool is_ours = !settings.contains(name) && config.build->settings.contains(name);
    if (is_ours) plot.config.server[name] = value;
    return is_ours;
  };
  const auto set_and_tell = [&](const std::string& name, const std::string& value) {
    if (set(name, value)) plot.summary += fmt::format(", {}={}", name, value);
  };
  for (const auto& [name, value] : kBusyBackground) set(name, value);
  // Some loops pass every process that there could be. The lock table of partition-scan is sized for them.
  if (!workload.has(Script::Kind::partition_scan))
    set("max_connections", std::to_string(plot.clients * (config.reconnect ? 3 : 1) + 8));
  const int buffers = (plot.clients + 1) * kMinBuffersOfClient << std::array{0, 0, 1, 3}[random.below(4)];
  set_and_tell("shared_buffers", fmt::format("{}kB", 8 * buffers));
  set_and_tell("wal_buffers", random.below(4) == 0 ? "128kB" : "32kB");
  if (random.below(4) == 0) set_and_tell("autovacuum", "on");
  if (random.below(6) == 0) set_and_tell("synchronous_commit", "off");
  if (random.below(3) == 0) set_and_tell("io_method", "sync");
  return plot;
}

}  // namespace contend::postgres
