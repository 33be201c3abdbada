#include "engine/run/connection.hpp"

namespace contend::ON_MACHINE {
namespace {

const Setting kWorkJitter(
    "work_jitter", Integer{0, 100}, 20,
    "the percentage by which local work varies either way, so that clients drift apart");

}  // namespace

Connection::Connection(const EngineConfig& config)
    : work_(config.work),
      jitter_percent_(config[kWorkJitter]),
      handoff_(config.handoff),
      longest_rest_(config[kStallTimeout] / 2) {}

}  // namespace contend::ON_MACHINE
