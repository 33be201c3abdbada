// Counts on standard error the files that `make` compiles. It cannot say beforehand how many there will be.
#pragma once

#include <chrono>
#include <string>

#include "support/process.hpp"

namespace contend::postgres {

class BuildProgress {
 public:
  explicit BuildProgress(std::string name);
  ~BuildProgress();

  // Runs `make`, which must print its commands, and returns its exit status.
  int follow(const Launch& make);

  void finish();

 private:
  using Clock = std::chrono::steady_clock;

  void erase_line() const;
  std::string status() const;

  const std::string name_;
  const bool terminal_;
  const Clock::time_point start_ = Clock::now();
  Clock::time_point shown_at_ = start_;
  int compiled_ = 0;
};

}  // namespace contend::postgres
