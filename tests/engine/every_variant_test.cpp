// Each variant in the registry runs a mix of all workloads, and the engine is audited.
#include <gtest/gtest.h>

#include <algorithm>

#include "engine/common/trial.hpp"
#include "engine/heap_counter.hpp"
#include "engine/small_config.hpp"
#include "machine/native/native_machine.hpp"

#ifdef WITH_SIMULATED_MACHINE
#include "catalog/machine_profile.hpp"
#include "machine/simulated/simulated_machine.hpp"
#endif

namespace contend {
namespace {

struct VariantCase {
  std::string axis;
  VariantInfo info;
};

std::ostream& operator<<(std::ostream& stream, const VariantCase& tested) {
  return stream << tested.info.name;
}

std::vector<VariantCase> every_variant() {
  std::vector<VariantCase> cases;
  for (const Axis& axis : axes()) {
    for (const VariantInfo& info : axis.variants) cases.push_back({axis.name, info});
  }
  return cases;
}

EngineConfig config_with(const VariantCase& tested) {
  EngineConfig config = small_config();
  config.variants[tested.axis] = {tested.info.name, std::min(tested.info.default_parameter, 3)};
  // An unsafe variant may rightly fail among writers.
  if (!tested.info.unsafe.empty()) config.workloads = {{"select-only", 6}, {"partition-scan", 1}};
  return config;
}

void run_and_audit(const EngineBuild& build, Machine& machine, const EngineConfig& config) {
  constexpr std::uint64_t kTransactions = 1500;

  const std::unique_ptr<Trial> trial = build.start(machine, config, WarmPool(), {});
  trial->set_phase(Phase::measuring);
  Machine::State state = Machine::State::running;
  for (int slices = 0; slices < 30000 && state == Machine::State::running; ++slices) {
    state = machine.run_for(2ms);
    if (slices < 4 || trial->transactions() < kTransactions) continue;
    trial->set_phase(Phase::stopping);
    machine.end_rests();
  }
  machine.halt();
  ASSERT_EQ(state, Machine::State::finished) << machine.failure() << '\n' << trial->describe_waits();
  EXPECT_NO_THROW(trial->audit());
  EXPECT_GT(trial->totals().counts.value()[Count::buffer_misses], 0U);
}

void run_natively(const EngineConfig& config) {
  static native::Host host;
  const EngineBuild& build = native::engine_build();
  native::NativeMachine machine(host, config.arena_bytes(build.needs(config)), 1);
  const std::uint64_t allocations = allocations_by_other_threads();
  run_and_audit(build, machine, config);
  EXPECT_EQ(allocations_by_other_threads(), allocations) << "a task used the heap";
}

class EveryVariant : public testing::TestWithParam<VariantCase> {};

TEST_P(EveryVariant, PassesTheAuditOnThreads) { run_natively(config_with(GetParam())); }

#ifdef WITH_SIMULATED_MACHINE
TEST_P(EveryVariant, PassesTheAuditSimulated) {
  static const MachineProfile profile = load_profile("xeon-8354h-2s");
  EngineConfig config = config_with(GetParam());
  config.clients = 14;
  config.sockets = 2;
  config.reconnect = true;
  const EngineBuild& build = simulated::engine_build();
  simulated::SimulatedMachine machine(profile.parameters, config.arena_bytes(build.needs(config)), 1);
  run_and_audit(build, machine, config);
}
#endif

INSTANTIATE_TEST_SUITE_P(Registry, EveryVariant, testing::ValuesIn(every_variant()), [](const auto& tested) {
  std::string name = tested.param.axis + '_' + tested.param.info.name;
  std::replace_if(
      name.begin(), name.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name;
});

TEST(Settings, ReconnectingClientsWithTasksOfTheirOwn) {
  EngineConfig config = small_config();
  config.handoff = Handoff::wake;
  config.reconnect = true;
  run_natively(config);
}

TEST(Settings, AsynchronousCommitToAFileThatKeepsOnlyATail) {
  EngineConfig config = small_config();
  config.wal.synchronous_commit = false;
  config.wal.directory = testing::TempDir();
  config.wal.retained_bytes = 96 << 10;
  run_natively(config);
}

TEST(Settings, OverflowingClientsBesideALongTransactionWithTinyStatusPages) {
  for (const char* variant : {"single", "banked"}) {
    EngineConfig config = small_config();
    config.variants["slru"] = {variant};
    config.workloads = {{"savepoints", 1}, {"tpcb", 3}, {"select-only", 3}};
    config.settings.parse("savepoint_share", "50");
    config.long_transaction = 50000;
    config.slru.xids_per_status_page = config.slru.xids_per_parent_page = 64;
    config.status_slots = config.parent_slots = 32;
    run_natively(config);
  }
}

TEST(Settings, CommitDelayWithoutGroupClearingOrHashGrowth) {
  EngineConfig config = small_config();
  config.wal.commit_delay = 20us;
  config.wal.commit_siblings = 1;
  config.group_clear = config.hash_growth = config.content_lock_inside = false;
  run_natively(config);
}

}  // namespace
}  // namespace contend
