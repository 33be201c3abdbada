#pragma once

#include "engine/described/described_workload.hpp"
#include "engine/run/workload.hpp"

namespace contend::ON_MACHINE {

// The workloads of a configuration, drawn by weight.
class WorkloadMix {
 public:
  explicit WorkloadMix(const EngineConfig& config) : setup_{config} {
    for (const WorkloadShare& share : config.workloads) {
      total_weight_ += share.weight;
      parts_.push_back({share.file ? make_described_workload(setup_, share.name, share.file)
                                   : Registry<Workload>::make({share.name}, setup_),
                        total_weight_});
      if (config.workloads.size() > 1)
        parts_.back().branch = setup_.branches.add("the branch to the workload " + share.name);
    }
  }

  const Schema& schema() const { return setup_.schema; }
  const Needs& needs() const { return setup_.needs; }
  const BranchCounts& branches() const { return setup_.branches; }

  const Workload& draw(Random& random) const {
    if (parts_.size() == 1) return *parts_.front().workload;
    const std::uint64_t ticket = random.below(total_weight_);
    const Part& part = *std::ranges::upper_bound(parts_, ticket, {}, &Part::below);
    setup_.branches.take(part.branch);
    return *part.workload;
  }

  // A transaction's statements have consecutive query ids from this one. Each workload has its own range.
  std::uint64_t first_query_id(const Workload& workload) const {
    std::uint64_t position = 0;
    while (parts_[position].workload.get() != &workload) ++position;
    return position << 32;
  }

  void audit(const Disk& disk) const {
    for (const Part& part : parts_) part.workload->audit(disk);
  }

 private:
  struct Part {
    std::unique_ptr<Workload> workload;
    std::uint64_t below;
    std::size_t branch = 0;
  };

  WorkloadSetup setup_;
  std::vector<Part> parts_;
  std::uint64_t total_weight_ = 0;
};

}  // namespace contend::ON_MACHINE
