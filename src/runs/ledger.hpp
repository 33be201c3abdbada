// The runs of one plan, gathered from wherever they were made: this process, a saved file, other hosts.
//
// The result depends only on which runs it holds, never on the order in which they came. That is why jobs,
// resuming and shards all give the bytes of one uninterrupted sweep.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "result/result.hpp"
#include "result/statistics.hpp"
#include "runs/plan.hpp"

namespace contend {

constexpr std::size_t kMaxPlanRuns = 200000;

// A result that has every point of the plan, but no runs.
Result outline_of(const Plan& plan);

// Throws InputError unless `result` records its plan, as those of `sweep` and `pg` do.
void require_plan(const Result& result, const std::string& source);

// The first difference between two recorded plans, such as "seed is 2, not 1". Builds are not compared.
std::optional<std::string> plan_difference(const Result& result, const Result& expected);

class Ledger {
 public:
  struct Gap {
    const Point* point;
    int repeat;
  };

  // Takes the plan and the points of `outline`, and none of its runs.
  explicit Ledger(Result outline);

  bool has(const std::string& column, int clients, int repeat) const;

  // False, and nothing changes, if the run is already there or is not in the plan.
  bool add(const std::string& column, int clients, Run run);

  // Returns how many of the runs were added.
  std::size_t add_all(const Result& other);

  // Copies what was added to a saved result of this plan after its runs: notes, the user's own keys, and the
  // sensitivity analysis of a finished sweep.
  void keep_additions_of(const Result& saved);
  void keep_notes_of(const Result& other);
  void add_note(const std::string& note) { result_.add_note(note); }

  std::size_t size() const { return size_; }

  // The shard, from 1, that makes the runs of one repeat at the plan's `row`th client count. They stay
  // together so that each pair is measured on one host. So do all the repeats of a row, if one simulation may
  // make them.
  int shard_of(std::size_t row, int repeat, int shards) const;

  // The runs that one shard still lacks.
  std::vector<Gap> gaps(int shard, int shards) const;

  // Brings the points up to date, and records which shard this is and how many of its runs are missing.
  const Result& result(int shard, int shards);

  // The result with only the points of one client count.
  Result row(int clients);

 private:
  void refresh(std::size_t position);

  Result result_;
  int repeats_;
  Stat stat_;
  std::map<std::pair<int, std::string>, std::size_t> positions_;
  std::vector<bool> stale_;  // for each point
  std::size_t size_ = 0;
};

}  // namespace contend
