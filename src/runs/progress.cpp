#include "runs/progress.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "support/duration.hpp"

namespace contend {
namespace {

constexpr std::size_t kBarCells = 24;

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string rough_time(double exact_seconds) {
  const auto seconds = static_cast<long>(std::ceil(exact_seconds));
  if (seconds < 100) return fmt::format("{} s", seconds);
  const long minutes = (seconds + 30) / 60;
  return minutes < 100 ? fmt::format("{} min", minutes)
                       : fmt::format("{} h {} min", minutes / 60, minutes % 60);
}

}  // namespace

bool errors_go_to_a_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

Progress::Progress(std::string label, std::size_t done, std::size_t total, bool quiet, Estimate estimate)
    : label_(std::move(label)),
      estimate_(std::move(estimate)),
      total_(total),
      quiet_(quiet || done == total),
      terminal_(errors_go_to_a_terminal()),
      done_(done),
      drawn_done_(done) {
  draw();
}

Progress::Progress(std::string label)
    : label_(std::move(label)),
      estimate_([this](double elapsed) {
        return done_ == 0 ? std::nullopt
                          : std::optional(elapsed * static_cast<double>(total_ - done_) /
                                          static_cast<double>(done_));
      }),
      in_percent_(true),
      total_(100),
      quiet_(false),
      terminal_(errors_go_to_a_terminal()),
      done_(0),
      drawn_done_(0) {}

Progress::~Progress() { erase_bar(); }

void Progress::advance(std::size_t runs) {
  done_ += runs;
  const auto waited = Clock::now() - drawn_at_;
  const bool another_tenth = (done_ - drawn_done_) * 10 >= total_;
  if (terminal_ ? waited >= 50ms : done_ == total_ || waited >= 60s || (another_tenth && waited >= 2s))
    draw();
}

void Progress::advance_to(double share) {
  while (static_cast<double>(done_ + 1) <= std::min(share, 1.0) * static_cast<double>(total_)) advance(1);
}

void Progress::say(const std::string& line) {
  erase_bar();
  std::fprintf(stderr, "%s\n", line.c_str());
  if (terminal_) draw();
}

std::string Progress::status() const {
  std::string text = in_percent_ ? fmt::format("{}%", done_) : fmt::format("{}/{} runs", done_, total_);
  const double elapsed = to_seconds(Clock::now() - start_);
  if (done_ == total_) return text + " in " + rough_time(elapsed);
  const std::optional<double> left = estimate_(elapsed);
  return left ? fmt::format("{}, {} left", text, rough_time(*left)) : text;
}

void Progress::draw() {
  if (quiet_ || (in_percent_ && Clock::now() - start_ < 2s)) return;
  drawn_at_ = Clock::now();
  drawn_done_ = done_;
  if (!terminal_) {
    std::fprintf(stderr, "%s: %s\n", label_.c_str(), status().c_str());
    return;
  }
  const std::string line = fmt::format("{} [{:<{}}] {}", label_, std::string(done_ * kBarCells / total_, '#'),
                                       kBarCells, status());
  // The cursor returns to the margin, so that a line printed by a runner replaces the bar.
  std::fprintf(stderr, "\r%s\033[K\r", line.substr(0, terminal_width() - 1).c_str());
}

void Progress::erase_bar() {
  if (terminal_ && !quiet_) std::fputs("\r\033[K", stderr);
}

}  // namespace contend
