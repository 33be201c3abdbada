#include "postgres/simulated/episode.hpp"

#include <fmt/format.h>

#include "machine/machine.hpp"
#include "measure/stall_watch.hpp"

namespace contend::postgres {
namespace {

// What a turn and a guest's instructions cost the host, in simulated accesses.
constexpr std::uint64_t kEffortOfTurn = 200;
constexpr std::uint64_t kInstructionsPerEffort = 50;

constexpr Duration kFastForwardTurn = 1ms;

// Nothing in the window's second part is mapped after the postmaster has started.
std::size_t arena_bytes(const Kernel& kernel, const EpisodeSettings& settings) {
  return settings.models_memory ? guest::kFileMappingBytes + kernel.anonymous_bytes() : 1;
}

// A guest's instructions are counted, so an access that hits costs next to nothing more.
MachineParameters for_server(MachineParameters parameters) {
  parameters.access_ns = 0.1;
  parameters.instruction_ns = parameters.server_instruction_ns;
  return parameters;
}

}  // namespace

Episode::Episode(Kernel& kernel, Tally& tally, const EpisodeSettings& settings)
    : kernel_(kernel),
      board_(kernel.turns.board()),
      tally_(tally),
      settings_(settings),
      machine_(for_server(settings.parameters), arena_bytes(kernel, settings), settings.seed,
               settings.affinity, settings.exact),
      arena_(machine_.arena().base()),
      origin_(kernel.clock),
      instruction_ns_(settings.parameters.server_instruction_ns / settings.parameters.speed),
      transactions_before_(tally.work.transactions) {
  const Duration max_turn = settings.models_memory ? simulated::kMaxTurn : kFastForwardTurn;
  board_.pacing = {.lists_accesses = settings.models_memory,
                   .is_exact = settings.exact,
                   .max_lead = instructions_in(simulated::kMaxLead.count()),
                   .max_turn = instructions_in(static_cast<double>(max_turn.count())),
                   .pause = instructions_in(settings.parameters.pause_ns),
                   .call = instructions_in(settings.parameters.system_call_ns / settings.parameters.speed),
                   .picoseconds = static_cast<std::uint64_t>(1000 * instruction_ns_)};
  board_.hot = board_.spun_on = {};
  kernel.forget_ended();
  spawn_tasks();
  if (settings.observer != nullptr) settings.observer->attach(machine_, kernel, settings_.parameters);
}

Episode::~Episode() { kernel_.clock = now(); }

// A thread of pgbench and its backend are one client's two tasks.
void Episode::spawn_tasks() {
  for (auto& [pid, guest] : kernel_.guests) guest.task = -1;
  int client = 0;
  for (auto& [pid, guest] : kernel_.guests) {
    if (guest.role != Guest::Role::workload) continue;
    Guest* backend = kernel_.peer_of(guest.connection);
    if (backend != nullptr) spawn(backend, client);
    spawn(&guest, client++);
  }
  for (auto& [pid, guest] : kernel_.guests) {
    if (guest.task < 0) spawn(&guest, client++);
  }
  for (int spare = 0; spare < settings_.spare_tasks; ++spare) spawn(nullptr, client++);
}

void Episode::spawn(Guest* guest, int client) {
  const auto task = static_cast<TaskId>(guests_.size());
  machine_.spawn([this, task] { serve(task); }, client, nullptr);
  guests_.push_back(guest);
  if (guest == nullptr) return spare_tasks_.push_back(task);
  guest->task = task;
  guest->awaits = Guest::Awaits::nothing;
}

void Episode::serve(TaskId task) {
  for (;;) {
    if (guests_[task] != nullptr) {
      const bool has_ended = live(*guests_[task]);
      tell(&EpisodeObserver::left, *guests_[task]);
      if (!has_ended) return;
      guests_[task] = nullptr;
      spare_tasks_.push_back(task);
    }
    machine_.synchronize();
    if (guests_[task] != nullptr) continue;
    if (is_stopping_) return;
    machine_.suspend(std::nullopt);
  }
}

// Once the episode is ending, a new guest waits for the next.
void Episode::start_later(Guest& guest) {
  if (is_stopping_) return;
  if (spare_tasks_.empty()) fail("the server has started more processes than its settings allow");
  guests_[guest.task = spare_tasks_.front()] = &guest;
  spare_tasks_.pop_front();
  machine_.resume(guest.task, false);
}

// Returns whether the guest has ended.
bool Episode::live(Guest& guest) {
  Reads reads;
  while (!guest.has_ended) {
    if (guest.done == guest.events.size()) {
      give_turn(guest);
      continue;
    }
    Event& event = guest.events[guest.done];
    tell(&EpisodeObserver::before_instructions, guest);
    if (const std::uint64_t count = event.instructions; count > 0) {
      event.instructions = 0;
      instructions_ += count;
      reads.instructions += count;
      if (guest.role == Guest::Role::workload) tally_.work.client_instructions += count;
      if (guest.serves_workload) tally_.work.server_instructions += count;
      const std::uint64_t cold = std::min(count, guest.cold_instructions);
      guest.cold_instructions -= cold;
      const std::uint64_t paid = std::min(count, std::exchange(reads.paid_instructions, 0));
      machine_.run_instructions(count - paid + std::min(cold, count - paid));
    }
    tell(&EpisodeObserver::before_event, guest);
    if (event.kind < Event::Kind::system_call) {
      access(guest, event, reads);
    } else if (!call(guest, event)) {
      return false;
    }
    tell(&EpisodeObserver::after_event, guest);
    ++guest.done;
  }
  return true;
}

void Episode::give_turn(Guest& guest) {
  ++turns_;
  board_.reply = guest.take_reply(now());
  tell(&EpisodeObserver::before_turn, guest);
  const Turns::Outcome outcome = kernel_.turns.give(guest.seat, guest.on_host);
  if (outcome == Turns::Outcome::died) {
    kernel_.has_crashed |= guest.role == Guest::Role::server;
    return bury(guest, true);
  }
  if (outcome == Turns::Outcome::interrupted) fail("interrupted");
  if (outcome == Turns::Outcome::hung) {
    fail(fmt::format("stalled: process {} is in an endless loop, or waits in a call that is not simulated",
                     guest.pid));
  }
  const bool was_serving = guest.serves_workload;
  kernel_.take_events(guest);
  tell(&EpisodeObserver::after_turn, guest);
  if (guest.serves_workload && !was_serving) tally_.change_wait(guest.pid, 0, Duration(now()));
  if (guest.role != Guest::Role::server || guest.events.back().kind < Event::Kind::system_call) return;
  for (std::size_t i = 0; guest.serves_workload && i < guest.usage.size(); ++i)
    tally_.work.usage[i] += board_.usage[i] - guest.usage[i];
  guest.usage = board_.usage;
}

void Episode::fail(const std::string& message) { simulated::machine::fail(message.c_str()); }

std::uint64_t Episode::effort() const {
  return machine_.effort() + kEffortOfTurn * turns_ + instructions_ / kInstructionsPerEffort;
}

void Episode::set_phase(Phase phase) {
  if (phase == Phase::measuring) tally_.open_window(Duration(now()));
  if (phase == Phase::measuring && settings_.observer != nullptr) settings_.observer->window_opened();
  if (phase != Phase::stopping) return;
  if (settings_.observer != nullptr) settings_.observer->window_closed();
  if (settings_.models_memory) tally_.close_window(Duration(now()));
  is_stopping_ = true;
  board_.pacing.lists_accesses = false;
}

// A slice grows while little happens in it, so that `done` is seen soon and an idle server costs nothing.
void Episode::run_until(const std::function<bool()>& done, Duration stall_timeout) {
  constexpr Duration kMinSlice = 100us;
  constexpr std::uint64_t kEffortOfSlice = 100000;
  StallWatch stalls(machine_, *this, stall_timeout);
  for (Duration slice = kMinSlice;;) {
    if (!is_stopping_ && done()) {
      set_phase(Phase::stopping);
      machine_.end_rests();
    }
    const std::uint64_t effort_before = effort();
    if (!stalls.run_for(slice)) return;
    slice = std::max(kMinSlice, effort() - effort_before < kEffortOfSlice ? 2 * slice : slice / 2);
  }
}

}  // namespace contend::postgres
