#include "checker/replay.hpp"

#include <algorithm>
#include <charconv>
#include <tuple>

#include "checker/choosers.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace contend::checking {
namespace {

constexpr std::size_t kLongestToken = 120000;
constexpr std::uint64_t kWorkToShrink = 30000000;
constexpr std::uint64_t kWorkToSimplify = 4000000;

char letter_of(int task) { return static_cast<char>('a' + task); }
bool is_task_letter(char letter) { return letter >= letter_of(0) && letter < letter_of(kMaxTasks); }

// Takes a number off the front of the text.
template <class Number>
bool take_number(std::string_view& text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return error == std::errc();
}

std::optional<Deviation> parse_deviation(std::string_view text) {
  if (text.empty() || !is_task_letter(text.front())) return std::nullopt;
  const TaskId task = text.front() - 'a';
  text.remove_prefix(1);
  int moment = 0;
  if (!take_number(text, moment) || moment < 0) return std::nullopt;
  if (text == "x") return Deviation{{Choice::Kind::give_up, task, moment}, 1};
  if (text == "u") return Deviation{{Choice::Kind::unusual, task, moment}, 1};
  if (text.size() == 1 && is_task_letter(text[0]))
    return Deviation{{Choice::Kind::who_runs, task, moment}, text[0] - 'a'};
  if (text.size() == 2 && text[0] == 's' && text[1] >= '1' && text[1] <= '9')
    return Deviation{{Choice::Kind::how_old, task, moment}, text[1] - '0'};
  return std::nullopt;
}

}  // namespace

std::string token_text(const Token& token) {
  std::string text = fmt::format("{}:{}", token.scenario, token.witness.input_seed);
  char separator = ':';
  for (const auto& [choice, answer] : token.witness.schedule) {
    text += fmt::format("{}{}{}", std::exchange(separator, '.'), letter_of(choice.task), choice.moment);
    if (choice.kind == Choice::Kind::who_runs) text += letter_of(answer);
    if (choice.kind == Choice::Kind::how_old) text += fmt::format("s{}", answer);
    if (choice.kind == Choice::Kind::give_up) text += 'x';
    if (choice.kind == Choice::Kind::unusual) text += 'u';
  }
  return text;
}

Witness shrink(CaseExecutor& executor, const Witness& found) {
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
      for (std::size_t first = 0; first + width <= best.size() && executor.work() < end;) {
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

Witness simplest_like(CaseExecutor& executor, const Witness& first) {
  constexpr std::size_t kStepsPerDeviation = 5;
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
  Witness best = shrink(executor, first);
  Sampler sampler(Random(first.input_seed), executor.schedules_per_input());
  for (const std::uint64_t end = executor.work() + kWorkToSimplify; executor.work() < end;) {
    const std::optional<Witness> other = sampler.next(
        [&](std::uint32_t input_seed, Chooser& chooser) { return executor.attempt(input_seed, chooser); });
    if (!other) continue;
    if (const Witness shrunk = shrink(executor, *other); rank(shrunk) < rank(best)) best = shrunk;
  }
  return best;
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

std::string replay_command(const Case& checked, const Witness& witness) {
  const EngineConfig config = checked.config(witness.input_seed);
  std::vector<std::string> words{"contend", "check", checked.axis, "--variants",
                                 spelling_of(chosen_variant(config, checked.axis))};
  for (const auto& [axis, pick] : checked.picks) {
    if (axis != checked.axis)
      words.insert(words.end(),
                   {"--with", fmt::format("{}={}", axis, spelling_of(chosen_variant(config, axis)))});
  }
  const InjectedFaults& faults = checked.faults;
  if (!faults.bug.empty()) words.insert(words.end(), {"--bug", faults.bug});
  if (faults.weakened_line != 0)
    words.push_back(fmt::format("--weaken={}:{}", faults.weakened_file.substr(1), faults.weakened_line));
  words.insert(words.end(), {"--replay", token_text({checked.scenario->name, witness})});
  return shell_line(words);
}

}  // namespace contend::checking
