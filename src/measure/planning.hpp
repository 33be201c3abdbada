// From what the user asked for to a plan, with defaults that fit the machine.
#pragma once

#include "catalog/experiments.hpp"
#include "measure/engine_runner.hpp"
#include "measure/model_error.hpp"

namespace contend {

struct Request {
  std::string experiment;  // or a file of subjects
  std::string machine = "native";
  std::vector<std::string> variants;  // empty: the experiment's
  std::vector<std::string> with;
  std::optional<std::string> workload;
  std::vector<std::string> assignments;  // the arguments of --set
  std::vector<std::string> load{};       // files with variants and workloads
  std::string cxxflags{};
  std::optional<std::string> on{};  // a release in place of the experiment's
  Choices settings{};  // override the experiment's and the release's, and are overridden by --set
};

// The plan has its columns, and its default clients. Its repeats are 0 until finish_plan. Sets the profile
// and the columns of `options`.
Plan draft_plan(const Request& request, RunOptions& options);

// Records this host's topology and facts. It takes about 50 ms.
void record_host(Provenance& provenance);

// Says that this host is too small to show contention, if it is, and what to simulate instead.
std::optional<std::string> remark_on_small_host(const std::optional<Discussion>& discussion = {});

// Records the model's range and the topology, given the simulated machine of each column.
void record_model(Plan& plan, const std::vector<MachineProfile>& profiles, SimulatedCode code);

// Once the user's own choices are in: fills in the repeats, and natively the duration, for about 30 s in all.
// Adds the host's facts, and the notes that a reader of the table needs.
void finish_plan(Plan& plan, const RunOptions& options);

}  // namespace contend
