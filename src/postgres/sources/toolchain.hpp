#pragma once

#include <string>
#include <vector>

namespace contend::postgres {

// How a source is compiled. `configure` always sees the host's gcc.
struct Toolchain {
  std::string id = "plain";  // part of every key in the cache, so it must change whenever the compiler does
  std::string compiler;      // the absolute path of a program that `make` runs in place of gcc, or empty
  std::vector<std::string> configure_options{};  // `id` must tell these apart too
};

}  // namespace contend::postgres
