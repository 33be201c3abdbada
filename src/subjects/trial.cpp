#include "subjects/trial.hpp"

#include <fmt/format.h>

#include <map>

#include "machine/watchdog.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace contend::subjects {

// Such code shows no progress, and may well take longer than an operation does.
void run_outside_tasks(Duration stall_timeout, const std::function<void()>& code) {
  const Duration patience = std::max<Duration>(6 * stall_timeout, 3s);
  Watchdog watchdog([] { return 0; }, Watchdog::Time::max(), patience);
  try {
    watchdog.watch(patience, code);
  } catch (const Finding& finding) {
    if (!watchdog.has_fired()) throw;
    throw Finding(fmt::format("stalled {}; if it needs more than {}, raise stall_timeout", finding.what(),
                              format_duration(patience)));
  }
}

SubjectTrial::SubjectTrial(Machine& machine, const SubjectRun& run, Duration batch_time)
    : machine_(machine),
      image_(run.file, run.cpus),
      definition_(image_.definition(run.name)),
      object_(image_.place(definition_)),
      batch_time_(batch_time),
      stall_timeout_(run.stall_timeout),
      tallies_(run.clients),
      stragglers_(run.clients) {
  if (run.file.instrumented && run.file.starts_threads) image_.save();
  is_built_ = image_.construct(definition_, object_);
  if (!is_built_) image_.restore();
}

void SubjectTrial::serve(int index, std::uint64_t seed) {
  Client me(index, static_cast<int>(tallies_.size()), seed);
  Tally& tally = tallies_[index];
  // Operations can become a million times slower at once, as a fair spinlock does when its clients share a
  // CPU. A long batch would then look like a stall.
  const std::uint64_t max_batch = tallies_.size() > 1 ? 512 : 1U << 30;
  std::uint64_t batch = 1;
  for (Duration start = machine_.now();;) {
    operate(me, batch);
    const Duration end = machine_.now();
    const Duration took = end - std::exchange(start, end);
    const Phase phase = phase_.get();
    tally.operations.set(tally.operations.get() + batch);
    if (phase == Phase::stopping) break;
    (phase == Phase::measuring ? tally.last_end : tally.last_end_before) = end;
    if (phase == Phase::measuring) tally.measured += batch;
    if (phase == Phase::measuring && batch_time_ == 0ns) tally.latency.add(took);
    const double ms = to_seconds(took) * 1e3;
    tally.ms.set(tally.ms.get() + ms);
    tally.squared_ms.set(tally.squared_ms.get() + ms * ms / static_cast<double>(batch));
    if (took < batch_time_ / 2 && batch < max_batch) batch *= 2;
    if (took > batch_time_ * 2 && batch > 1) batch /= 2;
  }
  tally.is_inside = false;
  stragglers_.help({.index = index,
                    .now = [this] { return machine_.now(); },
                    .sleep = [this](Duration duration) { sleep(duration); },
                    .operate =
                        [&] {
                          tally.is_inside = true;
                          operate(me, 1);
                          tally.is_inside = false;
                        }});
}

std::uint64_t SubjectTrial::transactions() const {
  std::uint64_t sum = 0;
  for (const Tally& tally : tallies_) sum += tally.operations.get();
  return sum;
}

LatencySums SubjectTrial::latency_sums() const {
  LatencySums sums;
  for (const Tally& tally : tallies_)
    sums = {sums.ms + tally.ms.get(), sums.squared_ms + tally.squared_ms.get()};
  return sums;
}

void SubjectTrial::discard_measured() {
  for (Tally& tally : tallies_) {
    if (std::exchange(tally.measured, 0) == 0) continue;
    tally.latency = {};
    tally.last_end_before = tally.last_end;
  }
}

TrialTotals SubjectTrial::totals() const {
  TrialTotals totals;
  for (const Tally& tally : tallies_) {
    totals.transactions += tally.measured;
    totals.latency.merge(tally.latency);
    totals.last_end_before = std::max(totals.last_end_before, tally.last_end_before);
    totals.last_end = std::max(totals.last_end, tally.last_end);
  }
  return totals;
}

std::string SubjectTrial::describe_waits() const {
  std::map<std::string, int> states;
  for (int index = 0; index < std::ssize(tallies_); ++index)
    ++states[tallies_[index].is_inside ? state_of(index) : "finished"];
  std::string text;
  for (const auto& [state, count] : states)
    text += fmt::format("  {}: {}\n", counted(count, "client"), state);
  return text + "  `contend check` on the same file looks for a short schedule that shows the cause.\n";
}

void SubjectTrial::audit() {
  if (is_built_) {
    run_outside_tasks(stall_timeout_, [&] {
      instrument::Image::audit(definition_, object_);
      image_.destroy(definition_, object_);
    });
  }
  if (is_empty())
    throw Finding(
        "the compiler removed the work, or there is none; store its result, or pass it to contend::expect");
}

}  // namespace contend::subjects
