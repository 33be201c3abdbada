// Lets a probe of the profiler see real PostgreSQL as it sees the engine. A client is the backend that serves
// a thread of pgbench. The server's other processes are followed only as holders of locks.
#pragma once

#include "postgres/profiled/server_recording.hpp"
#include "postgres/simulated/episode_observer.hpp"

namespace contend::postgres {

// It may watch several episodes of one server.
class ServerWatch final : public EpisodeObserver {
 public:
  ServerWatch(Probe& probe, int clients) : probe_(probe), clients_(clients) {}

  void attach(simulated::SimulatedMachine& machine, Kernel& kernel,
              const MachineParameters& parameters) override;
  void window_opened() override;
  void window_closed() override;
  void finish() override;

  void before_turn(const Guest& guest) override;
  void after_turn(const Guest& guest) override;
  void before_instructions(const Guest& guest) override;
  void before_event(const Guest& guest) override;
  void after_event(const Guest& guest) override;
  void left(const Guest& guest) override;

 private:
  struct Client;

  struct Watched {
    LockTracker locks;
    ProcessRecording recording{};
    Client* client = nullptr;
    std::vector<guest::Note> notes{};  // of its last turn
    std::size_t next_note = 0;
  };

  // With `reconnect`, a client has one backend after another.
  struct Client {
    Observer* observer;
    Watched* backend = nullptr;
    bool is_between_backends = false;
  };

  void describe_program(const Inspector& postmaster);
  Watched* watched(const Guest& guest);
  void serve_client(Watched& backend, const Guest& guest);
  void leave_client(Watched& backend);
  void charge(Watched& process, const guest::Event* event);
  void touch(const Guest& guest, std::uint64_t address, std::size_t size, bool writes);
  Inspector inspect(const Guest& guest) const { return {kernel_->turns, guest}; }

  Probe& probe_;
  const int clients_;
  Kernel* kernel_ = nullptr;
  std::optional<Symbols> symbols_;
  std::optional<SharedNames> places_;
  std::optional<LockNames> lock_names_;
  std::uint32_t session_ = 0;

  // These hold for one episode.
  simulated::SimulatedMachine* machine_ = nullptr;
  std::optional<ServerRecording> recording_;  // only for a probe that makes a profile
  std::vector<Observer*> spare_observers_;
  std::map<int, Client> clients_by_pid_;
  std::vector<std::unique_ptr<Watched>> by_task_;
};

}  // namespace contend::postgres
