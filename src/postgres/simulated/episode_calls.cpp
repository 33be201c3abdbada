// A guest's calls of the kernel, in virtual time. guest/board.hpp lists their arguments.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "machine/machine.hpp"
#include "postgres/simulated/episode.hpp"

#include "postgres/page_size.hpp"

namespace contend::postgres {
namespace {

// What the kernel does for these, as multiples of system_call_ns and of message_ns.
constexpr double kCallsOfSignal = 3;
constexpr double kCallsOfMapping = 20;
constexpr double kMessagesOfConnecting = 5;

// The shares of process_us that the parent pays for its fork, and that the child pays for its page faults and
// for its exit.
constexpr double kForkShare = 0.2;
constexpr double kStartShare = 0.5;
constexpr double kExitShare = 0.3;

}  // namespace

void Episode::spend_in_kernel(double nanoseconds) {
  simulated::machine::work(Duration(static_cast<std::int64_t>(nanoseconds)));
}

// A wait event lasts until the process runs again, as it does for pg_stat_activity.
bool Episode::call(Guest& guest, Event& event) {
  const std::uint32_t wait_event = event.detail;
  const bool is_counted = guest.serves_workload && wait_event != 0;
  if (is_counted) tally_.change_wait(guest.pid, wait_event, Duration(now()));
  if (!perform(guest, event)) return false;
  if (is_counted && !guest.has_ended) tally_.change_wait(guest.pid, 0, Duration(now()));
  return true;
}

// A signal ends any wait. The guest's library decides whether to wait on.
bool Episode::block(Guest& guest, Guest::Awaits what, std::int64_t deadline, const auto& is_ready) {
  deadline = std::min(deadline, guest.alarm);
  for (;;) {
    machine_.synchronize();
    if (guest.has_ended || is_ready() || guest.signals != 0 || now() >= deadline) return true;
    if (is_stopping_) return false;
    guest.awaits = what;
    machine_.suspend(Duration(deadline - origin_));
    guest.awaits = Guest::Awaits::nothing;
  }
}

bool Episode::perform(Guest& guest, Event& event) {
  using enum Event::Kind;
  const MachineParameters& costs = settings_.parameters;
  const auto never = [] { return false; };
  switch (event.kind) {
    case system_call:
      spend_in_kernel(costs.system_call_ns);
      break;
    case read_file:
    case write_file:
      transfer(event);
      break;
    case sync_file: {
      machine_.make_semaphore_call();
      machine_.synchronize();
      const auto bytes = static_cast<double>(std::exchange(kernel_.unsynced[event.value], 0));
      kernel_.device_free_at =
          std::max(kernel_.device_free_at, now()) + std::llround(1000 * bytes / costs.wal_mb_per_s);
      event.value = kernel_.device_free_at + std::llround(1000 * costs.wal_latency_us);
      if (machine_.is_at_double_speed()) event.value = std::midpoint(now(), event.value);
      event.kind = await_device;
      [[fallthrough]];
    }
    case await_device:
      machine_.synchronize();
      while (now() < event.value && !is_stopping_) machine_.suspend(Duration(event.value - origin_));
      return now() >= event.value;
    case remove_file:
      spend_in_kernel(costs.system_call_ns);
      kernel_.remove_file(event.value);
      break;
    case map:
      spend_in_kernel(kCallsOfMapping * costs.system_call_ns);
      if (event.value == 0 && settings_.models_memory) break;  // The arena has no room for more.
      guest.reply.value =
          static_cast<std::int64_t>(kernel_.place(event.value, event.size * guest::kMappedPage));
      break;
    case connect:
    case accept:
    case send:
    case receive:
    case close:
      pass_message(guest, event);
      break;
    case poll:
      return block(guest, Guest::Awaits::descriptor, event.value, [&] { return guest.is_poked; });
    case sleep:
      return block(guest, Guest::Awaits::other, event.value, never);
    case give_up_cpu:
      simulated::machine::yield();
      break;
    case set_semaphore:
      kernel_.semaphores[event.address].count = event.value;
      break;
    case post: {
      machine_.make_semaphore_call();
      machine_.synchronize();
      Kernel::Semaphore& semaphore = kernel_.semaphores[event.address];
      ++semaphore.count;
      if (semaphore.sleepers.empty()) break;
      Guest* sleeper = kernel_.find(semaphore.sleepers.front());
      semaphore.sleepers.pop_front();
      if (sleeper != nullptr) wake(*sleeper);
      break;
    }
    case Event::Kind::take:
      return this->take(guest, event);
    case Event::Kind::signal: {
      machine_.make_semaphore_call();
      spend_in_kernel(kCallsOfSignal * costs.system_call_ns);
      machine_.synchronize();
      Guest* target = kernel_.find(static_cast<int>(event.value));
      guest.reply.value = target != nullptr ? 1 : 0;
      if (target != nullptr && event.size != 0) this->signal(*target, static_cast<int>(event.size));
      break;
    }
    case set_alarm:
      spend_in_kernel(costs.system_call_ns);
      guest.alarm = event.value;
      break;
    case reserve_guest: {
      if (event.value == 0) spend_in_kernel(kForkShare * 1000 * costs.process_us);
      const Guest& added = kernel_.add_guest(guest, event.value != 0);
      guest.reply = {.value = added.pid, .seat = added.seat};
      break;
    }
    case start_guest: {
      machine_.synchronize();
      Guest& started = *kernel_.find(static_cast<int>(event.value));
      started.on_host = event.address != 0 ? static_cast<pid_t>(event.address) : guest.on_host;
      if (event.address != 0) started.events = {{.kind = begin_process}};
      start_later(started);
      break;
    }
    case begin_process:
      spend_in_kernel(kStartShare * 1000 * costs.process_us);
      break;
    case join: {
      const auto has_ended = [&] { return kernel_.find(static_cast<int>(event.value)) == nullptr; };
      if (!block(guest, Guest::Awaits::other, guest::kNever, has_ended)) return false;
      guest.reply.value = has_ended() ? 1 : 0;
      break;
    }
    case Event::Kind::exit:
      if (event.value != 0) spend_in_kernel(kExitShare * 1000 * costs.process_us);
      this->exit(guest, event.value != 0);
      break;
    case transaction:
      if (event.value < 0) fail("a transaction failed with a serialization failure or a deadlock");
      machine_.synchronize();
      tally_.end_transaction(guest.pid, event.address, event.value * 1us, Duration(now()));
      break;
    case branch:
      tally_.take_branch(event.value);
      break;
    case stop_clients:
      if (!clients_may_stop()) fail("a client of pgbench has stopped");
      break;
    default:
      refusal_ = board_.text.data();
      fail(refusal_ + " cannot be simulated");
  }
  return true;
}

bool Episode::take(Guest& guest, const Event& event) {
  Kernel::Semaphore& semaphore = kernel_.semaphores[event.address];
  const auto is_ready = [&] {
    if (semaphore.count > 0 || event.value == 0) return true;
    if (std::ranges::count(semaphore.sleepers, guest.pid) == 0) semaphore.sleepers.push_back(guest.pid);
    return false;
  };
  if (event.value != 0) machine_.make_semaphore_call();
  if (!block(guest, Guest::Awaits::other, guest::kNever, is_ready)) return false;
  std::erase(semaphore.sleepers, guest.pid);
  guest.reply.value = semaphore.count > 0 ? 1 : 0;
  semaphore.count -= guest.reply.value;
  return true;
}

// Every file is taken to be in the kernel's cache.
void Episode::transfer(const Event& event) {
  const MachineParameters& costs = settings_.parameters;
  const bool reads = event.kind == Event::Kind::read_file;
  const auto bytes = static_cast<double>(event.size);
  spend_in_kernel((reads ? costs.file_read_ns : costs.file_write_ns) * bytes / kPageBytes);
  if (!reads) kernel_.unsynced[event.value] += event.size;
  if (!settings_.models_memory || !guest::is_shared(reinterpret_cast<const void*>(event.address))) {
    simulated::charge::bulk(Bulk::checksum, nullptr, event.size, 0);
  } else if (reads) {
    machine_.fill_block(stand_in(event.address), event.size);
  } else {
    simulated::charge::bulk(Bulk::read, stand_in(event.address), event.size, 0);
  }
}

void Episode::pass_message(Guest& guest, const Event& event) {
  using enum Event::Kind;
  const MachineParameters& costs = settings_.parameters;
  const bool has_data = event.size > 0;
  const bool is_data = event.kind == send || event.kind == receive;
  spend_in_kernel(costs.system_call_ns + costs.message_ns * (!is_data   ? kMessagesOfConnecting
                                                             : has_data ? 1
                                                                        : 0));
  if (has_data) simulated::charge::bulk(Bulk::checksum, nullptr, event.size, 0);
  if (has_data && event.kind == receive)
    guest.cold_instructions = static_cast<std::uint64_t>(costs.cold_instructions);
  if (!is_data) guest.reply.value = event.value;
  if (event.kind == accept || (event.kind == receive && kernel_.hearers_of(event).empty())) return;
  if (guest.role != Guest::Role::server) ++tally_.work.round_trips;
  machine_.synchronize();
  for (Guest* hearer : kernel_.hearers_of(event)) poke(hearer, event.kind == connect || event.value != 0);
}

void Episode::wake(Guest& guest, bool through_socket) {
  if (std::exchange(guest.awaits, Guest::Awaits::nothing) != Guest::Awaits::nothing)
    machine_.resume(guest.task, through_socket);
}

void Episode::poke(Guest* guest, bool through_socket) {
  if (guest == nullptr) return;
  guest->is_poked = true;
  if (guest->awaits == Guest::Awaits::descriptor) wake(*guest, through_socket);
}

void Episode::signal(Guest& guest, int number) {
  guest.add_signal(number);
  wake(guest);
}

void Episode::exit(Guest& guest, bool is_whole_process) {
  machine_.synchronize();
  kernel_.let_exit(guest, is_whole_process, now());
  bury(guest, is_whole_process);
}

void Episode::bury(Guest& guest, bool is_whole_process) {
  const bool is_postmaster = &guest == kernel_.postmaster();
  if (guest.serves_workload) tally_.change_wait(guest.pid, std::nullopt, Duration(now()));
  const std::vector<Guest*> ended = kernel_.end_guests(guest, is_whole_process);
  if (is_postmaster) fail("the server has shut down");
  if (is_whole_process && guest.role == Guest::Role::workload && !clients_may_stop())
    fail("pgbench has ended");
  machine_.synchronize();
  for (Guest* gone : ended) {
    wake(*gone);
    for (const std::int64_t end : kernel_.ends_of(*gone)) poke(kernel_.peer_of(end));
  }
  if (Guest* main_thread = kernel_.find(guest.process)) wake(*main_thread);
  if (Guest* parent = kernel_.find(guest.parent)) signal(*parent, SIGCHLD);
}

}  // namespace contend::postgres
