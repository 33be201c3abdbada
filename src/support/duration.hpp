#pragma once

#include <chrono>

namespace contend {

using Duration = std::chrono::nanoseconds;
using namespace std::chrono_literals;

constexpr double to_seconds(Duration duration) { return static_cast<double>(duration.count()) / 1e9; }

}  // namespace contend
