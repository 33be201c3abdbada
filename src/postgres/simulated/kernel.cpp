#include "postgres/simulated/kernel.hpp"

#include <fmt/format.h>

#include "machine/mapping.hpp"
#include "support/interrupt.hpp"

namespace contend::postgres {

guest::Reply Guest::take_reply(std::int64_t now) {
  if (alarm <= now) {
    alarm = guest::kNever;
    add_signal(SIGALRM);
  }
  reply.now = now;
  reply.signals = std::exchange(signals, 0);
  is_poked = false;
  return std::exchange(reply, {});
}

Kernel::Kernel(std::uint64_t mapping_bytes, Duration epoch, std::uint64_t seed) : turns(mapping_bytes) {
  turns.board().epoch = epoch.count();
  turns.board().seed = seed;
}

// The postmaster outlives its children, so that it can reap them. Only it does, so their ids are still
// theirs.
Kernel::~Kernel() {
  turns.board().is_over = true;
  const Guest* const first = postmaster();
  for (const auto& [pid, guest] : guests) {
    if (guest.has_ended || &guest == first) continue;
    if (first != nullptr && guest.parent == first->pid && guest.on_host != 0) kill(guest.on_host, SIGKILL);
    turns.wake(guest.seat);
  }
  if (first != nullptr)
    turns.give_last(first->seat, first->on_host, interrupted() ? 2s : Turns::kMaxTurnTime);
}

Guest& Kernel::add(Guest::Role role, int parent) {
  if (free_seats_.empty()) free_seats_.push_back(next_seat_++);
  const int pid = next_pid_++;
  Guest& guest = guests.try_emplace(pid, Guest{role, pid, pid, parent, free_seats_.back()}).first->second;
  free_seats_.pop_back();
  turns.board().has_turn[guest.seat] = 0;
  return guest;
}

Kernel::Program Kernel::start(Launch launch, Guest::Role role) {
  Guest& guest = add(role, 0);
  launch.environment->push_back(fmt::format("{}={:05} {}", guest::kIdentityVariable, guest.seat, guest.pid));
  launch.inherited = {turns.descriptor(), guest::kBoardDescriptor};
  launch.stop_signal = SIGKILL;
  launch.has_fixed_addresses = true;
  Process& process = programs_.emplace_back(launch);
  guest.on_host = process.id();
  return {guest.pid, process};
}

Guest& Kernel::add_guest(const Guest& parent, bool is_thread) {
  Guest& guest = add(parent.role, is_thread ? 0 : parent.pid);
  if (is_thread) guest.process = parent.process;
  return guest;
}

Guest* Kernel::find(int pid) {
  const auto found = guests.find(pid);
  return found != guests.end() && !found->second.has_ended ? &found->second : nullptr;
}

void Kernel::use(Guest& guest, std::int64_t end) {
  if (end == 0 || ends_[end].user == guest.pid) return;
  ends_[end].user = guest.pid;
  if (guest.role == Guest::Role::server && guest.connection != 0) return;
  guest.connection = end;
  const Guest* peer = peer_of(end);
  guest.serves_workload = guest.parent != 0 && peer != nullptr && peer->role == Guest::Role::workload;
}

void Kernel::take_events(Guest& guest) {
  using Kind = guest::Event::Kind;
  const guest::Board& board = turns.board();
  guest.events.assign(board.events.begin(), board.events.begin() + board.event_count);
  guest.done = 0;
  for (guest::Event& event : guest.events) {
    if (event.kind < Kind::connect) continue;
    if (event.kind == Kind::connect) {
      event.value = std::ssize(ends_);
      ends_.resize(ends_.size() + 2);
    }
    if (event.kind == Kind::accept) event.value = accepted_ += 2;
    if (event.kind == Kind::send) ends_[event.value].wants_room = event.address != 0;
    if (event.kind == Kind::connect || event.kind == Kind::send || event.kind == Kind::receive)
      use(guest, event.value);
  }
}

Guest* Kernel::peer_of(std::int64_t end) { return end == 0 ? nullptr : find(ends_[end ^ 1].user); }

std::vector<std::int64_t> Kernel::ends_of(const Guest& guest) const {
  if (guest.role == Guest::Role::server) return {guest.connection};
  std::vector<std::int64_t> ends;
  for (std::int64_t end = 0; end < std::ssize(ends_); ++end) {
    if (ends_[end].user == guest.pid) ends.push_back(end);
  }
  return ends;
}

std::vector<Guest*> Kernel::hearers_of(const guest::Event& event) {
  using Kind = guest::Event::Kind;
  const bool makes_room =
      event.kind == Kind::receive && event.size > 0 && event.value != 0 && ends_[event.value ^ 1].wants_room;
  if (event.kind == Kind::accept || (event.kind == Kind::receive && !makes_room)) return {};
  if (event.kind == Kind::connect || event.value != 0) {
    Guest* hearer = event.kind == Kind::connect ? postmaster() : peer_of(event.value);
    return hearer != nullptr ? std::vector{hearer} : std::vector<Guest*>();
  }
  // Up to release 14, this is a message for the statistics collector.
  std::vector<Guest*> hearers;
  for (auto& [pid, other] : guests) {
    if (other.parent != 0 && other.connection == 0 && !other.has_ended) hearers.push_back(&other);
  }
  return hearers;
}

void Kernel::let_exit(const Guest& guest, bool is_whole_process, std::int64_t now) {
  turns.board().reply = {.now = now};
  if (is_whole_process) {
    turns.give_last(guest.seat, guest.on_host);
  } else {
    turns.give(guest.seat, guest.on_host);
  }
}

std::vector<Guest*> Kernel::end_guests(Guest& guest, bool is_whole_process) {
  std::vector<Guest*> ended{&guest};
  for (auto& [pid, other] : guests) {
    if (!is_whole_process || guest.role == Guest::Role::server) break;
    if (other.process == guest.process && &other != &guest && !other.has_ended) ended.push_back(&other);
  }
  for (Guest* gone : ended) {
    gone->has_ended = true;
    free_seats_.push_back(gone->seat);
  }
  return ended;
}

void Kernel::forget_ended() {
  std::erase_if(guests, [](const auto& entry) { return entry.second.has_ended; });
}

std::uint64_t Kernel::place(std::int64_t key, std::uint64_t bytes) {
  if (key == 0) {
    if (anonymous_bytes_ + bytes > turns.mapping_bytes()) return 0;
    return guest::kAnonymousMappings + std::exchange(anonymous_bytes_, anonymous_bytes_ + bytes);
  }
  if (const auto found = mapped_files_.find(key); found != mapped_files_.end())
    return bytes <= found->second.bytes ? found->second.address : 0;
  Place place{guest::kWindow + file_bytes_, bytes};
  if (const auto free = free_places_.lower_bound(bytes); free != free_places_.end()) {
    place = {free->second, free->first};
    free_places_.erase(free);
  } else if ((file_bytes_ += bytes) > guest::kFileMappingBytes) {
    return 0;
  }
  return (mapped_files_[key] = place).address;
}

// PostgreSQL removes a segment only after every process has unmapped it.
void Kernel::remove_file(std::int64_t key) {
  unsynced.erase(key);
  if (const auto node = mapped_files_.extract(key))
    free_places_.emplace(node.mapped().bytes, node.mapped().address);
}

}  // namespace contend::postgres
