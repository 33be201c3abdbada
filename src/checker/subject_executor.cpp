#include "checker/subject_executor.hpp"

#include <numeric>

#include "checker/choosers.hpp"
#include "support/errors.hpp"

namespace contend::checking {
namespace {

// Most plots are small, since their findings are the easiest to read. In half of them all clients do equally
// many operations, so that producers and consumers often match.
SubjectPlot draw_plot(std::uint32_t input_seed) {
  constexpr std::array kClients{2, 2, 2, 2, 3, 3, 3, 4, 4};
  constexpr std::array kMaxOperations{1, 2, 2, 3, 3, 3, 4, 4, 5, 8};
  Random random(input_seed, 8);
  SubjectPlot plot{input_seed, std::vector<int>(kClients[random.below(kClients.size())])};
  const int max = kMaxOperations[random.below(kMaxOperations.size())];
  const bool are_equal = random.below(2) == 0;
  for (int& operations : plot.operations)
    operations = are_equal ? max : 1 + static_cast<int>(random.below(max));
  return plot;
}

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
                        static_cast<TaskId>(random_->below(kMaxClients)));
  }

 private:
  std::optional<TaskId> first_;
  Random* random_ = nullptr;
};

}  // namespace

SubjectExecutor::SubjectExecutor(const instrument::CompiledFile& file, const std::string& name)
    : image_(file), definition_(image_.definition(name)) {
  try {
    object_ = image_.place(definition_);
    if (!image_.construct(definition_, object_)) throw Finding("the subject starts a thread");
  } catch (const Finding& finding) {
    failure_to_build_ = finding.what();
  }
  image_.save();
  machine_.emplace(image_, definition_, object_);
  if (!failure_to_build_) find_endless_spins();
}

Outcome SubjectExecutor::run_plot(RunPurpose purpose, Chooser& chooser, SubjectTrace* trace) {
  image_.restore();
  return machine_->run(plot_, purpose, chooser, trace);
}

// Every executor tries the same schedules here, so that a replay token means the same in all of them.
void SubjectExecutor::find_endless_spins() {
  constexpr int kSchedules = 96;
  constexpr std::uint64_t kSchedulesPerInput = 8;
  Sampler sampler(Random(), kSchedulesPerInput);
  const auto passes = [&](std::uint32_t input_seed, Chooser& chooser) {
    plot_ = draw_plot(input_seed);
    plot_.is_uneven = true;
    return run_plot(RunPurpose::find_endless_spins, chooser).verdict == Verdict::ok;
  };
  for (int failures = 0, schedule = 0; schedule < kSchedules && failures < 4; ++schedule)
    failures += sampler.next(passes) ? 0 : 1;
  plot_ = {};
}

// Whether a client may rightly be left waiting is decided as Line-Up decides it (Burckhardt, Dern, Musuvathi
// and Tan, 2010): it may if that also happens when the operations run one at a time.
void SubjectExecutor::choose_plot(std::uint32_t input_seed) {
  plot_ = draw_plot(input_seed);
  plot_.is_uneven = true;  // so that clients that have finished stay available in the trial runs
  plot_.is_uneven = stalls_one_at_a_time();
  plot_.sleeps_may_end = plot_.is_uneven && sleeps_may_end();
}

bool SubjectExecutor::stalls_one_at_a_time() {
  bool may_wait = false;
  const auto stalls = [&](OneAtATime chooser) {
    run_plot(RunPurpose::find_stall, chooser);
    may_wait |= machine_->ending().somebody_waited;
    return machine_->ending().stalled;
  };
  for (TaskId first = 0; first < std::ssize(plot_.operations); ++first) {
    if (stalls(OneAtATime(first))) return true;
  }
  Random random(plot_.seed);
  for (int order = 0; order < (may_wait ? 24 : 2); ++order) {
    if (stalls(OneAtATime(random))) return true;
  }
  return false;
}

bool SubjectExecutor::sleeps_may_end() {
  for (TaskId first = 0; first < std::ssize(plot_.operations); ++first) {
    OneAtATime chooser(first);
    const Outcome outcome = run_plot(RunPurpose::find_sleeps_that_end, chooser);
    if (outcome.verdict != Verdict::ok || machine_->ending().a_sleep_ended) return true;
  }
  return false;
}

// Of two findings with the same steps, the one with the smaller plot is the simpler.
int SubjectExecutor::steps() const {
  return std::accumulate(plot_.operations.begin(), plot_.operations.end(), machine_->steps());
}

Outcome SubjectExecutor::run(std::uint32_t input_seed, Chooser& chooser, SubjectTrace* trace) {
  constexpr std::uint64_t kRestoring = 40;
  work_ += kRestoring + (image_.globals().size() + image_.heap().saved_size()) / 1024;
  if (failure_to_build_) return {Verdict::invariant, *failure_to_build_};
  if (plot_.operations.empty() || plot_.seed != input_seed) choose_plot(input_seed);
  const Outcome outcome = run_plot(purpose_, chooser, trace);
  work_ += 4 * machine_->effort();
  if (!machine_->ending().is_at_rest) return outcome;
  try {
    instrument::Image::audit(definition_, object_);
  } catch (const Finding& finding) {
    return {.verdict = Verdict::invariant, .message = finding.what(), .at_rest = true};
  }
  return {};
}

}  // namespace contend::checking
