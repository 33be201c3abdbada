#include "postgres/checked/server_finding.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <regex>
#include <set>

#include "postgres/checked/stalls.hpp"
#include "postgres/inspection/relation_names.hpp"
#include "postgres/inspection/shared_names.hpp"
#include "support/text.hpp"

namespace contend::postgres {
namespace {

using guest::LoggedStep;
using StepOf = guest::Event::Kind;

constexpr std::size_t kWordsOfCulprit = 3;
constexpr int kStepsOfAwaitedWord = 12;
constexpr int kStepsOfOtherWord = 6;
constexpr int kMostStepsOfWord = 40;
constexpr std::size_t kStepsOfWholeTrace = 2000;

// What a process was seen to do.
struct Inspected {
  Guest* guest;
  Inspector inspector;
  guest::Inspection seen{};
  std::vector<std::uint64_t> stack{};
  std::map<std::uint64_t, bool> lwlocks{};  // and whether it holds each exclusively
  std::vector<std::uint64_t> pins{};
  std::uint64_t awaited = 0;  // the word of the lock or the queue on which it sleeps or spins
};

bool writes_word(const LoggedStep& step) { return step.kind != StepOf::read && step.kind != StepOf::load; }

// Which steps on one word are shown, from the last one backwards. They reach at least to a change by a
// process that is no culprit, such as the release of a lock.
struct Shown {
  int wanted;
  int count = 0;
  bool has_foreign_change = false;
  const LoggedStep* last = nullptr;

  bool takes(const LoggedStep& step, bool is_by_culprit) {
    const bool repeats =
        last != nullptr && last->pid == step.pid && last->code == step.code && last->before == step.before;
    if (repeats || count >= (has_foreign_change ? wanted : kMostStepsOfWord)) return false;
    if (!has_foreign_change && !is_by_culprit && step.before != step.after) {
      has_foreign_change = true;
      wanted = std::max(wanted, count + 4);
    }
    last = &step;
    ++count;
    return true;
  }
};

// The atomic operations and spinlocks are small functions of their own, which say nothing about a step.
bool is_primitive(const SourceFrame& frame) {
  return frame.function.starts_with("pg_atomic_") || Path(frame.path).stem() == "s_lock";
}

std::string on_one_line(std::string_view text) {
  std::string line;
  for (const char letter : trim(text)) {
    const bool is_blank = std::isspace(static_cast<unsigned char>(letter)) != 0;
    if (!is_blank || !line.ends_with(' ')) line += is_blank ? ' ' : letter;
  }
  return line;
}

class ServerFinding {
 public:
  ServerFinding(CheckedKernel& kernel, const ServerFailure& failure)
      : kernel_(kernel),
        failure_(failure),
        postmaster_(kernel.turns, *kernel.postmaster()),
        symbols_(postmaster_),
        names_(symbols_, postmaster_),
        relations_(symbols_) {
    const guest::Stops& stops = kernel.stops();
    for (std::uint64_t i = stops.logged - std::min(stops.logged, stops.log.size()); i < stops.logged; ++i)
      log_.push_back(stops.log[i % stops.log.size()]);
    if (failure.logged_steps)
      log_.resize(log_.size() - std::min(log_.size(), stops.logged - *failure.logged_steps));
    for (auto& [pid, guest] : kernel.guests) {
      if (guest.role == Guest::Role::server && !guest.has_ended) processes_.push_back(inspect(guest));
    }
  }

  CheckFinding explain(const std::string& log, bool whole_trace) {
    CheckFinding finding{.message = message(log)};
    for (const Inspected& process : processes_) finding.tasks.push_back(summarize(process));
    std::ranges::stable_partition(finding.tasks, [](const auto& task) { return !task.is_idle; });
    std::map<std::uint64_t, Shown> words = words_in_question();
    for (auto step = log_.rbegin(); step != log_.rend() && finding.steps.size() < kStepsOfWholeTrace;
         ++step) {
      const auto word = words.find(step->address);
      if (whole_trace || (word != words.end() && word->second.takes(*step, is_culprit(step->pid))))
        finding.steps.push_back(describe(*step));
    }
    std::ranges::reverse(finding.steps);
    return finding;
  }

 private:
  bool is_culprit(int pid) const { return std::ranges::count(failure_.culprits, pid) > 0; }
  bool is_culprit(const Guest& guest) const { return is_culprit(guest.pid); }
  static StepOf call_of(const Guest& guest) {
    return guest.events.empty() ? StepOf::yield : guest.events.back().kind;
  }
  bool spins(const Guest& guest) const { return kernel_.notes[guest.pid].spin_delays > 0; }

