#include "machine/simulated/parameters.hpp"

namespace contend {

std::span<const ParameterSpec> parameter_specs() {
  using enum ParameterSpec::Matters;
  static constexpr ParameterSpec kSpecs[] = {
#define PARAMETER(name, ...) {#name, &MachineParameters::name, __VA_ARGS__},
#include "machine/simulated/parameters.def"
#undef PARAMETER
  };
  return kSpecs;
}

}  // namespace contend
