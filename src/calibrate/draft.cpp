#include "calibrate/draft.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/names.hpp"

namespace contend::calibrate {
namespace {

double tidy(const ParameterSpec& spec, double value) {
  if (spec.matters == ParameterSpec::Matters::topology) return value;
  return std::clamp(std::stod(fmt::format("{:.3g}", value)), spec.min, spec.max);
}

}  // namespace

const ParameterSpec& spec_of(const std::string& parameter) {
  return find_named("machine parameter", parameter, parameter_specs());
}

Draft::Draft(const MachineProfile& base_profile) : base(base_profile), profile(base_profile) {
  profile.is_fitted = false;
  for (auto& [parameter, source] : profile.sources) {
    source.note = fmt::format("taken from {}{}{}", base.name, source.note.empty() ? "" : ": ", source.note);
    // Whatever was measured or published of the base is only a guess about this machine.
    source.origin = "guessed";
  }
}

void Draft::measure(const std::string& parameter, std::optional<double> value, const std::string& how) {
  // A difference of two timings can come out negative.
  if (!value || !std::isfinite(*value) || *value < spec_of(parameter).min / 2) {
    warnings.push_back(
        fmt::format("{} could not be measured, and is taken from {}; try again when the host is idle",
                    parameter, base.name));
    return;
  }
  profile.set(parameter, tidy(spec_of(parameter), *value), {"measured", how});
  measured.insert(parameter);
}

void Draft::scale_with(const std::string& parameter, const std::string& like) {
  if (!measured.contains(parameter) && measured.contains(like)) scale_like(profile, base, parameter, like);
}

void Draft::finish() {
  scale_with("near_occupancy_ns", "near_latency_ns");
  scale_with("read_occupancy_ns", "near_latency_ns");
  scale_with("far_occupancy_ns", "far_latency_ns");
  scale_with("remote_occupancy_ns", "remote_latency_ns");
  profile.check();
}

}  // namespace contend::calibrate
