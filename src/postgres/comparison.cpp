#include "postgres/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/host.hpp"
#include "measure/planning.hpp"
#include "postgres/preparation.hpp"
#include "postgres/server_runner.hpp"
#include "support/printing.hpp"
#include "support/text.hpp"

namespace contend::postgres {
namespace {

constexpr int kDefaultRepeats = 10;

void warn_of_pitfalls(const Testbed& testbed, const std::vector<ServerConfig>& configs) {
  if (const std::string missing = explain_missing_counters(testbed.events); !missing.empty())
    print_warnings({missing});
  if (const std::optional<std::string> remark = remark_on_small_host()) print_warnings({*remark});
  warn_of_hot_branches(testbed, configs);
  const int clients = std::ranges::max(testbed.plan.clients);
  if (const int threads = std::ranges::max(configs, {}, &ServerConfig::threads).threads; threads > clients) {
    print_warnings({fmt::format("--set threads={} acts as {}, since pgbench has at most one for each client",
                                threads, clients)});
  }
}

[[noreturn]] void ask_for_machine(std::string_view what) {
  throw InputError(fmt::format("{} needs a simulated machine; add --machine NAME", abbreviate(what)));
}

class BuildSweep final : public Sweep {
 public:
  explicit BuildSweep(Request request)
      : events_(request.counters ? resolve_counters(*request.counters) : std::vector<CounterEvent>()),
        prepared_(std::move(request)) {}

  Plan draft() override {
    Plan plan{.experiment = "pg", .origin = "postgres", .machine = "native", .repeats = kDefaultRepeats};
    for (int clients = 1; clients <= 2 * usable_cpus(); clients *= 2) plan.clients.push_back(clients);
    plan.columns = prepared_.draft_columns();
    for (const Column& column : plan.columns) {
      for (const auto& [name, value] : column.settings) {
        if (name == "stall_timeout" || name.starts_with(kMachinePrefix)) ask_for_machine("--set " + name);
      }
    }
    return plan;
  }

  void complete(Plan& plan, const Execution& execution) override {
    testbed_.emplace(prepared_.complete(plan, execution)).events = events_;
    record_host(plan.provenance);
  }

  void prepare() override {
    warn_of_pitfalls(*testbed_, prepared_.configs);
    prepared_.make_builds_runnable();
    servers_.emplace(*testbed_).start(prepared_.configs);
  }

  // Servers that were measured at the same time would disturb each other.
  int jobs() const override { return 1; }

  Run run(const PlannedRun& planned) override { return servers_->run(planned); }

 private:
  std::vector<CounterEvent> events_;
  Preparation prepared_;
  std::optional<Testbed> testbed_;
  std::optional<ServerRunner> servers_;
};

}  // namespace

void warn_of_hot_branches(const Testbed& testbed, const std::vector<ServerConfig>& configs) {
  const int scale = std::ranges::min(configs, {}, &ServerConfig::scale).scale;
  const int clients = std::ranges::max(testbed.plan.clients);
  if (!testbed.workload.has(Script::Kind::tpcb) || scale >= clients) return;
  print_warnings(
      {fmt::format("at scale {0}, tpcb's clients queue for the rows of pgbench_branches; try --set scale={1}",
                   scale, clients)});
}

std::unique_ptr<Sweep> sweep_of_builds(Request request) {
  if (request.exact) ask_for_machine("--exact");
  if (request.match) ask_for_machine("--match");
  if (request.affinity != "none") ask_for_machine("--affinity");
  return std::make_unique<BuildSweep>(std::move(request));
}

}  // namespace contend::postgres
