// Chooses who runs in a server, round after round.
//
// A server takes too long to start for each schedule to begin afresh. So its life is cut into rounds, in
// which each client runs a transaction or two, and which end when all is quiet. The checker's PCT chooses who
// runs:
//
//  1. A process that stops at a drawn site is preempted, and drops below all others.
//  2. The words that it has just touched, and the next one, are then watched.
//  3. When another process is about to touch one, the two meet. They go on step by step, under new priorities
//     with change points among those few steps.
//
// In some rounds the processes gather at one site instead, and meet there. A mistake with a window of two or
// three steps is thus tried without spending change points on the thousands of steps that conflict with
// nothing.
#pragma once

#include "checker/choosers.hpp"
#include "postgres/checked/checked_kernel.hpp"

namespace contend::postgres {

// The functions throw ServerFailure.
class Rounds {
 public:
  Rounds(CheckedKernel& kernel, std::uint64_t seed, Duration stall_timeout);

  // Runs the server without preemptions, while the workload's clients stand still.
  void run_until(const std::function<bool()>& done);

  void play_round();

  // Lets the clients end their transactions, and begin no more. Returns false if one of them cannot.
  bool let_clients_finish();

  std::uint64_t preemptions() const { return preemptions_; }

 private:
  struct Task {
    Guest* guest = nullptr;
    bool is_preempted = false;
    std::vector<std::uint64_t> watched{};  // meanwhile
    int yields = 0;                        // in a row
  };

  // What is drawn for a round.
  struct Style {
    std::array<float, guest::kStepKinds> stops{};  // in a few thousand steps
    int meetings = 0;                              // that may yet take place
    bool gathers = false;
    bool preempts_one = false;  // Only one process is preempted at a time, so it stands still for long.
  };

  struct Meeting {
    checking::Bits bystanders = 0;  // They were ready when it began, and stand still until its end.
    int steps_left = 0;
    bool has_plain_steps = false;
  };

  bool clients_rest() const;
  Style draw_style();
  bool run_out(const std::function<bool()>& done);
  void run_ready();
  checking::Bits run_clients();
  void set_stops(TaskId task, checking::Bits ready);
  void note_stop(TaskId task, const guest::Event& stop);
  void begin_meeting(checking::Bits members, checking::Bits ready);

  CheckedKernel& kernel_;
  guest::Stops& stops_;
  Random random_;
  const Duration stall_timeout_;

  std::array<Task, checking::kMaxTasks> tasks_{};
  std::optional<checking::RandomPriorities> chooser_;
  Style style_;
  Meeting meeting_;
  checking::Bits gathered_ = 0;
  checking::Bits met_ = 0;  // Their meeting begins with the next choice.
  TaskId last_ = 0;
  bool last_yields_ = false;
  int choices_ = 0;  // in this round
  std::uint64_t preemptions_ = 0;
};

}  // namespace contend::postgres
