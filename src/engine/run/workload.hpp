// A workload: the tables that it needs, and one transaction on them.
#pragma once

#include "engine/audit.hpp"
#include "engine/run/branch_counts.hpp"
#include "engine/run/session.hpp"

namespace contend::ON_MACHINE {

// A workload's constructor declares its tables in `schema` and raises `needs`.
struct WorkloadSetup {
  const EngineConfig& config;
  Schema schema{};
  Needs needs{};
  BranchCounts branches{config.counts_branches};

  // pgbench's largest table.
  const Table& accounts() { return schema.table("pgbench_accounts", config.scale * 100000, true); }
};

class Workload : public Pluggable<Workload, WorkloadSetup> {
 public:
  static constexpr const char* kAxis = kWorkloadAxis;

  virtual void run_transaction(Session& session) const = 0;

  // Adds the pages of indexed tables that a transaction reads, for warming the pool.
  virtual void sample_pages(Random& /*random*/, std::vector<PageId>& /*pages*/) const {}

  // After the run, with every change on the disk. Throws a Finding.
  virtual void audit(const Disk& /*disk*/) const {}

 protected:
  static void sample_lookup(const Table& table, Random& random, std::vector<PageId>& pages);
};

}  // namespace contend::ON_MACHINE
