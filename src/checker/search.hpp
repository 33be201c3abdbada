// Searching cases for a finding, on several threads.
//
// The search is cut into rounds, in which each case gets one turn. What a turn does depends only on the seed,
// the case and the round, and the finding that counts is that of the earliest turn. So the result is the same
// for any number of threads, unless the time runs out.
#pragma once

#include <memory>
#include <set>

#include "checker/check.hpp"
#include "checker/replay.hpp"

namespace contend::checking {

struct Tally {
  std::uint64_t schedules = 0;
  int exhausted = -1;  // the most preemptions with which every schedule was tried
  bool met_bug = false;
  std::set<std::string> fences;  // as FILE:LINE
};

struct SearchResult {
  struct Hit {
    std::size_t checked;  // which case
    Witness witness;
  };

  std::vector<Tally> tallies;  // for each case
  std::optional<Hit> hit;
  Duration cpu_time{};
  Deadline deadline_to_shrink = Deadline::max();  // a little after the budget
};

struct Effort {
  // The length of a random search without --budget or --schedules. In a round, a variant gets about 10 ms.
  std::uint64_t rounds = 1;
  bool collects_fences = false;

  // Such a search also ends after this much work, since a turn takes long if a single schedule does.
  std::optional<std::uint64_t> max_work{};
};

// A case, as far as the search knows it.
struct SearchedCase {
  std::string name;  // seeds its random schedules
  double share = 1;  // of the work of a round
};

// Each search thread calls this once, to make its own executor.
using MakeExecutor = std::function<std::unique_ptr<CaseExecutor>()>;

SearchResult search(const std::vector<SearchedCase>& cases, const MakeExecutor& make_executor,
                    const CheckRequest& request, Effort effort);

// The seed of one of the plots that an exhaustive search covers. The first has the largest size.
std::uint32_t exhaustive_input(const CheckRequest& request, std::uint64_t plot, std::uint32_t sizes);

std::uint64_t hash_of(const std::string& text, std::uint64_t seed);

// Such as "wal/ring.cpp:15".
std::string source_of(Site site);

}  // namespace contend::checking
