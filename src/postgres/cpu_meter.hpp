// Measures the CPU time that a program uses for each transaction.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <vector>

#include "postgres/transaction_log.hpp"

namespace contend::postgres {

std::vector<pid_t> children_of(pid_t parent);

// The CPU time that a process has used. It is empty if the process has ended.
std::optional<double> cpu_seconds(pid_t process);

// On a busy host, reading the clocks of many processes takes long. So each clock has a window of its own, and
// its time is divided by the transactions of that window.
class CpuMeter {
 public:
  void add_process(pid_t process);

  // The CPU time of short-lived backends and parallel workers is visible only through their parent.
  void add_ended_children(pid_t parent);

  // A process that ends between these two is left out.
  void start();
  void stop();

  // The log's window must lie between start() and stop(), and hold a transaction.
  double microseconds_per_transaction(const TransactionLog& log) const;

 private:
  struct Clock {
    std::function<std::optional<double>()> read;
    std::optional<double> at_start, at_end;
    Window window{};
  };

  std::vector<Clock> clocks_;
};

}  // namespace contend::postgres
