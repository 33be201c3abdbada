#include "postgres/profiled/server_target.hpp"

#include "postgres/simulated/virtual_sweep.hpp"
#include "support/errors.hpp"

namespace contend::postgres {
namespace {

class ServerTarget final : public profiler::Target {
 public:
  explicit ServerTarget(Request request) : sweep_(sweep_in_virtual_time(std::move(request))) {}

  ProbedSweep& sweep() override { return *sweep_; }

  Plan draft() override {
    Plan plan = sweep_->draft();
    plan.clients = {plan.clients.back()};
    plan.repeats = 1;
    return plan;
  }

  void check_advice() const override {
    throw InputError(
        "--advice tries the engine's releases and variants; for real PostgreSQL, use --what-if, or give "
        "columns "
        "with --patch, --define or --set");
  }

  profiler::Advice advice(const profiler::Profile& /*profile*/, const Plan& /*plan*/) override { return {}; }

 private:
  std::unique_ptr<ProbedSweep> sweep_;
};

}  // namespace

std::unique_ptr<profiler::Target> server_target(Request request) {
  if (request.machine == "native") {
    throw InputError(
        "a profile of real PostgreSQL needs to see each access, which only a simulation can; add --machine "
        "NAME, "
        "such as xeon-8354h-2s. On this host, `contend pg --details` samples the wait events");
  }
  return std::make_unique<ServerTarget>(std::move(request));
}

}  // namespace contend::postgres
