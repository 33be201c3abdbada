#include "postgres/sources/build_progress.hpp"

#include <fmt/format.h>

#include "runs/progress.hpp"
#include "support/text.hpp"

namespace contend::postgres {

BuildProgress::BuildProgress(std::string name)
    : name_(std::move(name)), terminal_(errors_go_to_a_terminal()) {
  fmt::print(stderr, "{}: building\n", name_);
}

BuildProgress::~BuildProgress() { erase_line(); }

int BuildProgress::follow(const Launch& make) {
  Process process(make);
  std::uintmax_t read = 0;
  for (;;) {
    const std::optional<int> ended = process.wait(200ms, 10ms);
    std::string lines = process.output(read);
    lines.erase(lines.rfind('\n') + 1);
    read += lines.size();
    for (const std::string& line : split(lines, '\n')) {
      if (line.find(" -c ") != std::string::npos && line.find(" -o ") != std::string::npos) ++compiled_;
    }
    if (ended) return *ended;
    if (!terminal_ && Clock::now() - shown_at_ < 15s) continue;
    shown_at_ = Clock::now();
    fmt::print(stderr, "{}{}", status(), terminal_ ? "\033[K\r" : "\n");
  }
}

void BuildProgress::finish() {
  erase_line();
  fmt::print(stderr, "{}, and installed\n", status());
}

void BuildProgress::erase_line() const {
  if (terminal_) std::fputs("\r\033[K", stderr);
}

std::string BuildProgress::status() const {
  return fmt::format("{}: compiled {} in {:.0f} s", name_, counted(compiled_, "file"),
                     to_seconds(Clock::now() - start_));
}

}  // namespace contend::postgres
