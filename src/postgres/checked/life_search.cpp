#include "postgres/checked/life_search.hpp"

#include <mutex>

#include "checker/search.hpp"
#include "postgres/simulated/jobs.hpp"
#include "support/errors.hpp"

namespace contend::postgres {
namespace {

// What the jobs have come to. An error waits here, because a life before it may yet have a finding.
struct Outcomes {
  std::mutex mutex;
  std::map<std::uint32_t, LifeResult> results;
  std::map<std::uint32_t, std::exception_ptr> errors;
};

// A life has millions of steps and cannot be shrunk, so it draws its own choosers, one for each round, and
// its seed alone replays it.
class LifeExecutor final : public checking::CaseExecutor {
 public:
  LifeExecutor(const VirtualTestbed& shared, const CheckedColumn& column, Jobs& jobs, LifeRequest request,
               Outcomes& outcomes)
      : shared_(shared), column_(column), job_(jobs), request_(request), outcomes_(outcomes) {
    request_.job = job_.number();
  }

  checking::Outcome run(std::uint32_t seed, checking::Chooser& /*chooser*/) override {
    work_ += kWorkOfLife;
    if (std::chrono::steady_clock::now() > request_.deadline) return {};
    request_.seed = seed;
    try {
      const LifeResult result = live_once(shared_, column_, request_);
      const std::scoped_lock lock(outcomes_.mutex);
      if (result.is_whole || result.finding) outcomes_.results.insert_or_assign(seed, result);
      return {.verdict = result.verdict};
    } catch (const InputError&) {
      const std::scoped_lock lock(outcomes_.mutex);
      outcomes_.errors[seed] = std::current_exception();
      return {.verdict = checking::Verdict::invariant};
    }
  }

  const checking::Schedule& schedule() const override { return no_deviations_; }
  int steps() const override { return 0; }
  std::uint64_t work() const override { return work_; }

 private:
  // It is more than a turn of the search has, so each turn is one life.
  static constexpr std::uint64_t kWorkOfLife = 50'000'000;

  const VirtualTestbed& shared_;
  const CheckedColumn& column_;
  const Jobs::Job job_;
  LifeRequest request_;
  Outcomes& outcomes_;
  const checking::Schedule no_deviations_;
  std::uint64_t work_ = 0;
};

}  // namespace

Lives search_lives(const VirtualTestbed& shared, const CheckedColumn& column, const CheckRequest& request,
                   const LifeSearch& extent) {
  Jobs jobs(request.jobs, shared.testbed, {column.server});
  LifeRequest life{.whole_trace = request.whole_trace};
  if (extent.budget) life.deadline = std::chrono::steady_clock::now() + *extent.budget;
  Outcomes outcomes;
  const auto make_executor = [&] {
    return std::make_unique<LifeExecutor>(shared, column, jobs, life, outcomes);
  };
  Lives lives;
  if (extent.first) {
    lives.count = 1;
    if (make_executor()->replay({*extent.first}).verdict != checking::Verdict::ok)
      lives.failed = extent.first;
  }
  if (!lives.failed && extent.count != 0) {
    CheckRequest limits{
        .seed = request.seed, .jobs = jobs.count(), .progress = extent.first ? nullptr : request.progress};
    if (!extent.count) limits.budget = extent.budget;
    const checking::SearchResult result =
        checking::search({{"pg"}}, make_executor, limits, {.rounds = extent.count.value_or(0)});
    lives.count = result.hit ? lives.count + result.tallies.front().schedules : outcomes.results.size();
    if (result.hit) lives.failed = result.hit->witness.input_seed;
  }
  if (lives.failed && outcomes.errors.contains(*lives.failed))
    std::rethrow_exception(outcomes.errors[*lives.failed]);
  lives.by_seed = std::move(outcomes.results);
  return lives;
}

}  // namespace contend::postgres
