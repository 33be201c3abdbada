// Reads the output of nviennot/core-to-core-latency: a cache line's one-way latency between every two CPUs.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace contend::calibrate {

inline constexpr std::size_t kMaxMatrixCpus = 1024;

// Square and symmetric, in ns. The diagonal and unknown cells are 0.
using LatencyMatrix = std::vector<std::vector<double>>;

// Accepts CSV with either triangle or both, with or without the CPUs' names, and the matrix that the program
// prints on a terminal. Throws InputError.
LatencyMatrix read_latency_matrix(std::string_view text, const std::string& source,
                                  std::vector<std::string>& warnings);

}  // namespace contend::calibrate
