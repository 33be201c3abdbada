#include "checker/replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <tuple>

#include "support/errors.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace contend::checking {
namespace {

constexpr std::size_t kLongestToken = 120000;
constexpr std::uint64_t kWorkToShrink = 30000000;
constexpr std::uint64_t kWorkToSimplify = 4000000;

constexpr std::string_view kTaskLetters = "abcdefghijklmnopqrstuvwxyzABCDEF";
constexpr std::string_view kKindLetters = " sxu";  // by Choice::Kind
static_assert(kTaskLetters.size() == kMaxTasks);

bool has_time(Deadline deadline) { return std::chrono::steady_clock::now() < deadline; }

// Takes a number off the front of the text.
template <class Number>
bool take_number(std::string_view& text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return error == std::errc();
}

std::optional<Deviation> parse_deviation(std::string_view text) {
  if (text.empty() || kTaskLetters.find(text[0]) == std::string_view::npos) return std::nullopt;
  Choice choice{Choice::Kind::who_runs, static_cast<TaskId>(kTaskLetters.find(text[0])), 0};
  text.remove_prefix(1);
  if (!take_number(text, choice.moment) || choice.moment < 0 || text.empty()) return std::nullopt;
  if (text.size() == 1 && kTaskLetters.find(text[0]) != std::string_view::npos)
    return Deviation{choice, static_cast<int>(kTaskLetters.find(text[0]))};
  const std::size_t kind = kKindLetters.find(text[0], 1);
  if (text.size() != 2 || kind == std::string_view::npos || text[1] < '1' || text[1] > '9')
    return std::nullopt;
  choice.kind = static_cast<Choice::Kind>(kind);
  return Deviation{choice, text[1] - '0'};
}

}  // namespace

std::string token_text(const Token& token) {
  std::string text = fmt::format("{}:{}", token.scenario, token.witness.input_seed);
  char separator = ':';
  for (const auto& [choice, answer] : token.witness.schedule) {
    text += fmt::format("{}{}{}", std::exchange(separator, '.'), kTaskLetters[choice.task], choice.moment);
    text += choice.kind == Choice::Kind::who_runs
                ? std::string{kTaskLetters[answer]}
                : fmt::format("{}{}", kKindLetters[static_cast<std::size_t>(choice.kind)], answer);
  }
  return text;
}

Witness shrink(CaseExecutor& executor, const Witness& found, Deadline deadline) {
  const auto verdict_of = [&](const Schedule& script) {
    const Outcome outcome = executor.replay({found.input_seed, script});
    return std::pair(outcome.verdict, outcome.at_rest);
  };
  const std::uint64_t end = executor.work() + kWorkToShrink;
  Schedule best = found.schedule;
  const auto verdict = verdict_of(best);
  for (std::size_t before = best.size() + 1; best.size() < before;) {
    before = best.size();
    for (std::size_t width = before; width > 0; width = width > 4 ? width / 2 : width - 1) {
      for (std::size_t first = 0;
           first + width <= best.size() && executor.work() < end && has_time(deadline);) {
        Schedule fewer = best;
        const auto gap = fewer.begin() + static_cast<std::ptrdiff_t>(first);
        fewer.erase(gap, gap + static_cast<std::ptrdiff_t>(width));
        if (verdict_of(fewer) == verdict) {
          best = executor.schedule();  // This drops deviations at steps that are no longer reached.
        } else {
          first += width > 4 ? width : 1;
        }
      }
    }
  }
  return {found.input_seed, best};
}

Witness simplest_like(CaseExecutor& executor, const Witness& first, Deadline deadline) {
  constexpr std::size_t kStepsPerDeviation = 5;
  if (!has_time(deadline)) return first;
  const Verdict verdict = executor.replay(first).verdict;
  const auto rank = [&](const Witness& witness) {
    const Outcome outcome = executor.replay(witness);
    const auto is_stale = [](const Deviation& deviation) {
      return deviation.choice.kind == Choice::Kind::how_old;
    };
    return std::tuple(outcome.at_rest, outcome.verdict != verdict,
                      std::any_of(witness.schedule.begin(), witness.schedule.end(), is_stale),
                      executor.steps() + kStepsPerDeviation * witness.schedule.size());
  };
  Witness best = shrink(executor, first, deadline);
  auto best_rank = rank(best);
  Sampler sampler(Random(first.input_seed), executor.schedules_per_input());
  const std::uint64_t end = executor.work() + kWorkToSimplify;
  while (executor.work() < end && has_time(deadline)) {
    const std::optional<Witness> other = sampler.next(
        [&](std::uint32_t input_seed, Chooser& chooser) { return executor.attempt(input_seed, chooser); });
    if (!other) continue;
    const Witness shrunk = shrink(executor, *other, deadline);
    if (const auto its_rank = rank(shrunk); its_rank < best_rank)
      std::tie(best, best_rank) = std::tie(shrunk, its_rank);
  }
  return best;
}

std::pair<std::string, std::uint32_t> parse_source_line(const std::string& option, const std::string& text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string::npos || colon == 0) {
    throw InputError(fmt::format("{}: '{}' is not FILE:LINE; write the line as `contend check` prints it",
                                 option, abbreviate(text)));
  }
  return {text.substr(0, colon), parse_integer(option + " (LINE)", text.substr(colon + 1), 1, 1000000)};
}

Token parse_token(const std::string& text) {
  const std::string malformed = fmt::format(
      "--replay: '{}' is not a token such as lock:417:a3b.b5c; copy the whole command that a finding prints",
      abbreviate(text));
  const std::vector<std::string> parts = split(text, ':');
  if (text.size() > kLongestToken || parts.size() < 2 || parts.size() > 3) throw InputError(malformed);
  Token token{parts[0], {}};
  std::string_view input_seed = parts[1];
  if (!take_number(input_seed, token.witness.input_seed) || !input_seed.empty()) throw InputError(malformed);
  if (parts.size() == 2) return token;
  for (const std::string& part : split(parts[2], '.')) {
    const std::optional<Deviation> deviation = parse_deviation(part);
    if (!deviation) throw InputError(malformed);
    token.witness.schedule.push_back(*deviation);
  }
  return token;
}

}  // namespace contend::checking
