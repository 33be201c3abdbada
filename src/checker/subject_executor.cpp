#include "checker/subject_executor.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <numeric>

#include "support/errors.hpp"

namespace contend::checking {
namespace {

// The plots of size 0 have up to 8 operations for each client. Those of size K have up to 10 * 4^K, which by
// default is enough to go twice round a ring of 1,024 slots.
constexpr int kShortPlot = 8;
constexpr int kDefaultOperations = 2560;

constexpr Duration kLongestConstructor = 5s;

int longest_of_size(std::uint32_t size) { return size == 0 ? kShortPlot : 10 << 2 * std::min(size, 10U); }

// Lets another client run only between operations, or when one waits.
class OneAtATime final : public Chooser {
 public:
  // Client `first` does all of its operations, and then the next in turn.
  explicit OneAtATime(TaskId first) : first_(first) {}
  explicit OneAtATime(Random& random) : random_(&random) {}

  int choose(const Choice& choice, const Answers& answers) override {
    if (choice.kind != Choice::Kind::who_runs) return answers.usual;
    if (first_) return *std::exchange(first_, std::nullopt);
    if (random_ == nullptr || (answers.usual == choice.task && !answers.unlocked)) return answers.usual;
    return next_in_turn(answers.yielding ? answers.unforced : answers.possible,
                        static_cast<TaskId>(random_->below(8)));
  }

