// The operating system of a server under the checker. Calls take no time, and a process runs only when the
// checker gives it a turn.
#pragma once

#include <optional>

#include "checker/case_executor.hpp"
#include "postgres/guest/stops.hpp"
#include "postgres/simulated/kernel.hpp"

namespace contend::postgres {

// Thrown where the server has gone wrong. Its processes stand still, so that they can be inspected.
struct ServerFailure {
  checking::Verdict verdict;
  std::string message;
  std::vector<int> culprits{};  // process ids
  std::string sqlstate{};

  // If the culprit was woken to test its wait: how things stood before that.
  std::optional<guest::Inspection> sleeper{};
  std::string sleeper_event{};
  std::optional<std::uint64_t> logged_steps{};
};

// Such as "C". Only the server's processes have one.
std::string letter_of(const Guest& guest);

class CheckedKernel final : public Kernel {
 public:
  CheckedKernel(std::uint64_t mapping_bytes, Duration epoch, std::uint64_t seed);

  guest::Stops& stops() const { return stops_; }

  // Whether the call in which it ended its last turn can return.
  bool can_run(const Guest& guest);

  // Lets it run until it stops or makes a call that may wait, and returns that event. Throws ServerFailure.
  guest::Event give_turn(Guest& guest, guest::Stops::Order order = guest::Stops::Order::run);

  // Empty if the process does not answer.
  std::optional<guest::Inspection> inspect(Guest& guest);

  // Of the call in which it waits, such as "LWLock:WALInsert". Empty if the server has named none.
  std::string wait_event_of(const Guest& guest) const;

  // The address of the condition variable on which it sleeps, or 0.
  std::uint64_t condition_variable_of(const Guest& guest);

  // What the checker keeps beside a Guest.
  struct Notes {
    int transactions_allowed = 0;  // to a thread of pgbench
    int spin_delays = 0;           // how often in a row it has gone to sleep after spinning
    int rounds_unfinished = 0;
    std::int64_t last_turn_at = 0;

    // What a client's current transaction has failed with, if that says nothing against the server.
    std::string tolerated_error;
  };
  std::map<int, Notes> notes;  // by process id

  std::vector<std::uint64_t> commits;  // of each script
  bool has_lost_client = false;
  bool has_lost_client_to_fault = false;
  std::string tolerated_error;   // on which a client has stopped
  std::string background_error;  // the first of a process without a client that is no finding

  // The user's SQL may take more locks than the lock table holds. The built-in workloads do so only if it
  // leaks.
  bool may_fill_shared_memory = false;

  // Roughly the host's nanoseconds so far, but the same on every host.
  std::uint64_t work() const;
  std::uint64_t work_since_progress() const { return work() - work_at_progress_; }

  // A ServerFailure is thrown after so much work in which no client has sent anything.
  std::uint64_t livelock_work = UINT64_MAX;

  // Called now and then. It may throw to end the run.
  std::function<void()> on_turn = [] {};

 private:
  void prepare_reply(Guest& guest);
  void perform(Guest& guest, const guest::Event& event);
  void pass_message(Guest& guest, const guest::Event& event);
  void judge_message(const Guest& guest);
  void lose_client(const Guest& client);
  void bury(Guest& guest, bool is_whole_process);

  guest::Stops& stops_;
  std::optional<std::uint64_t> sleep_target_;  // the address of the server's cv_sleep_target
  std::uint64_t turns_ = 0;
  std::uint64_t instructions_ = 0;
  std::uint64_t work_at_progress_ = 0;
};

}  // namespace contend::postgres
