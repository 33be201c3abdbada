#include "postgres/profiled/server_watch.hpp"

#include <fmt/format.h>

#include "support/errors.hpp"

namespace contend::postgres {

void ServerWatch::attach(simulated::SimulatedMachine& machine, Kernel& kernel,
                         const MachineParameters& parameters) {
  machine_ = &machine;
  kernel_ = &kernel;
  if (session_++ == 0) describe_program(inspect(*kernel.postmaster()));
  clients_by_pid_.clear();
  by_task_.clear();
  if (probe_.profile() != nullptr)
    recording_.emplace(*symbols_, *places_, inspect(*kernel.postmaster()), machine.arena().base());
  kernel.turns.board().notes.has_stacks = recording_.has_value();
  spare_observers_ = probe_.attach(
      machine,
      {.clients = clients_, .parameters = &parameters, .line_names = recording_ ? &*recording_ : nullptr});
  std::ranges::reverse(spare_observers_);
}

void ServerWatch::describe_program(const Inspector& postmaster) {
  const Symbols& symbols = symbols_.emplace(postmaster);
  guest::Board& board = kernel_->turns.board();
  for (std::size_t i = 0; i < board.notes.hooks.size(); ++i)
    board.notes.hooks[i] =
        symbols.address_of_function(fmt::format("__tsan_{}{}", i < 4 ? "read" : "write", 1 << i % 4));
  const Variable count = Variable::global(symbols, postmaster, "num_held_lwlocks");
  const Variable held = Variable::global(symbols, postmaster, "held_lwlocks").element();
  const std::optional<std::uint64_t> tranche = offset_of(symbols, postmaster, "LWLock", "tranche");
  if (!held["lock"] || !held["mode"] || !tranche || std::ranges::count(board.notes.hooks, 0) > 0) {
    throw InputError(
        "this build cannot be profiled, because its debug information does not show held_lwlocks where "
        "PostgreSQL 13 and later keep it; `contend pg --details` still shows its wait events");
  }
  board.notes.held = {count.address(), held["lock"].address(), held["mode"].address(), held.size(), *tranche};
  lock_names_.emplace(symbols, places_.emplace(symbols, postmaster), board, postmaster);
}

void ServerWatch::window_opened() {
  probe_.start();
  if (recording_) recording_->open_window(machine_->now());
}

void ServerWatch::window_closed() {
  probe_.end();
  if (recording_) recording_->close_window(machine_->now());
}

void ServerWatch::finish() {
  probe_.finish(*machine_);
  if (!recording_) return;
  std::vector<Inspector> backends;
  for (const auto& [pid, guest] : kernel_->guests) {
    if (guest.serves_workload && !guest.has_ended) backends.push_back(inspect(guest));
  }
  backends.push_back(inspect(*kernel_->postmaster()));
  recording_->add_to(*probe_.profile(), backends);
}

ServerWatch::Watched* ServerWatch::watched(const Guest& guest) {
  if (guest.role != Guest::Role::server) return nullptr;
  if (guest.task >= std::ssize(by_task_)) by_task_.resize(guest.task + 1);
  std::unique_ptr<Watched>& process = by_task_[guest.task];
  if (process == nullptr) {
    process = std::make_unique<Watched>(Watched{LockTracker(*lock_names_)});
    process->recording.since = {machine_->now(), machine_->waited_for_cpu()};
    if (recording_) recording_->add_process(process->recording, guest.task, inspect(guest));
    serve_client(*process, guest);
  }
  return process.get();
}

void ServerWatch::serve_client(Watched& backend, const Guest& guest) {
  const Guest* peer =
      guest.serves_workload && backend.client == nullptr ? kernel_->peer_of(guest.connection) : nullptr;
  if (peer == nullptr || peer->connection != (guest.connection ^ 1)) return;
  if (!clients_by_pid_.contains(peer->pid)) {
    if (spare_observers_.empty()) return;
    clients_by_pid_[peer->pid] = {spare_observers_.back()};
    spare_observers_.pop_back();
  }
  Client& client = clients_by_pid_[peer->pid];
  if (client.backend != nullptr) leave_client(*client.backend);
  if (std::exchange(client.is_between_backends, false)) client.observer->wait_ended();
  client.backend = &backend;
  backend.client = &client;
  backend.recording.is_client = true;
  backend.locks.report_to(client.observer);
}

void ServerWatch::leave_client(Watched& backend) {
  Client& client = *std::exchange(backend.client, nullptr);
  backend.recording.is_client = false;
  backend.locks.report_to(nullptr);
  client = {client.observer, nullptr, true};
  client.observer->wait_began(Wait::for_client, {"no backend yet"});
}

void ServerWatch::before_turn(const Guest& guest) {
  guest::Board& board = kernel_->turns.board();
  board.notes.session = watched(guest) != nullptr ? session_ : 0;
  board.notes.count = 0;
}

void ServerWatch::after_turn(const Guest& guest) {
  guest::Notes& notes = kernel_->turns.board().notes;
  notes.session = 0;
  Watched* const process = watched(guest);
  if (process == nullptr) return;
  process->notes.assign(notes.all.begin(), notes.all.begin() + notes.count);
  process->next_note = 0;
  serve_client(*process, guest);
}

void ServerWatch::before_instructions(const Guest& guest) {
  using enum guest::Note::Kind;
  Watched* const process = watched(guest);
  if (process == nullptr) return;
  const guest::Event& event = guest.events[guest.done];
  const Inspector inspector = inspect(guest);
  process->locks.before_instructions(event);
  for (std::size_t& next = process->next_note;
       next < process->notes.size() && process->notes[next].event <= guest.done;) {
    const guest::Note& note = process->notes[next++];
    if (note.kind == guest::Note::Kind::touch) {
      this->touch(guest, note.address, note.number, note.flag);
    } else if (note.kind == frame || note.kind == sample) {
      recording_->take_note(process->recording, note, event, inspector);
    } else if (kernel_->turns.board().pacing.lists_accesses) {  // Afterwards a release is seen too late.
      process->locks.note_lock(note, inspector);
    }
  }
}

void ServerWatch::before_event(const Guest& guest) {
  Watched* const process = watched(guest);
  if (process == nullptr) return;
  const guest::Event& event = guest.events[guest.done];
  charge(*process, nullptr);
  process->recording.accessed = event.address;
  if (!process->locks.begins_wait(event, recording_ ? process->recording.frames.back() : nullptr) ||
      !recording_)
    return;
  // The event that says what is read or written follows that of the system call itself.
  const bool has_sequel =
      event.kind == guest::Event::Kind::system_call && guest.done + 1 < guest.events.size();
  recording_->begin_wait(process->recording, *process->locks.wait,
                         has_sequel ? guest.events[guest.done + 1] : event, inspect(guest));
}

void ServerWatch::after_event(const Guest& guest) {
  Watched* const process = watched(guest);
  if (process == nullptr) return;
  const guest::Event& event = guest.events[guest.done];
  charge(*process, &event);
  process->locks.after_event(event, recording_ ? process->recording.frames.back() : nullptr);
  if (event.kind <= guest::Event::Kind::write && event.size > sizeof(void*) && event.size <= kLineSize)
    touch(guest, event.address, event.size, event.kind == guest::Event::Kind::write);
}

void ServerWatch::left(const Guest& guest) {
  Watched* const process = watched(guest);
  if (process == nullptr) return;
  charge(*process, guest.done < guest.events.size() ? &guest.events[guest.done] : nullptr);
  process->locks.holds.clear();
  if (process->client != nullptr) leave_client(*process);
  if (recording_) recording_->retire(process->recording);
  machine_->set_speed(simulated::SimulatedMachine::Speed::normal);
  by_task_[guest.task].reset();
}

void ServerWatch::charge(Watched& process, const guest::Event* event) {
  if (recording_)
    recording_->charge(process.recording, process.locks, event,
                       {machine_->now(), machine_->waited_for_cpu()});
}

// To tell false sharing from true, the probe must know all the words that a process uses.
void ServerWatch::touch(const Guest& guest, std::uint64_t address, std::size_t size, bool writes) {
  simulated::LineObserver* const lines = probe_.line_observer();
  const std::byte* const first = machine_->arena().base() + (address - guest::kWindow);
  for (std::size_t offset = 0; lines != nullptr && offset < size; offset += 4)
    lines->accessed({.address = first + offset, .task = guest.task, .writes = writes});
}

}  // namespace contend::postgres
