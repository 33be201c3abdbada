// What a seed decides about one life of a server: its clients, their scripts, and the server's settings.
#pragma once

#include "postgres/server_config.hpp"

namespace contend::postgres {

struct ServerPlot {
  int clients;
  ServerConfig config;
  std::vector<int> weights;  // of the scripts, or empty for the user's own
  std::string summary;
};

// What the user has given in `settings`, or as `clients`, stays as it is.
ServerPlot draw_plot(std::uint32_t seed, const ServerConfig& config, const Choices& settings,
                     const Workload& workload, const std::vector<int>& clients);

}  // namespace contend::postgres