 private:
  std::optional<TaskId> first_;
  Random* random_ = nullptr;
};

}  // namespace

std::uint32_t plot_sizes(const CheckRequest& request) {
  const int max = request.operations.value_or(request.preemptions ? kShortPlot : kDefaultOperations);
  std::uint32_t sizes = 1;
  while (longest_of_size(sizes - 1) < max) ++sizes;
  return sizes;
}

// Most plots are small, since their findings are the easiest to read. In half of them all clients do equally
// many operations, so that producers and consumers often match.
void draw_plot(SubjectPlot& plot, std::uint32_t input_seed, const CheckRequest& request) {
  static constexpr std::array kClients{2, 2, 2, 2, 3, 3, 3, 4, 4};
  static constexpr std::array kOperations{1, 2, 2, 3, 3, 3, 4, 4, 5, kShortPlot};
  Random random(input_seed, kShortPlot);
  plot.seed = input_seed;
  plot.operations.resize(kClients[random.below(kClients.size())]);
  const std::uint32_t size = input_seed / Sampler::kInputSeeds;
  const int drawn = kOperations[random.below(kOperations.size())];
  const int max =
      std::min(size > 0 ? longest_of_size(size) : drawn, request.operations.value_or(kDefaultOperations));
  const bool are_equal = random.below(2) == 0;
  for (int& operations : plot.operations)
    operations = are_equal ? max : 1 + static_cast<int>(random.below(max));
}

SubjectExecutor::SubjectExecutor(SubjectCase& checked, std::optional<RunPurpose> purpose)
    : case_(checked),
      machine_(checked.deadline),
      watchdog_(machine_.effort(), checked.deadline),
      purpose_(purpose.value_or(RunPurpose::check)),
      tests_every_plot_(purpose.has_value()) {
  watch_building(watchdog_, checked.request, [&] { image_.emplace(checked.file); });
  SubjectMachine::Subject& subject = machine_.subject = {&*image_, &image_->definition(checked.name)};
  try {
    subject.object = image_->place(*subject.definition);
    image_->save();
    watch_building(watchdog_, checked.request,
                   [&] { subject.is_built = image_->construct(*subject.definition, subject.object); });
    if (subject.is_built) image_->save();
  } catch (const Finding& finding) {
    if (watchdog_.has_fired()) throw;
    failure_to_build_ = finding.what();
    return;
  }
  if (!checked.request.ignored_races.empty()) {
    debug_info().line_of(reinterpret_cast<const void*>(subject.definition->run));  // The first takes long.
    machine_.ignore_races([this](instrument::CodeAddress code) { return is_ignored(code); });
  }
  if (image_->is_program()) measure_program();
  find_endless_spins();
  work_ = 0;
}

void watch_building(ScheduleWatchdog& watchdog, const CheckRequest& request,
                    const std::function<void()>& code) {
  try {
    watchdog.watch(request.budget ? Duration::max() : kLongestConstructor, code);
  } catch (const Finding& finding) {
    if (!watchdog.has_fired()) throw;
    throw Finding(fmt::format("{}; if it only needs more time, give a longer --budget", finding.what()));
  }
}

instrument::DebugInfo& SubjectExecutor::debug_info() {
  return debug_info_ ? *debug_info_ : debug_info_.emplace(case_.file, *image_);
}

bool SubjectExecutor::is_ignored(instrument::CodeAddress code) {
  const auto [known, is_new] = ignored_.try_emplace(code, false);
  if (is_new) {
    known->second = std::ranges::any_of(case_.request.ignored_races, [&](const std::filesystem::path& line) {
      return line.filename() == debug_info().line_of(code);
    });
  }
  return known->second;
}

const Outcome& SubjectExecutor::run_plot(RunPurpose purpose, Chooser& chooser, Trace* trace) {
  static const Outcome kHang = ScheduleWatchdog::hang();
  constexpr std::uint64_t kWorkOfRestoring = 8;
  constexpr std::uint64_t kPagesInCache = 256;
  image_->restore();
  watchdog_.watch(ScheduleWatchdog::usual_patience(), [&] { machine_.run(plot_, purpose, chooser, trace); });
  // Each access may have written a page that has to be restored.
  const std::uint64_t steps = machine_.effort() / Scheduler::kEffortOfStep;
  const std::uint64_t pages = (image_->globals().size() + image_->heap().saved_size()) / 4096;
  work_ += kWorkOfRestoring + 2 * steps + (pages > kPagesInCache ? 4 * std::min(pages, 4 * steps) : 0);
  if (machine_.ending().has_too_many_threads) {
    throw InputError(
        fmt::format("{} has more than {} threads at once, which is the checker's limit; start fewer",
                    case_.name, kMaxTasks));
  }
  if (const Outcome& outcome = machine_.outcome();
      outcome.verdict == Verdict::invariant && outcome.message.starts_with(instrument::kCannotFollow))
    throw InputError(fmt::format("{} cannot be checked: {}", case_.file.source, outcome.message));
  if (!watchdog_.has_fired()) return machine_.outcome();
  work_ += ScheduleWatchdog::kWorkOfHang;
  return kHang;
}

void SubjectExecutor::measure_program() {
  Scripted usual;
  run_plot(RunPurpose::measure, usual);
  expected_choices_ = machine_.steps();
  if (!machine_.ending().was_cut_short) return;
  throw InputError(fmt::format(
      "{} had not ended after {} steps; a check runs it many times over, so give its loops fewer rounds",
      case_.file.source, machine_.effort() / Scheduler::kEffortOfStep));
}

// Every executor tries the same schedules here, so that a replay token means the same in all of them.
void SubjectExecutor::find_endless_spins() {
  constexpr int kSchedules = 96;
  constexpr std::uint64_t kMaxWork = 2000000;
  Sampler sampler(Random(), 8);
  const auto passes = [&](std::uint32_t input_seed, Chooser& chooser) {
    if (!image_->is_program()) draw_plot(plot_, input_seed, {});
    plot_.is_uneven = true;
    const Verdict verdict = run_plot(RunPurpose::find_endless_spins, chooser).verdict;
    tests_every_plot_ |= machine_.ending().stalled;
    return verdict == Verdict::ok;
  };
  for (int failures = 0, schedule = 0; schedule < kSchedules && failures < 4 && work_ < kMaxWork; ++schedule)
    failures += sampler.next(passes) ? 0 : 1;
}

void SubjectExecutor::choose_plot(std::uint32_t input_seed) {
  input_seed_ = input_seed;
  is_tested_ = image_->is_program();
  plot_.is_uneven = plot_.sleeps_may_end = false;
  if (!is_tested_) draw_plot(plot_, input_seed, case_.request);
  if (!is_tested_ && tests_every_plot_) test_plot();
}

// Whether a client may rightly be left waiting is decided as Line-Up decides it (Burckhardt, Dern, Musuvathi
// and Tan, 2010): it may if that also happens when the operations run one at a time.
void SubjectExecutor::test_plot() {
  is_tested_ = true;
  plot_.is_uneven = true;  // so that clients that have finished stay available in the trial runs
  plot_.is_uneven = stalls_one_at_a_time();
  plot_.sleeps_may_end = plot_.is_uneven && sleeps_may_end();
}

bool SubjectExecutor::stalls_one_at_a_time() {
  bool may_wait = false;
  const auto stalls = [&](OneAtATime chooser) {
    run_plot(RunPurpose::find_stall, chooser);
    may_wait |= machine_.ending().somebody_waited;
    return machine_.ending().stalled;
  };
  for (TaskId first = 0; first < std::ssize(plot_.operations) && !ScheduleWatchdog::has_seen_hang();
       ++first) {
    if (stalls(OneAtATime(first))) return true;
  }
  Random random(plot_.seed);
  for (int order = 0; order < (may_wait ? 24 : 2) && !ScheduleWatchdog::has_seen_hang(); ++order) {
    if (stalls(OneAtATime(random))) return true;
  }
  return false;
}

bool SubjectExecutor::sleeps_may_end() {
  for (TaskId first = 0; first < std::ssize(plot_.operations); ++first) {
    OneAtATime chooser(first);
    if (run_plot(RunPurpose::find_sleeps_that_end, chooser).verdict != Verdict::ok ||
        machine_.ending().a_sleep_ended)
      return true;
  }
  return false;
}

// Of two findings with the same steps, the one with the smaller plot is the simpler.
int SubjectExecutor::steps() const {
  return std::accumulate(plot_.operations.begin(), plot_.operations.end(), machine_.steps());
}

Outcome SubjectExecutor::run(std::uint32_t input_seed, Chooser& chooser, Trace* trace) {
  if (failure_to_build_) {
    work_ += ScheduleWatchdog::kWorkOfHang;
    return {Verdict::invariant, *failure_to_build_};
  }
  if (input_seed_ != input_seed) choose_plot(input_seed);
  const Outcome& outcome = run_plot(purpose_, chooser, trace);
  if (outcome.verdict != Verdict::ok && !is_tested_) {
    Scripted again(schedule());
    test_plot();
    return run(input_seed, again, trace);
  }
  const SubjectMachine::Ending& ending = machine_.ending();
  if (ending.saw_access && !ending.was_cut_short && !case_.saw_access.load(std::memory_order_relaxed))
    case_.saw_access = true;
  if (outcome.verdict != Verdict::ok) return outcome;
  try {
    const SubjectMachine::Subject& subject = machine_.subject;
    if (ending.needs_audit)
      watchdog_.watch(ScheduleWatchdog::usual_patience(),
                      [&] { instrument::Image::audit(*subject.definition, subject.object); });
  } catch (const Finding& finding) {
    work_ += watchdog_.has_fired() ? ScheduleWatchdog::kWorkOfHang : 0;
    return {.verdict = Verdict::invariant, .message = finding.what(), .at_rest = true};
  }
  return {};
}

}  // namespace contend::checking
