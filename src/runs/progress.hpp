// Progress on standard error: a bar with the time left on a terminal, and a few plain lines in a log.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

namespace contend {

// Whether a line on standard error can be drawn again.
bool errors_go_to_a_terminal();

class Progress {
 public:
  // Returns the seconds that are left, if it can tell, given those that have passed.
  using Estimate = std::function<std::optional<double>(double elapsed)>;

  Progress(std::string label, std::size_t done, std::size_t total, bool quiet, Estimate estimate);
  // For work that has no runs to count. It shows a percentage, but only after the first two seconds.
  explicit Progress(std::string label);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // More runs have finished.
  void advance(std::size_t runs);

  // Shows that `share` of the work is done, as a percentage.
  void advance_to(double share);

  // Prints a line that is not erased, even if the progress is quiet.
  void say(const std::string& line);

 private:
  using Clock = std::chrono::steady_clock;

  void draw();
  void erase_bar();
  std::string status() const;

  const std::string label_;
  const Estimate estimate_;
  const bool in_percent_ = false;
  const std::size_t total_;
  const bool quiet_;
  const bool terminal_;
  const Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_at_ = start_;
  std::size_t done_;
  std::size_t drawn_done_;
};

}  // namespace contend
