#include "checker/abridgment.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace contend::checking {
namespace {

constexpr std::size_t kMaxLines = 48;
constexpr std::size_t kShortestTail = 2;
constexpr std::size_t kLinesWithNotes = 24;
constexpr std::size_t kTailOfFinished = 5;

std::vector<CheckFinding::Step> with_tails(const std::vector<TraceLine>& lines, std::size_t tail) {
  std::vector<CheckFinding::Step> steps;
  for (std::size_t first = 0, end = 0; first < lines.size(); first = end) {
    const std::string& task = lines[first].step.task;
    while (end < lines.size() && lines[end].step.task == task) ++end;
    const bool finishes = lines[end - 1].kind == TraceLine::Kind::end && tail < lines.size();
    const std::size_t kept = finishes ? std::min(tail, kTailOfFinished) : tail;
    std::size_t skipped = 0;
    for (std::size_t i = first; i < end; ++i) {
      const bool is_old_note = lines[i].kind == TraceLine::Kind::note && end - i > kept + kLinesWithNotes;
      if (end - i > kept && (lines[i].kind == TraceLine::Kind::ordinary || is_old_note)) {
        ++skipped;
        continue;
      }
      if (skipped == 1) steps.push_back(lines[i - 1].step);
      if (skipped > 1) {
        const bool after_note = i - skipped > first && lines[i - skipped - 1].kind == TraceLine::Kind::note;
        if (!after_note) steps.push_back({task, "", ""});
        steps.back().action += fmt::format("{}... {} steps", after_note ? " " : "", skipped);
      }
      skipped = 0;
      steps.push_back(lines[i].step);
    }
  }
  return steps;
}

}  // namespace

std::vector<CheckFinding::Step> abridge(const std::vector<TraceLine>& lines, bool whole) {
  if (whole || lines.size() <= kMaxLines) return with_tails(lines, lines.size());
  for (std::size_t tail = kMaxLines;; --tail) {
    std::vector<CheckFinding::Step> steps = with_tails(lines, tail);
    if (steps.size() <= kMaxLines || tail == kShortestTail) return steps;
  }
}

std::string value_text(std::uint64_t value) {
  const auto number = static_cast<std::int64_t>(value);
  return number > -0x10000 && number < 0x10000 ? fmt::format("{}", number) : fmt::format("{:#x}", value);
}

}  // namespace contend::checking