  Inspected inspect(Guest& guest) {
    Inspected process{&guest, {kernel_.turns, guest}};
    if (guest.events.empty()) return process;
    const bool has_run_on = failure_.sleeper && is_culprit(guest);
    process.seen = has_run_on ? *failure_.sleeper : kernel_.inspect(guest).value_or(guest::Inspection{});
    process.stack.assign(process.seen.stack.begin(), process.seen.stack.begin() + process.seen.depth);
    // Only the guest's own unwinder passes a signal's frame, and only the other passes a hook in assembly.
    if (!has_run_on && call_of(guest) == StepOf::stop) process.stack = process.inspector.stack();
    if (has_run_on) return process;
    const auto global = [&](const char* name) { return Variable::global(symbols_, process.inspector, name); };
    for (std::uint64_t i = 0; i < global("num_held_lwlocks").number(); ++i) {
      const Variable held = global("held_lwlocks").element(i);
      process.lwlocks[held["lock"].number()] = held["mode"].number() == 0;
    }
    const Variable pins = global("PrivateRefCountArray");
    for (std::uint64_t i = 0; pins && i < pins.size() / pins.element().size(); ++i) {
      if (const std::uint64_t buffer = pins.element(i)["buffer"].number()) process.pins.push_back(buffer - 1);
    }
    const auto last = std::find_if(log_.rbegin(), log_.rend(), [&](const LoggedStep& step) {
      return step.pid == guest.pid && (step.kind == StepOf::modify || spins(guest));
    });
    if ((call_of(guest) == StepOf::take || spins(guest)) && last != log_.rend())
      process.awaited = last->address;
    return process;
  }

  std::uint64_t state_offset() const {
    return offset_of(symbols_, postmaster_, "LWLock", "state").value_or(0);
  }

  // Of the lock whose word it is, or else of the word.
  std::string lock_name(std::uint64_t word, const Inspected& process) {
    const bool is_lwlock =
        process.lwlocks.contains(word) || kernel_.wait_event_of(*process.guest).starts_with("LWLock:");
    return is_lwlock ? names_.name_of_lwlock(process.lwlocks.contains(word) ? word : word - state_offset(),
                                             process.inspector)
                     : names_.name_of(word);
  }

  std::string with_relation_name(const std::string& lock, const Inspected& process) {
    static const std::regex kRelation(R"(relation (\d+) of database \d+)");
    std::smatch found;
    if (!std::regex_search(lock, found, kRelation)) return lock;
    return found.prefix().str() + relations_.of_oid(std::stoull(found[1]), process.inspector) +
           found.suffix().str();
  }

  std::vector<std::string> holders_of(std::uint64_t word) const {
    const std::uint64_t lock_bytes = instrument::size_of(symbols_.type_named("LWLock"));
    std::vector<std::string> holders;
    for (const Inspected& process : processes_) {
      if (std::ranges::any_of(process.lwlocks,
                              [&](const auto& lock) { return word - lock.first < lock_bytes; }))
        holders.push_back(letter_of(*process.guest));
    }
    return holders;
  }

  // A lock that nobody holds explains the other waits, so it comes first.
  std::string standstill_message() {
    std::vector<std::string> waits;
    std::string forgotten;
    for (const Inspected& process : processes_) {
      if (!is_culprit(*process.guest)) continue;
      const std::string letter = letter_of(*process.guest);
      const std::string event = kernel_.wait_event_of(*process.guest);
      const std::vector<std::string> holders = holders_of(process.awaited);
      if (!holders.empty()) {
        waits.push_back(fmt::format("{} waits for {} on {}", letter, fmt::join(holders, " and "),
                                    lock_name(process.awaited, process)));
      } else if (event.starts_with("LWLock:") && symbols_.globals().contains("held_lwlocks")) {
        return fmt::format("a lost wake-up: {} sleeps on {}, which nobody holds", letter,
                           lock_name(process.awaited, process));
      } else if (forgotten.empty()) {
        forgotten = fmt::format("{} sleeps{}{}, and nobody is left to wake it", letter,
                                event.empty() ? "" : " in ", event);
      }
    }
    return !waits.empty()       ? fmt::format("{}", fmt::join(waits, "; "))
           : !forgotten.empty() ? forgotten
                                : failure_.message;
  }

  std::string message(const std::string& log) {
    if (failure_.message == kStandstill) return standstill_message();
    const std::size_t trap = log.rfind("TRAP: ");
    if (trap == std::string::npos || failure_.culprits.empty()) return failure_.message;
    const std::string assertion =
        log.substr(trap + 6, std::min(log.find(", PID", trap), log.find('\n', trap)) - trap - 6);
    return fmt::format("an assertion has failed in {}: {}",
                       letter_of(kernel_.guests.at(failure_.culprits.front())), assertion);
  }

  std::string state_of(const Guest& guest) const {
    const std::string event =
        failure_.sleeper && is_culprit(guest) ? failure_.sleeper_event : kernel_.wait_event_of(guest);
    const StepOf call = failure_.sleeper && is_culprit(guest) ? StepOf::poll : call_of(guest);
    if (call == StepOf::crash) return "has crashed";
    if (call == StepOf::report) return "reports the error";
    if (spins(guest)) return "spins";
    if (call != StepOf::poll && call != StepOf::take && call != StepOf::sleep) return "is ready to run";
    return fmt::format("{}{}{}", is_idle(kernel_, guest) && !is_culprit(guest) ? "idle" : "asleep",
                       event.empty() ? "" : " in ", event);
  }

