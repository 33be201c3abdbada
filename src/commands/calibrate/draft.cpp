#include "commands/calibrate/draft.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "support/names.hpp"

namespace contend::calibrate {
namespace {

double tidy(const FigureSpec& spec, double value) {
  if (spec.matters == FigureSpec::Matters::topology) return value;
  return std::clamp(std::stod(fmt::format("{:.3g}", value)), spec.least, spec.most);
}

}  // namespace

const FigureSpec& spec_of(const std::string& figure) {
  return find_named("machine figure", figure, figure_specs());
}

Draft::Draft(const MachineProfile& base_profile) : base(base_profile), profile(base_profile) {
  for (auto& [figure, source] : profile.sources) {
    source.note = fmt::format("taken from {}{}{}", base.name, source.note.empty() ? "" : ": ", source.note);
    // Whatever was measured or published of the base is only a guess about this machine.
    source.origin = "guessed";
  }
}

void Draft::measure(const std::string& figure, std::optional<double> value, const std::string& how) {
  // A difference of two timings can come out negative.
  if (!value || !std::isfinite(*value) || *value < spec_of(figure).least / 2) {
    warnings.push_back(
        fmt::format("{} could not be measured, and is taken from {}; try again when the host is idle", figure,
                    base.name));
    return;
  }
  profile.set(figure, tidy(spec_of(figure), *value), {"measured", how});
  measured.insert(figure);
}

void Draft::scale_with(const std::string& figure, const std::string& like) {
  if (measured.contains(figure) || !measured.contains(like)) return;
  const FigureSpec& spec = spec_of(figure);
  const auto guide = spec_of(like).member;
  profile.set(figure, tidy(spec, base.figures.*spec.member * profile.figures.*guide / base.figures.*guide),
              {"guessed", fmt::format("taken from {}, in proportion to {}", base.name, like)});
}

void Draft::finish() {
  scale_with("near_occupancy_ns", "near_latency_ns");
  scale_with("read_occupancy_ns", "near_latency_ns");
  scale_with("far_occupancy_ns", "far_latency_ns");
  scale_with("remote_occupancy_ns", "remote_latency_ns");
  profile.check();
}

}  // namespace contend::calibrate
