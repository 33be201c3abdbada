// Infers a machine's sibling threads, dies and sockets from the latencies between its CPUs.
#pragma once

#include <optional>

#include "calibrate/latency_matrix.hpp"

namespace contend::calibrate {

struct Layout {
  int sockets = 1;
  int dies = 1;   // in a socket
  int cores = 1;  // in a socket
  int threads = 1;
  std::optional<double> sibling_ns, near_ns, far_ns, remote_ns;  // medians
  std::vector<std::string> doubts;
};

// `sockets` is the value of --sockets. Throws InputError if the latencies do not form that many groups.
Layout infer_layout(LatencyMatrix matrix, std::optional<int> sockets);

}  // namespace contend::calibrate
