#include "micro/micro.hpp"

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "micro/bench.hpp"
#include "support/errors.hpp"
#include "support/key_value.hpp"
#include "support/text.hpp"
#include "support/units.hpp"
#include "support/user_file.hpp"

namespace contend {
namespace {

// The library crashes or hangs on some values, and ends the process with a status of its own on others.
void screen_flag(std::string& flag) {
  const bool is_time =
      flag.starts_with("--benchmark_min_time=") || flag.starts_with("--benchmark_min_warmup_time=");
  if (is_time && flag.ends_with('s')) flag.pop_back();  // as versions from 1.8 write it
  const auto [name, value] = split_key_value(flag);
  if (!value) return;
  if (is_time) parse_number(name, *value, 0, 3600);
  if (name == "--benchmark_repetitions") parse_integer(name, *value, 1, 10000);
}

// The library replaces the file of the last --benchmark_out, or else that of its environment variable.
void check_output_file(const std::vector<std::string>& flags, bool force) {
  const char* inherited = std::getenv("BENCHMARK_OUT");
  std::string file = inherited != nullptr ? inherited : "";
  for (const std::string& flag : flags) {
    if (const auto [name, value] = split_key_value(flag); name == "--benchmark_out" && value) file = *value;
  }
  if (!file.empty()) require_writable(file, force);
}

void initialize_library(std::vector<std::string>& flags) {
  std::vector<char*> arguments;
  for (std::string& flag : flags) arguments.push_back(flag.data());
  int count = static_cast<int>(arguments.size());
  arguments.push_back(nullptr);
  // Without this callback, the library would print its usage and exit with status 0.
  benchmark::Initialize(&count, arguments.data(), [] {
    throw InputError(
        "a format, time unit or colour is not one of Google Benchmark's; see `contend micro --help`");
  });
  if (count > 1) {
    throw InputError(
        fmt::format("'{}' is not a flag of Google Benchmark with a valid value; see `contend micro --help`",
                    abbreviate(arguments[1])));
  }
}

}  // namespace

void run_micro_benchmarks(std::vector<std::string> flags) {
  const bool force = std::erase(flags, "--force") > 0;
  std::for_each(flags.begin(), flags.end(), screen_flag);
  check_output_file(flags, force);
  // At the library's own half second a case, a full run would take minutes on a large host.
  if (std::getenv("BENCHMARK_MIN_TIME") == nullptr) flags.insert(flags.begin(), "--benchmark_min_time=0.1");
  flags.insert(flags.begin(), "contend");
  initialize_library(flags);
  native::micro::add_variant_cases();
  native::micro::add_peer_cases();
  native::micro::add_harness_cases();
  native::micro::add_host_cases();
  const std::size_t matched = benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  if (matched == 0)
    throw InputError("no case matches --benchmark_filter; --benchmark_list_tests names them all");
}

}  // namespace contend
