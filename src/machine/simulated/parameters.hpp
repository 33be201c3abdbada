// The parameters that describe a machine to the simulator. parameters.def lists and explains them.
#pragma once

#include <optional>
#include <span>

namespace contend {

struct MachineParameters {
#define PARAMETER(name, ...) double name;
#include "machine/simulated/parameters.def"
#undef PARAMETER

  int total_cores() const { return static_cast<int>(sockets * cores); }
  int total_threads() const { return static_cast<int>(sockets * cores * threads); }
};

struct ParameterSpec {
  // When a parameter has any effect.
  enum class Matters {
    topology,
    always,
    with_sockets,
    with_dies,
    with_siblings,
    with_writes,
    with_real_code,
    with_real_server
  };

  const char* name;
  double MachineParameters::*member;
  double min;
  double max;
  Matters matters;
  const char* meaning;
  std::optional<double> by_default{};
};

std::span<const ParameterSpec> parameter_specs();

}  // namespace contend
