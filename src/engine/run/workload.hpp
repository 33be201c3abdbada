// A workload: the tables that it needs, and one transaction on them.
#pragma once

#include "engine/run/session.hpp"

namespace contend::ON_MACHINE {

// A workload's constructor declares its tables in `schema` and raises `needs`.
struct WorkloadSetup {
  const EngineConfig& config;
  Schema schema{};
  Needs needs{};

  // pgbench's largest table.
  const Table& accounts() { return schema.table("pgbench_accounts", config.scale * 100000, true); }
};

class Workload : public Pluggable<Workload, WorkloadSetup, WorkloadInfo> {
 public:
  virtual void run_transaction(Session& session) const = 0;

  // Adds the pages of indexed tables that a transaction reads, for warming the pool.
  virtual void sample_pages(Random& /*random*/, std::vector<PageId>& /*pages*/) const {}

  // After the run, with every change on the disk. Throws a Finding.
  virtual void audit(const Disk& /*disk*/) const {}

 protected:
  static void sample_lookup(const Table& table, Random& random, std::vector<PageId>& pages) {
    table.for_path(static_cast<std::uint32_t>(random.below(table.rows)),
                   [&](PageId page) { pages.push_back(page); });
  }
};

// The workloads of a configuration, drawn by weight.
class WorkloadMix {
 public:
  explicit WorkloadMix(const EngineConfig& config) : setup_{config} {
    for (const WorkloadShare& share : config.workloads) {
      total_weight_ += share.weight;
      parts_.push_back({Registry<Workload>::make({share.name}, setup_), total_weight_});
    }
  }

  const Schema& schema() const { return setup_.schema; }
  const Needs& needs() const { return setup_.needs; }

  const Workload& draw(Random& random) const {
    if (parts_.size() == 1) return *parts_.front().workload;
    const std::uint64_t ticket = random.below(total_weight_);
    return *std::find_if(parts_.begin(), parts_.end(), [&](const Part& part) {
              return ticket < part.below;
            })->workload;
  }

  void audit(const Disk& disk) const {
    for (const Part& part : parts_) part.workload->audit(disk);
  }

 private:
  struct Part {
    std::unique_ptr<Workload> workload;
    std::uint64_t below;
  };

  WorkloadSetup setup_;
  std::vector<Part> parts_;
  std::uint64_t total_weight_ = 0;
};

}  // namespace contend::ON_MACHINE
