// Counts what a workload's clients and backends do, and tests whether the work of a transaction is steady.
#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "engine/common/trial.hpp"
#include "postgres/guest/board.hpp"
#include "postgres/simulated/branches.hpp"
#include "result/result.hpp"

namespace contend::postgres {

// Running totals since pgbench started.
struct Work {
  std::uint64_t transactions = 0;
  std::uint64_t round_trips = 0;
  std::uint64_t server_instructions = 0;  // of the backends that serve pgbench
  std::uint64_t client_instructions = 0;
  std::array<std::uint64_t, guest::usage_count> usage{};
};

class Tally {
 public:
  // With `has_rate`, a latency is pgbench's own, which includes the wait in its schedule.
  Tally(int clients, std::vector<Branch> branches, bool has_rate);

  // Times are on the guests' clock.
  void end_transaction(int client, std::size_t script, Duration logged_latency, Duration now);
  void take_branch(std::size_t number);

  // A backend begins to wait for the event of that number, or for none. Without one, it has ended.
  void change_wait(int backend, std::optional<std::uint32_t> wait_event, Duration now);

  // How many more it takes until every client has made `each`.
  std::uint64_t missing_transactions(std::uint64_t each) const;

  void open_window(Duration now);
  void close_window(Duration now);

  // The totals cover the window since they were last discarded.
  TrialTotals totals() const;
  void discard_totals();
  const std::string& branch_name(std::size_t number) const;

  // These describe the last window, which may still be open.
  Metrics per_transaction() const;
  std::string doubt() const;

  // Whether the first transactions changed rows, and why those after `since` seem to have found none left.
  bool can_run_out() const;
  std::string doubt_about_rows(const Work& since) const;

  // The backends' time by wait event, in parts of a million. Call this after close_window.
  std::map<std::string, int> wait_shares(const guest::Board& board) const;

  // How many backends wait for each event now, a line for each.
  std::string describe_waits(const guest::Board& board) const;

  Work work;

 private:
  struct Client {
    std::uint64_t transactions = 0;
    Duration last_end{};
  };

  struct Wait {
    std::uint32_t event;
    Duration since;
  };

  std::size_t client_count_;
  std::vector<Branch> branches_;
  bool has_rate_;
  std::map<int, Client> clients_;
  std::unordered_map<int, Wait> waits_;  // by backend
  std::optional<Work> first_transactions_;
  Duration last_end_{};

  bool is_open_ = false;
  TrialTotals totals_;
  std::vector<Work> marks_;           // at the window's start, and after each of its transactions
  std::vector<std::uint64_t> taken_;  // by branch
  std::vector<Duration> waited_;      // by event
};

}  // namespace contend::postgres
