// A stretch of a server's life on one simulated machine, where each guest is a task.
//
// A server lives through several episodes: it starts, connects and warms up without the model of cache lines,
// and then has one for each measured run. Each begins with the tasks placed as the engine's are.
#pragma once

#include <functional>

#include "machine/simulated/simulated_machine.hpp"
#include "postgres/simulated/episode_observer.hpp"
#include "postgres/simulated/tally.hpp"

namespace contend::postgres {

struct EpisodeSettings {
  MachineParameters parameters;
  std::uint64_t seed = 1;
  Affinity affinity = Affinity::none;
  bool exact = false;
  bool models_memory = false;  // If not, it is fast-forwarded: a guest runs until it waits.
  bool clients_may_stop = false;
  int spare_tasks = 0;  // for the processes and threads that start during it
  EpisodeObserver* observer = nullptr;
};

class Episode final : public Trial {
 public:
  Episode(Kernel& kernel, Tally& tally, const EpisodeSettings& settings);
  ~Episode() override;

  simulated::SimulatedMachine& machine() { return machine_; }

  // What it has cost the host so far, in the time of one simulated access, and the same on every host.
  std::uint64_t effort() const;

  // Runs until `done`, and then until every guest waits. Throws a Finding for a failure or a stall.
  void run_until(const std::function<bool()>& done, Duration stall_timeout);

  // Why the run ended, if a guest did something that cannot be simulated.
  const std::string& refusal() const { return refusal_; }

  void set_phase(Phase phase) override;
  std::uint64_t transactions() const override { return tally_.work.transactions - transactions_before_; }
  std::uint64_t transactions_of(std::size_t /*client*/) const override { return 0; }
  std::uint64_t round_trips() const override { return tally_.work.round_trips + tally_.work.transactions; }
  LatencySums latency_sums() const override { return {}; }
  void discard_measured() override { tally_.discard_totals(); }
  TrialTotals totals() const override { return tally_.totals(); }
  std::string branch_name(std::size_t number) const override { return tally_.branch_name(number); }
  std::string doubt() const override { return tally_.doubt(); }
  std::string describe_waits() const override { return tally_.describe_waits(board_); }
  void audit() override {}

 private:
  using Event = guest::Event;

  // What a task remembers of its guest's reads.
  struct Reads {
    struct Stream {
      std::uint64_t last = 0;
      std::int64_t step = 0;
    };

    std::array<Stream, 32> streams;  // by place in the code
    std::uint64_t instructions = 0;  // so far
    std::uint64_t missed = 0;        // the address of the last plain read that missed
    std::uint64_t missed_at = 0;
    std::uint64_t paid_instructions = 0;  // so many of the next have been charged already
    std::uint64_t loaded_line = 0;
    std::uint8_t loaded_version = 0;
  };

  // episode.cpp
  void spawn_tasks();
  void spawn(Guest* guest, int client);
  void serve(TaskId task);
  bool live(Guest& guest);
  void give_turn(Guest& guest);
  void start_later(Guest& guest);
  void tell(void (EpisodeObserver::*news)(const Guest&), const Guest& guest) const {
    if (settings_.observer != nullptr) [[unlikely]]
      (settings_.observer->*news)(guest);
  }
  std::int64_t now() const { return origin_ + machine_.now().count(); }
  // At the pace of cold code, so that a guest does not run further ahead than it may.
  std::uint64_t instructions_in(double ns) const {
    return static_cast<std::uint64_t>(ns / (2 * instruction_ns_));
  }
  [[noreturn]] void fail(const std::string& message);

  // After a crash the episode goes on until the postmaster has logged the cause and shut down.
  bool clients_may_stop() const { return settings_.clients_may_stop || kernel_.has_crashed; }

  // episode_accesses.cpp
  void access(Guest& guest, const Event& event, Reads& reads);
  void read(const Event& event, Reads& reads);
  void write_atomically(Guest& guest, const Event& event, Reads& reads);
  void pause(Guest& guest, const Event& event);
  const void* stand_in(std::uint64_t address) const { return arena_ + (address - guest::kWindow); }
  simulated::SimulatedMachine::LineState publish_heat(std::uint64_t address);

  // episode_calls.cpp. These return false if the episode has ended while the guest waits.
  bool call(Guest& guest, Event& event);
  bool perform(Guest& guest, Event& event);
  bool take(Guest& guest, const Event& event);
  bool block(Guest& guest, Guest::Awaits what, std::int64_t deadline, const auto& is_ready);
  void spend_in_kernel(double nanoseconds);
  void transfer(const Event& event);
  void pass_message(Guest& guest, const Event& event);
  void wake(Guest& guest, bool through_socket = false);
  void poke(Guest* guest, bool through_socket = false);
  void signal(Guest& guest, int number);
  void exit(Guest& guest, bool is_whole_process);
  void bury(Guest& guest, bool is_whole_process);

  Kernel& kernel_;
  guest::Board& board_;
  Tally& tally_;
  const EpisodeSettings settings_;
  simulated::SimulatedMachine machine_;
  const std::byte* arena_;  // stands for the window, and is never touched
  const std::int64_t origin_;
  const double instruction_ns_;
  const std::uint64_t transactions_before_;

  std::vector<Guest*> guests_;  // by task; null for a spare one
  std::deque<TaskId> spare_tasks_;
  bool is_stopping_ = false;
  std::uint64_t turns_ = 0;
  std::uint64_t instructions_ = 0;
  std::string refusal_;
};

}  // namespace contend::postgres
