#include "checker/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <ctime>
#include <limits>
#include <map>
#include <mutex>
#include <thread>

namespace contend::checking {
namespace {

using WallClock = std::chrono::steady_clock;

constexpr std::uint64_t kWorkInARound = 250000;  // of one variant, in all its scenarios
constexpr std::uint64_t kSchedulesInATurn = 256;
constexpr std::uint64_t kSchedulesPerLargeInput = 4;
constexpr std::uint64_t kWorkBetweenClockReadings = 10000;
constexpr std::uint64_t kEndless = std::numeric_limits<std::uint64_t>::max() >> 20;

class Search {
 public:
  Search(const std::vector<SearchedCase>& cases, const MakeExecutor& make_executor,
         const CheckRequest& request, Effort effort)
      : cases_(cases),
        make_executor_(make_executor),
        request_(request),
        effort_(effort),
        turns_(rounds() * cases.size()),
        end_(turns_) {
    result_.tallies.resize(cases.size());
  }

  SearchResult run() {
    const std::clock_t cpu_before = std::clock();
    {
      std::vector<std::jthread> helpers;
      for (int job = 1; job < request_.jobs; ++job) helpers.emplace_back([this] { take_turns(); });
      take_turns();
    }
    if (error_) std::rethrow_exception(error_);
    if (request_.budget) result_.deadline_to_shrink = start_ + *request_.budget + 500ms;
    result_.cpu_time = Duration((std::clock() - cpu_before) * (Duration(1s).count() / CLOCKS_PER_SEC));
    return std::move(result_);
  }

 private:
  struct Turn {
    std::uint64_t number;
    std::size_t checked;
    std::uint64_t round;
    std::uint64_t schedules = 0;
    std::uint64_t work = 0;
    bool completed = true;
    bool met_bug = false;
    std::vector<Site> fences{};
    std::optional<Witness> witness{};
  };

  // An exhaustive search goes through the plots with no preemption, then with one, and so on.
  std::uint64_t rounds() const {
    if (request_.preemptions) return static_cast<std::uint64_t>(*request_.preemptions + 1) * request_.plots;
    if (request_.schedules) return (*request_.schedules + kSchedulesInATurn - 1) / kSchedulesInATurn;
    return request_.budget ? kEndless : effort_.rounds;
  }

  bool is_out_of_time() const { return request_.budget && WallClock::now() - start_ >= *request_.budget; }

  void take_turns() {
    try {
      const std::unique_ptr<CaseExecutor> executor = make_executor_();
      while (!is_out_of_time()) {
        const std::uint64_t number = next_++;
        if (number >= end_) return;
        Turn turn{number, number % cases_.size(), number / cases_.size()};
        executor->select(turn.checked, effort_.collects_fences ? &turn.fences : nullptr);
        const std::uint64_t work_before = executor->work();
        request_.preemptions ? search_exhaustively(*executor, turn) : search_at_random(*executor, turn);
        turn.work = executor->work() - work_before;
        hand_in(std::move(turn));
      }
    } catch (...) {
      const std::lock_guard lock(mutex_);
      error_ = std::current_exception();
      end_ = 0;
    }
  }

  // False if the turn is over.
  bool attempt(CaseExecutor& executor, Turn& turn, std::uint32_t input_seed, Chooser& chooser) const {
    turn.witness = executor.attempt(input_seed, chooser);
    turn.met_bug = turn.met_bug || executor.met_bug();
    return !turn.witness;
  }

  // Every fourth round begins with a round's work on large inputs.
  void search_at_random(CaseExecutor& executor, Turn& turn) const {
    const SearchedCase& checked = cases_[turn.checked];
    const Random random(hash_of(checked.name, request_.seed), turn.round);
    const std::uint32_t large_sizes = turn.round % 4 == 3 ? executor.input_sizes() - 1 : 0;
    Sampler small(random, executor.schedules_per_input(), 0, executor.expected_choices());
    Sampler large(random, kSchedulesPerLargeInput, large_sizes == 0 ? 0 : 1 + turn.round / 4 % large_sizes);
    const auto passes = [&](std::uint32_t input_seed, Chooser& chooser) {
      return attempt(executor, turn, input_seed, chooser);
    };
    const auto share = static_cast<std::uint64_t>(std::ceil(kWorkInARound * checked.share));
    const std::uint64_t schedules =
        request_.schedules ? std::min(kSchedulesInATurn, *request_.schedules - turn.round * kSchedulesInATurn)
                           : kEndless;
    for (std::uint64_t before = executor.work(), next_reading = 0; turn.schedules < schedules;) {
      const std::uint64_t work = executor.work() - before;
      if (work >= share && !request_.schedules) return;
      if (work > next_reading) {
        if (turn.number >= end_ || is_out_of_time()) return;
        next_reading = work + kWorkBetweenClockReadings;
      }
      ++turn.schedules;
      if (!(large_sizes > 0 && work < share ? large : small).next(passes)) return;
    }
  }

