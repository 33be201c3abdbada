// Runs a workload that is given as data.
#pragma once

#include "engine/common/workload_description.hpp"
#include "engine/run/workload.hpp"

namespace contend::ON_MACHINE {

// Its tables are its own, and `name` tells them from those of other workloads in a failed audit.
std::unique_ptr<Workload> make_described_workload(WorkloadSetup& setup, const std::string& name,
                                                  std::shared_ptr<const WorkloadDescription> description);

}  // namespace contend::ON_MACHINE