  CheckFinding::TaskSummary summarize(const Inspected& process) {
    const Guest& guest = *process.guest;
    const guest::Inspection& seen = process.seen;
    CheckFinding::TaskSummary task{.name = letter_of(guest),
                                   .role = seen.role.data(),
                                   .state = state_of(guest),
                                   .awaits = process.awaited != 0
                                                 ? lock_name(process.awaited, process)
                                                 : with_relation_name(seen.awaits.data(), process),
                                   .statement = on_one_line(seen.statement.data())};
    for (const auto& [lock, is_exclusive] : process.lwlocks)
      task.holds.push_back(lock_name(lock, process) + (is_exclusive ? " exclusively" : " shared"));
    for (const std::uint64_t buffer : process.pins)
      task.holds.push_back(fmt::format("a pin on buffer {}, {}", buffer,
                                       relations_.page_in_buffer(buffer, process.inspector)));
    for (const std::string& line : split(seen.holds.data(), '\n')) {
      if (!line.empty()) task.holds.push_back(with_relation_name(line, process));
    }
    task.is_idle = task.state.starts_with("idle") && task.holds.empty();
    // Every process was forked by the postmaster, so the frames below its own main function say nothing.
    for (const SourceFrame& frame : symbols_.frames_of(process.stack, process.inspector)) {
      if (frame.path.find("postgres/guest/") != std::string::npos) continue;
      task.stack.push_back(fmt::format("{} at {}", frame.function, frame.file_and_line()));
      if (frame.function.ends_with("Main")) break;
    }
    return task;
  }

  // Unless a culprit waits on one word, these are the last that it has touched and another process has
  // changed.
  std::map<std::uint64_t, Shown> words_in_question() const {
    std::map<std::uint64_t, Shown> words;
    for (const Inspected& process : processes_) {
      const int pid = process.guest->pid;
      if (!is_culprit(*process.guest)) continue;
      if (process.awaited != 0) {
        words[process.awaited] = {kStepsOfAwaitedWord};
        continue;
      }
      std::set<std::uint64_t> changed;
      for (const LoggedStep& step : log_) {
        if (step.pid != pid && writes_word(step)) changed.insert(step.address);
      }
      std::size_t found = 0;
      for (auto step = log_.rbegin(); step != log_.rend() && found < kWordsOfCulprit; ++step) {
        if (step->pid == pid && changed.contains(step->address))
          found += words.emplace(step->address, Shown{kStepsOfOtherWord}).second ? 1 : 0;
      }
    }
    return words;
  }

  CheckFinding::Step describe(const LoggedStep& step) {
    const auto process =
        std::ranges::find(processes_, step.pid, [](const Inspected& each) { return each.guest->pid; });
    const bool is_alive = process != processes_.end();
    CheckFinding::Step described{is_alive ? letter_of(*process->guest) : "-", "?"};
    std::vector<std::string> functions;
    for (const SourceFrame& frame :
         symbols_.frames_of(step.code, is_alive ? process->inspector : postmaster_)) {
      if (functions.empty() && is_primitive(frame)) continue;
      if (functions.empty()) described.source = frame.file_and_line();
      if (functions.size() < 3) functions.push_back(frame.function);
    }
    described.scope = fmt::format("{}", fmt::join(functions, " < "));
    const std::string word = names_.name_of(step.address);
    const auto text_of = [](std::uint64_t value) {
      return value < 4096 ? std::to_string(value) : fmt::format("{:#x}", value);
    };
    const char* const verb = std::array{"read", "write", "load", "store", "rmw"}[static_cast<int>(step.kind)];
    described.action =
        step.size > sizeof step.before ? fmt::format("{} {} bytes at {}", verb, step.size, word)
        : !writes_word(step)           ? fmt::format("{} {} = {}", verb, word, text_of(step.before))
        : step.before == step.after
            ? fmt::format("{} {} stays {}", verb, word, text_of(step.before))
            : fmt::format("{} {} {} -> {}", verb, word, text_of(step.before), text_of(step.after));
    return described;
  }

  CheckedKernel& kernel_;
  const ServerFailure& failure_;
  const Inspector postmaster_;
  Symbols symbols_;
  SharedNames names_;
  RelationNames relations_;
  std::vector<LoggedStep> log_;  // the oldest first
  std::vector<Inspected> processes_;
};

}  // namespace

CheckFinding explain_server_failure(CheckedKernel& kernel, const ServerFailure& failure,
                                    const std::string& log, bool whole_trace) {
  if (kernel.postmaster() == nullptr || kernel.postmaster()->events.empty())
    return {.message = failure.message + "\nThe server's log ends:" + quote_output(log)};
  return ServerFinding(kernel, failure).explain(log, whole_trace);
}

}  // namespace contend::postgres
