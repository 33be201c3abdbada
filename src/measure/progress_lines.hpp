// Prints the progress of a measured window on standard error, as pgbench's -P does.
#pragma once

#include "engine/common/trial.hpp"

namespace contend {

// Its times count from the start of the window, which is when it is constructed.
class ProgressLines {
 public:
  ProgressLines(const Trial& trial, Duration interval);

  Duration due() const { return due_; }
  void print(Duration now);

 private:
  const Trial& trial_;
  Duration interval_;
  Duration due_;
  Duration printed_at_{};
  std::uint64_t transactions_;
  LatencySums sums_;
};

}  // namespace contend
