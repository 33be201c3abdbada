// Micro-benchmarks on the native machine, run by Google Benchmark.
#pragma once

#include <string>
#include <vector>

namespace contend {

// Runs the cases that Google Benchmark's flags select, and lets it print. Throws InputError for a bad flag.
void run_micro_benchmarks(std::vector<std::string> flags);

}  // namespace contend
