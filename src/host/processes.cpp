#include "host/processes.hpp"

#include <fmt/format.h>

#include "support/text.hpp"

namespace contend {

std::optional<ProcessStatus> process_status(pid_t id, const HostFiles& files) {
  // The fields are counted from the command's name. Each user time is followed by the system time.
  constexpr std::size_t kParent = 2;
  constexpr std::size_t kUserTime = 12;
  constexpr std::size_t kChildrenUserTime = 14;
  const std::string stat = files.text(fmt::format("/proc/{}/stat", id)).value_or("");
  const std::vector<std::string> fields = split(stat.substr(stat.rfind(')') + 1), ' ');
  if (fields.size() <= kChildrenUserTime + 1) return std::nullopt;
  const auto ticks = [&](std::size_t user) { return std::stod(fields[user]) + std::stod(fields[user + 1]); };
  return ProcessStatus{id, std::stoi(fields[kParent]), ticks(kUserTime), ticks(kChildrenUserTime)};
}

std::vector<ProcessStatus> all_processes(const HostFiles& files) {
  std::vector<ProcessStatus> all;
  for (const std::string& folder : files.entries("/proc")) {
    const auto id = static_cast<pid_t>(std::strtol(folder.c_str() + folder.rfind('/') + 1, nullptr, 10));
    if (const auto status = id > 0 ? process_status(id, files) : std::nullopt) all.push_back(*status);
  }
  return all;
}

}  // namespace contend
