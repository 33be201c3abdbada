#include "postgres/checked/checked_kernel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "machine/mapping.hpp"
#include "postgres/inspection/variable.hpp"
#include "support/errors.hpp"

namespace contend::postgres {
namespace {

using checking::Verdict;
using CallKind = guest::Event::Kind;
using Order = guest::Stops::Order;

constexpr std::uint64_t kStopsBytes = round_up(sizeof(guest::Stops), 2 << 20);
constexpr std::int64_t kTimeOfTurn = 2000;
constexpr std::uint64_t kInstructionsInTurn = 20'000'000;

constexpr std::uint64_t kWorkOfTurn = 8000;
constexpr std::uint64_t kWorkOfStep = 30;

// A hostile schedule causes these in a sound server: serialization failures, deadlocks that it has resolved,
// timeouts, and the lack of a resource.
constexpr std::array kToleratedStates{"40", "53", "55P03", "57"};
constexpr std::array kToleratedErrors{"no unpinned buffers available"};

// The server only warns of these, although each is a mistake in its code.
constexpr std::array kWarningsOfMistakes{"leak",
                                         "was not closed",
                                         "still referenced",
                                         "past chunk end",
                                         "problem in alloc set",
                                         "you don't own a lock",
                                         "all-visible",
                                         "all-frozen"};

bool is_interrupted(const Guest& guest, std::int64_t now) { return guest.signals != 0 || guest.alarm <= now; }

}  // namespace

std::string letter_of(const Guest& guest) {
  return guest.task >= 0 && guest.task < 26 ? std::string(1, static_cast<char>('A' + guest.task))
                                            : std::to_string(guest.pid);
}

CheckedKernel::CheckedKernel(std::uint64_t mapping_bytes, Duration epoch, std::uint64_t seed)
    : Kernel(mapping_bytes + kStopsBytes, epoch, seed),
      stops_(*reinterpret_cast<guest::Stops*>(const_cast<std::byte*>(turns.view(place(0, kStopsBytes))))) {
  turns.board().pacing = {.is_checked = true, .max_turn = kInstructionsInTurn};
  stops_.random = Random(seed);
  stops_.gathering_site = guest::Stops::kNoSite;
}

std::uint64_t CheckedKernel::work() const {
  return kWorkOfTurn * turns_ + kWorkOfStep * stops_.steps + instructions_;
}

std::string CheckedKernel::wait_event_of(const Guest& guest) const {
  if (guest.events.empty() || guest.events.back().kind == CallKind::stop) return "";
  return turns.board().wait_event_names[guest.events.back().detail].data();
}

std::uint64_t CheckedKernel::condition_variable_of(const Guest& guest) {
  if (wait_event_of(guest).starts_with("Lock:")) return 0;  // This saves most lives from reading the symbols.
  const Inspector process(turns, guest);
  if (!sleep_target_)
    sleep_target_ = Variable::global(Symbols(process), process, "cv_sleep_target").address();
  return *sleep_target_ != 0 ? process.word(*sleep_target_) : 0;
}

bool CheckedKernel::can_run(const Guest& guest) {
  if (guest.has_ended || guest.on_host == 0) return false;
  if (guest.events.empty()) return true;
  const guest::Event& call = guest.events.back();
  switch (call.kind) {
    case CallKind::poll:
      return guest.is_poked || clock >= call.value || is_interrupted(guest, clock);
    case CallKind::sleep:
      return clock >= call.value || is_interrupted(guest, clock);
    case CallKind::take:
      return call.value == 0 || semaphores[call.address].count > 0 || is_interrupted(guest, clock);
    case CallKind::join:
      return find(static_cast<int>(call.value)) == nullptr;
    case CallKind::begin_transaction:
      return notes[guest.pid].transactions_allowed > 0 || guest.signals != 0;
    default:
      return true;
  }
}

// A call that waits takes effect only as it returns.
void CheckedKernel::prepare_reply(Guest& guest) {
  const guest::Event call = guest.events.empty() ? guest::Event{} : guest.events.back();
  if (call.kind == CallKind::take) {
    guest.reply.value = semaphores[call.address].count > 0 ? 1 : 0;
    semaphores[call.address].count -= guest.reply.value;
  }
  if (call.kind == CallKind::join) guest.reply.value = 1;
  if (call.kind == CallKind::begin_transaction) --notes[guest.pid].transactions_allowed;
  turns.board().reply = guest.take_reply(clock += kTimeOfTurn);
}

guest::Event CheckedKernel::give_turn(Guest& guest, Order order) {
  ++turns_;
  prepare_reply(guest);
  notes[guest.pid].last_turn_at = clock;
  const std::uint32_t free_pauses = stops_.free_pauses;
  do {
    on_turn();
    stops_.order = std::exchange(order, Order::run);
    const Turns::Outcome outcome = turns.give(guest.seat, guest.on_host);
    if (outcome == Turns::Outcome::interrupted) throw Interrupted();
    if (outcome == Turns::Outcome::died && guest.role != Guest::Role::server) {
      bury(guest, true);
      return {.kind = CallKind::exit};
    }
    if (outcome != Turns::Outcome::ended_turn) {
      guest.events.clear();  // It cannot be inspected.
      if (outcome == Turns::Outcome::died)
        throw ServerFailure{Verdict::invariant, letter_of(guest) + " has died"};
      throw ServerFailure{Verdict::livelock, letter_of(guest) + " is in an endless loop"};
    }
    take_events(guest);
    turns.board().reply = {.now = clock};
    for (const guest::Event& event : guest.events) perform(guest, event);
    if (work_since_progress() > livelock_work)
      throw ServerFailure{
          Verdict::livelock, "the server keeps running, and finishes no statement", {guest.pid}};
  } while (guest.events.back().kind == CallKind::yield);
  const guest::Event last = guest.events.back();
  int& delays = notes[guest.pid].spin_delays;
  if (last.kind != CallKind::stop)
    delays = last.kind == CallKind::sleep && stops_.free_pauses != free_pauses ? delays + 1 : 0;
  return last;
}

std::optional<guest::Inspection> CheckedKernel::inspect(Guest& guest) {
  if (guest.has_ended || guest.events.empty()) return {};
  stops_.order = Order::inspect;
  turns.board().reply = {.now = clock};
  if (turns.give(guest.seat, guest.on_host) != Turns::Outcome::ended_turn) return {};
  return stops_.inspection;
}

void CheckedKernel::perform(Guest& guest, const guest::Event& event) {
  using enum CallKind;
  // The postmaster's start computes with the host's inode numbers and order of files.
  if (guest.serves_workload) instructions_ += event.instructions;
  switch (event.kind) {
    case remove_file:
      Kernel::remove_file(event.value);
      break;
    case map:
      guest.reply.value = static_cast<std::int64_t>(place(event.value, event.size * guest::kMappedPage));
      break;
    case connect:
    case accept:
    case send:
    case receive:
    case close:
      pass_message(guest, event);
      break;
    case set_semaphore:
      semaphores[event.address].count = event.value;
      break;
    case post:
      ++semaphores[event.address].count;
      break;
    case CallKind::signal: {
      Guest* target = find(static_cast<int>(event.value));
      guest.reply.value = target != nullptr ? 1 : 0;
      if (target != nullptr && event.size != 0) target->add_signal(static_cast<int>(event.size));
      break;
    }
    case set_alarm:
      guest.alarm = event.value;
      break;
    case reserve_guest: {
      const Guest& added = add_guest(guest, event.value != 0);
      guest.reply = {.value = added.pid, .seat = added.seat};
      break;
    }
    case start_guest:
      find(static_cast<int>(event.value))->on_host =
          event.address != 0 ? static_cast<pid_t>(event.address) : guest.on_host;
      break;
    case CallKind::exit:
      let_exit(guest, event.value != 0, clock);
      bury(guest, event.value != 0);
      break;
    case transaction:
      commits.resize(std::max<std::size_t>(commits.size(), event.address + 1));
      if (event.value >= 0) ++commits[event.address];
      notes[guest.pid].tolerated_error.clear();
      notes[guest.pid].rounds_unfinished = 0;
      if (const Guest* backend = peer_of(guest.connection)) notes[backend->pid].rounds_unfinished = 0;
      break;
    case stop_clients:
      lose_client(guest);
      break;
    case report:
      judge_message(guest);
      break;
    case crash:
      throw ServerFailure{
          Verdict::invariant,
          fmt::format("{} has crashed: {}", letter_of(guest), strsignal(static_cast<int>(event.value))),
          {guest.pid}};
    case refuse:
      throw InputError(fmt::format("{} cannot be checked; do without it", turns.board().text.data()));
    default:
      break;
  }
}

void CheckedKernel::pass_message(Guest& guest, const guest::Event& event) {
  if (event.kind == CallKind::connect || event.kind == CallKind::accept) guest.reply.value = event.value;
  if (guest.role != Guest::Role::server) work_at_progress_ = work();
  for (Guest* hearer : hearers_of(event)) hearer->is_poked = true;
}

void CheckedKernel::judge_message(const Guest& guest) {
  const std::string_view level = stops_.message.level.data();
  const std::string state = stops_.message.state.data();
  const std::string_view text = stops_.message.text.data();
  const auto is_in_text = [&](const char* words) { return text.find(words) != std::string_view::npos; };
  if (level == "WARNING") {
    if (!state.starts_with("XX") && !std::ranges::any_of(kWarningsOfMistakes, is_in_text)) return;
  } else if (level != "PANIC" && (may_fill_shared_memory || !is_in_text("out of shared memory"))) {
    if (std::ranges::any_of(kToleratedErrors, is_in_text) ||
        std::ranges::any_of(kToleratedStates, [&](const char* start) { return state.starts_with(start); })) {
      if (const Guest* client = peer_of(guest.connection)) notes[client->pid].tolerated_error = text;
      return;
    }
    // Class XX is for internal errors, and class 58 for files that cannot be read or written.
    if (!state.starts_with("XX") && !state.starts_with("58") &&
        !(guest.serves_workload && level == "ERROR")) {
      if (guest.connection == 0 && background_error.empty()) background_error = text;
      return;
    }
  }
  throw ServerFailure{Verdict::invariant,
                      fmt::format("{} reports {}: {}", letter_of(guest), level, text),
                      {guest.pid},
                      state};
}

void CheckedKernel::lose_client(const Guest& client) {
  const std::string& error = notes[client.pid].tolerated_error;
  has_lost_client = true;
  has_lost_client_to_fault |= error.empty();
  if (!error.empty()) tolerated_error = error;
}

void CheckedKernel::bury(Guest& guest, bool is_whole_process) {
  const bool is_postmaster = &guest == postmaster();
  if (guest.role == Guest::Role::workload) lose_client(guest);
  for (const Guest* gone : end_guests(guest, is_whole_process)) {
    for (const std::int64_t end : ends_of(*gone)) {
      if (Guest* peer = peer_of(end)) peer->is_poked = true;
    }
  }
  if (is_postmaster) throw ServerFailure{Verdict::invariant, "the server has shut down"};
  if (Guest* parent = find(guest.parent)) parent->add_signal(SIGCHLD);
}

}  // namespace contend::postgres
