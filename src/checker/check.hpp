// The interface of `contend check`: the request, and the report of the search.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "support/duration.hpp"

namespace contend {

struct CheckRequest {
  // What to check, as the user wrote it.
  std::optional<std::string> experiment;
  std::vector<std::string> variants;
  std::vector<std::string> with;  // AXIS=VARIANT
  std::optional<std::string> scenario;
  std::optional<std::string> bug;
  std::optional<std::string> weakened;  // FILE:LINE
  std::optional<std::string> replay;
  std::optional<int> operations;           // the most that a client of a subject makes in a plot
  std::vector<std::string> ignored_races;  // FILE:LINE

  // With neither `budget` nor `schedules`, a random search does a fixed amount of work.
  std::optional<Duration> budget;
  std::optional<std::uint64_t> schedules;  // for each variant in each scenario
  std::optional<int> preemptions;          // makes the search exhaustive
  int plots = 4;                           // how many inputs of each scenario an exhaustive search covers
  std::uint64_t seed = 1;
  int jobs = 1;
  bool whole_trace = false;

  // Called with the share of the search that is done, by one thread at a time.
  std::function<void(double)> progress;
};

struct CheckFinding {
  struct TaskSummary {
    std::string name;
    std::string role;
    std::string state;  // such as "finished" or "asleep at lwlock/cas.cpp:49"
    std::vector<std::string> holds{};
    std::string awaits{};

    // These are for a process of PostgreSQL.
    std::string statement{};
    std::vector<std::string> stack{};  // the innermost frame first
    bool is_idle = false;
  };

  struct Step {
    std::string task;
    std::string source;  // FILE:LINE; empty for the scenario's notes and for steps that were left out
    std::string action;
    std::string scope{};
  };

  std::string message;
  std::string variant;  // AXIS=VARIANT
  std::vector<std::string> beside{};
  std::string scenario{};
  std::string scenario_summary{};
  std::vector<TaskSummary> tasks{};
  std::vector<Step> steps{};
  std::string replay{};
  std::optional<bool> unpatched_fails{};  // for a patch of PostgreSQL
};

// The axis of a report on PostgreSQL.
inline constexpr const char* kBuildAxis = "build";

struct CheckReport {
  struct Row {
    std::string axis;
    std::string variant;
    std::string scenario;
    std::uint64_t schedules;
    int exhausted;  // every schedule with up to this many preemptions was tried; -1 if not even with none
  };

  std::string verdict = "ok";
  std::uint64_t schedules = 0;
  bool exhaustive = false;
  int max_clients = 0;  // in the plots of an exhaustive search of subjects
  int max_operations = 0;
  Duration cpu_time{};
  std::vector<Row> rows;
  std::vector<std::string> remarks;
  std::optional<std::vector<std::string>> unrun_lines;  // after a pass of the user's code, by file
  std::optional<CheckFinding> finding;
};

// The outcome of a search with the memory ordering of one source line removed.
struct WeakenedLine {
  std::string source;
  std::string verdict;
  std::uint64_t schedules = 0;
  std::string replay{};
};

struct ScenarioSummary {
  std::string name;
  std::string summary;
};

// These throw an InputError for a request that makes no sense.
CheckReport check(const CheckRequest& request);

// Throws a Finding if the variants fail as they are.
std::vector<WeakenedLine> weaken_each_fence(const CheckRequest& request);

std::vector<ScenarioSummary> check_scenarios();

}  // namespace contend
