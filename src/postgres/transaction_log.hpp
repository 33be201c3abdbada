// Reads pgbench's transaction log (-l), and summarizes the transactions within a time window.
#pragma once

#include <cstdint>
#include <istream>
#include <map>
#include <vector>

#include "result/result.hpp"

namespace contend::postgres {

// Microseconds since the Unix epoch, as in the log.
struct Window {
  std::int64_t start;
  std::int64_t end;

  static std::int64_t now();
  double seconds() const { return static_cast<double>(end - start) / 1e6; }
};

class TransactionLog {
 public:
  explicit TransactionLog(Window window) : window_(window) {}

  // pgbench writes a file for each of its threads.
  void read(std::istream& file);

  std::uint64_t in_all() const { return in_all_; }

  // A transaction belongs to the window in which it ends.
  std::uint64_t in_window() const { return in_window_; }
  Metrics latency_ms() const;
  // The mean latency without the wait for the same client's earlier transactions.
  double service_ms() const { return static_cast<double>(service_) / 1000 / static_cast<double>(in_window_); }

  // Counts the transactions that ended within `wider`, which must contain the window.
  std::uint64_t in_wider(Window wider) const;

 private:
  Window window_;
  std::uint64_t in_all_ = 0;
  std::uint64_t in_window_ = 0;
  std::int64_t service_ = 0;
  std::map<std::int64_t, std::uint64_t> by_latency_;
  std::vector<std::int64_t> ends_outside_;  // the end times outside the window, in ascending order
};

}  // namespace contend::postgres
