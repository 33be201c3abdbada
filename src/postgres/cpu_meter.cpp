#include "postgres/cpu_meter.hpp"

#include <unistd.h>

#include <ctime>

#include "host/processes.hpp"

namespace contend::postgres {

std::vector<pid_t> children_of(pid_t parent) {
  std::vector<pid_t> children;
  for (const ProcessStatus& process : all_processes()) {
    if (process.parent == parent) children.push_back(process.id);
  }
  return children;
}

std::optional<double> cpu_seconds(pid_t process) {
  clockid_t clock = 0;
  timespec time{};
  if (clock_getcpuclockid(process, &clock) != 0 || clock_gettime(clock, &time) != 0) return {};
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

void CpuMeter::add_process(pid_t process) {
  clocks_.push_back({[process] { return cpu_seconds(process); }});
}

void CpuMeter::add_ended_children(pid_t parent) {
  clocks_.push_back({[parent]() -> std::optional<double> {
    const auto status = process_status(parent);
    if (!status) return {};
    return status->ended_children_ticks / static_cast<double>(sysconf(_SC_CLK_TCK));
  }});
}

void CpuMeter::start() {
  for (Clock& clock : clocks_) {
    clock.at_start = clock.read();
    clock.window.start = Window::now();
  }
}

void CpuMeter::stop() {
  for (Clock& clock : clocks_) {
    clock.at_end = clock.read();
    clock.window.end = Window::now();
  }
}

double CpuMeter::microseconds_per_transaction(const TransactionLog& log) const {
  double seconds = 0;
  for (const Clock& clock : clocks_) {
    if (clock.at_start && clock.at_end)
      seconds += (*clock.at_end - *clock.at_start) / static_cast<double>(log.in_wider(clock.window));
  }
  return seconds * 1e6;
}

}  // namespace contend::postgres