  void search_exhaustively(CaseExecutor& executor, Turn& turn) const {
    const std::uint32_t input_seed =
        exhaustive_input(request_, turn.round % request_.plots, executor.input_sizes());
    Schedule script;
    turn.completed =
        explore(executor, turn, input_seed, script, static_cast<int>(turn.round / request_.plots));
  }

  // Tries every schedule that begins as `script` does and forces up to `allowed` more deviations. Schedules
  // that force fewer are run but not counted, because an earlier round counted them.
  bool explore(CaseExecutor& executor, Turn& turn, std::uint32_t input_seed, Schedule& script,
               int allowed) const {
    if (turn.number >= end_ || is_out_of_time()) return false;
    Exploring chooser(script, allowed > 0);
    if (allowed == 0) ++turn.schedules;
    if (!attempt(executor, turn, input_seed, chooser)) return false;
    for (const Exploring::Branch& branch : chooser.branches) {
      script.push_back(branch.deviation);
      if (!explore(executor, turn, input_seed, script, allowed - (branch.forced ? 1 : 0))) return false;
      script.pop_back();
    }
    return true;
  }

  // Turns are added to the result in order, so that turns after the first finding do not affect it.
  void hand_in(Turn turn) {
    const std::lock_guard lock(mutex_);
    if (turn.witness) end_ = std::min(end_.load(), turn.number + 1);
    waiting_.emplace(turn.number, std::move(turn));
    for (; added_ < end_ && waiting_.contains(added_); waiting_.erase(added_++)) add(waiting_.at(added_));
    if (!request_.progress) return;
    const double by_time =
        request_.budget ? to_seconds(WallClock::now() - start_) / to_seconds(*request_.budget) : 0;
    request_.progress(std::max(by_time, static_cast<double>(added_) / static_cast<double>(turns_)));
  }

  void add(const Turn& turn) {
    Tally& tally = result_.tallies[turn.checked];
    tally.schedules += turn.schedules;
    tally.met_bug = tally.met_bug || turn.met_bug;
    for (const Site& site : turn.fences) tally.fences.insert(source_of(site));
    if (turn.witness) result_.hit = {turn.checked, *turn.witness};
    const bool has_fixed_length = !request_.budget && !request_.schedules && !request_.preemptions;
    if (effort_.max_work && (work_ += turn.work) >= *effort_.max_work && has_fixed_length)
      end_ = turn.number + 1;
    if (!turn.completed) cut_short_.insert(turn.checked);
    if (request_.preemptions && !cut_short_.contains(turn.checked) && (turn.round + 1) % request_.plots == 0)
      ++tally.exhausted;
  }

  const std::vector<SearchedCase>& cases_;
  const MakeExecutor& make_executor_;
  const CheckRequest& request_;
  const Effort effort_;
  const std::uint64_t turns_;
  const WallClock::time_point start_ = WallClock::now();
  std::atomic<std::uint64_t> next_{0};
  std::atomic<std::uint64_t> end_;

  std::mutex mutex_;  // guards all that follows
  std::map<std::uint64_t, Turn> waiting_;
  std::uint64_t added_ = 0;
  std::uint64_t work_ = 0;
  std::set<std::size_t> cut_short_;
  SearchResult result_;
  std::exception_ptr error_;
};

}  // namespace

SearchResult search(const std::vector<SearchedCase>& cases, const MakeExecutor& make_executor,
                    const CheckRequest& request, Effort effort) {
  return Search(cases, make_executor, request, effort).run();
}

std::uint32_t exhaustive_input(const CheckRequest& request, std::uint64_t plot, std::uint32_t sizes) {
  return static_cast<std::uint32_t>((sizes - 1 - plot % sizes) * Sampler::kInputSeeds +
                                    Random(request.seed, plot).below(Sampler::kInputSeeds));
}

std::uint64_t hash_of(const std::string& text, std::uint64_t seed) {
  for (const char c : text) seed = mix(seed + static_cast<unsigned char>(c));
  return seed;
}

std::string source_of(Site site) {
  const std::string_view path = site.file_name();
  const std::size_t folder_end = path.rfind('/');
  const bool has_folder = folder_end != std::string_view::npos && folder_end > 0;
  return fmt::format("{}:{}", path.substr(has_folder ? path.rfind('/', folder_end - 1) + 1 : 0), site.line());
}

}  // namespace contend::checking
