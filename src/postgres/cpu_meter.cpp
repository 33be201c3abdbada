#include "postgres/cpu_meter.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <ctime>

#include "host/host_files.hpp"
#include "support/text.hpp"

namespace contend::postgres {
namespace {

// Fields of /proc/PID/stat, counted from the command's name.
constexpr std::size_t kParent = 2;
constexpr std::size_t kChildrenUserTime = 14;
constexpr std::size_t kChildrenSystemTime = 15;

// Returns nothing if the process has ended.
std::optional<std::vector<std::string>> status_of(const std::string& process_folder) {
  const std::string stat = HostFiles().text(process_folder + "/stat").value_or("");
  std::vector<std::string> fields = split(stat.substr(stat.rfind(')') + 1), ' ');
  return fields.size() > kChildrenSystemTime ? std::optional(std::move(fields)) : std::nullopt;
}

}  // namespace

std::vector<pid_t> children_of(pid_t parent) {
  std::vector<pid_t> children;
  for (const std::string& folder : HostFiles().entries("/proc")) {
    const auto id = static_cast<pid_t>(std::strtol(folder.c_str() + folder.rfind('/') + 1, nullptr, 10));
    const auto status = id > 0 ? status_of(folder) : std::nullopt;
    if (status && (*status)[kParent] == std::to_string(parent)) children.push_back(id);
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
    const auto status = status_of(fmt::format("/proc/{}", parent));
    if (!status) return {};
    return (std::stod((*status)[kChildrenUserTime]) + std::stod((*status)[kChildrenSystemTime])) /
           static_cast<double>(sysconf(_SC_CLK_TCK));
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
