// Makes a workload file from the samples of one or more scripts.
#pragma once

#include "capture/steps.hpp"
#include "support/json.hpp"

namespace contend::postgres {

// CPU time for each run of a script, to be divided among its round trips.
struct LocalWork {
  double server_seconds = 0;
  double client_seconds = 0;
};

class WorkloadDraft {
 public:
  // The scripts and their samples are in the same order, and must outlive the draft.
  WorkloadDraft(const std::vector<Script>& scripts, const std::vector<Samples>& samples,
                const std::map<Oid, Relation>& relations);

  // A script makes one transaction for each path that it takes through its branches.
  Json transactions(std::size_t script, LocalWork work, bool with_sleeps) const;

  // The text of a file with these transactions. `captured` says where it comes from.
  std::string file(const Json& transactions, const Json& captured) const;

 private:
  // The runs of a script that sent the same statements.
  struct Branch {
    std::vector<Executions> inspected;  // for each statement
    std::vector<Executions> timed;
    double share = 0;
    std::vector<Json> steps;
  };

  static std::vector<Branch> branches_of(const Samples& samples);
  void describe(Branch& branch);

  const std::vector<Script>& scripts_;
  const std::vector<Samples>& samples_;
  Tables tables_;
  Observations observations_;
  std::vector<std::vector<Branch>> branches_;  // of each script
};

}  // namespace contend::postgres
