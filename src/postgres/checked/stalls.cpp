#include "postgres/checked/stalls.hpp"

#include <fmt/format.h>

namespace contend::postgres {
namespace {

using Wait = guest::Event::Kind;

// PostgreSQL's delays add up to several seconds by then, in which the holder has been free to run.
constexpr int kDelaysOfStuckSpinlock = 24;

// A process that is woken for no reason is back in its wait within a few turns.
constexpr int kTurnsOfTest = 100;

guest::Event call_of(const Guest& guest) {
  return guest.has_ended || guest.events.empty() ? guest::Event{} : guest.events.back();
}

bool has_timeout(const guest::Event& call) {
  return (call.kind == Wait::sleep || call.kind == Wait::poll) && call.value != guest::kNever;
}

// PostgreSQL waits for its latches and condition variables in loops that test a condition, so a needless
// wake-up does no harm. If the process then goes on, its condition was true, and nobody had told it.
void test_wait(CheckedKernel& kernel, Guest& guest) {
  const std::string event = kernel.wait_event_of(guest);
  const std::optional<guest::Inspection> asleep = kernel.inspect(guest);
  const std::uint64_t logged = kernel.stops().logged;
  // A timer that runs out meanwhile would be a reason to go on.
  const std::int64_t alarm = std::exchange(guest.alarm, guest::kNever);
  kernel.stops().condition_variable = kernel.condition_variable_of(guest);
  kernel.give_turn(guest, guest::Stops::Order::set_latch);
  for (int turns = 0; turns < kTurnsOfTest && kernel.can_run(guest); ++turns) kernel.give_turn(guest);
  guest.alarm = std::min(guest.alarm, alarm);
  if (!guest.has_ended && kernel.wait_event_of(guest) == event) return;
  throw ServerFailure{checking::Verdict::deadlock,
                      fmt::format("a lost wake-up: {} sleeps in {}, although what it waits for has happened",
                                  letter_of(guest), event),
                      {guest.pid},
                      "",
                      asleep,
                      event,
                      logged};
}

}  // namespace

bool is_idle(const CheckedKernel& kernel, const Guest& guest) {
  if (guest.role != Guest::Role::server) return false;
  const std::string event = kernel.wait_event_of(guest);
  if (call_of(guest).kind != Wait::poll) return false;
  return event.empty() || event.starts_with("Activity:") || event.starts_with("Client:") ||
         (event.starts_with("Extension:") && guest.connection == 0);
}

bool waits_for_others(const CheckedKernel& kernel, const Guest& guest) {
  const guest::Event call = call_of(guest);
  return guest.role == Guest::Role::server &&
         (call.kind == Wait::take ||
          (call.kind == Wait::poll && !has_timeout(call) && !is_idle(kernel, guest)));
}

void check_sleepers(CheckedKernel& kernel) {
  for (auto& [pid, guest] : kernel.guests) {
    const guest::Event call = call_of(guest);
    if (call.kind == Wait::sleep && kernel.notes[pid].spin_delays >= kDelaysOfStuckSpinlock) {
      throw ServerFailure{checking::Verdict::deadlock,
                          fmt::format("a stuck spinlock: {} has spun for seconds", letter_of(guest)),
                          {pid}};
    }
    const std::byte* const is_set = call.kind == Wait::poll ? kernel.turns.view(call.address) : nullptr;
    if (is_set == nullptr || *is_set == std::byte{0}) continue;
    // A few other waits do not look at the latch.
    const std::string event = kernel.wait_event_of(guest);
    if (!event.starts_with("Activity:") && event != "Client:ClientRead" && !event.starts_with("Lock:"))
      continue;
    throw ServerFailure{
        checking::Verdict::deadlock,
        fmt::format("a lost wake-up: {} sleeps in {}, although its latch is set", letter_of(guest), event),
        {pid}};
  }
}

std::int64_t next_moment(CheckedKernel& kernel, Duration patience) {
  std::int64_t next = guest::kNever;
  std::int64_t next_of_idle = guest::kNever;
  bool server_sleeps = false;
  for (const auto& [pid, guest] : kernel.guests) {
    if (guest.has_ended) continue;
    const guest::Event call = call_of(guest);
    const bool is_server = guest.role == Guest::Role::server;
    std::int64_t& earliest = is_idle(kernel, guest) ? next_of_idle : next;
    earliest = std::min(
        {earliest, is_server ? guest.alarm : guest::kNever, has_timeout(call) ? call.value : guest::kNever});
    server_sleeps |= is_server && has_timeout(call) && !is_idle(kernel, guest);
  }
  const auto due_at = [&](const Guest& guest) {
    return kernel.notes[guest.pid].last_turn_at + patience.count();
  };
  bool awaits_semaphore = false;
  for (const auto& [pid, guest] : kernel.guests) {
    if (guest.role != Guest::Role::server || call_of(guest).kind != Wait::take) continue;
    const bool is_lwlock = kernel.wait_event_of(guest).starts_with("LWLock:");
    if (kernel.clock >= due_at(guest) || (is_lwlock && !server_sleeps)) throw standstill(kernel);
    // A process that looks idle may serve this one when its timer next runs out.
    next = std::min({next, due_at(guest), is_lwlock ? guest::kNever : next_of_idle});
    awaits_semaphore = true;
  }
  // Whoever backs off from a spinlock may be about to send a wake-up.
  const auto backs_off = [&](const auto& entry) {
    return !entry.second.has_ended && kernel.notes[entry.first].spin_delays > 0;
  };
  if (awaits_semaphore || std::ranges::any_of(kernel.guests, backs_off)) return next;
  for (auto& [pid, guest] : kernel.guests) {
    if (waits_for_others(kernel, guest) && call_of(guest).address != 0 &&
        (!server_sleeps || kernel.clock >= due_at(guest)))
      test_wait(kernel, guest);
  }
  const bool has_woken =
      std::ranges::any_of(kernel.guests, [&](const auto& entry) { return kernel.can_run(entry.second); });
  return has_woken ? kernel.clock : next;
}

// Those who wait for an LWLock come first, because the others usually wait for them.
ServerFailure standstill(CheckedKernel& kernel) {
  ServerFailure failure{checking::Verdict::deadlock, kStandstill};
  for (const bool wants_semaphore : {true, false}) {
    for (const auto& [pid, guest] : kernel.guests) {
      if (waits_for_others(kernel, guest) && (call_of(guest).kind == Wait::take) == wants_semaphore)
        failure.culprits.push_back(pid);
    }
    if (!failure.culprits.empty()) return failure;
  }
  for (const auto& [pid, guest] : kernel.guests) {
    if (guest.serves_workload && has_timeout(call_of(guest)))
      return {checking::Verdict::livelock,
              letter_of(guest) + " keeps sleeping and trying again, and finishes no statement",
              {pid}};
  }
  return failure;
}

}  // namespace contend::postgres
