#include "host/other_work.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "host/host.hpp"
#include "host/processes.hpp"

namespace contend {
namespace {

// The kernel samples what each CPU does, so less than this may be an error of its count.
constexpr double kNoticeableShare = 0.05;
constexpr double kNoticeableSeconds = 0.1;

double ticks_of_family(pid_t root, const std::multimap<pid_t, ProcessStatus>& by_parent) {
  double ticks = 0;
  for (auto [child, end] = by_parent.equal_range(root); child != end; ++child)
    ticks += child->second.own_ticks + child->second.ended_children_ticks +
             ticks_of_family(child->second.id, by_parent);
  return ticks;
}

}  // namespace

OtherWork::OtherWork(HostFiles files) : files_(std::move(files)), start_(read()) {}

// The time of interrupts is left out, because the measured code causes most of them. What a hypervisor takes
// counts.
OtherWork::Times OtherWork::read() const {
  Times times;
  const std::vector<int> cpus = allowed_cpus();
  std::istringstream lines(files_.text("/proc/stat").value_or(""));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields(line.starts_with("cpu") && !line.starts_with("cpu ") ? line.substr(3) : "");
    int cpu = 0;
    double user = 0, nice = 0, system = 0, idle = 0, io_wait = 0, interrupts = 0, soft_interrupts = 0,
           stolen = 0;
    fields >> cpu >> user >> nice >> system >> idle >> io_wait >> interrupts >> soft_interrupts >> stolen;
    if (!fields || !std::ranges::binary_search(cpus, cpu)) continue;
    times.others += user + nice + system + stolen;
    times.all += user + nice + system + idle + io_wait + interrupts + soft_interrupts + stolen;
  }
  std::multimap<pid_t, ProcessStatus> by_parent;
  for (const ProcessStatus& process : all_processes(files_)) {
    by_parent.emplace(process.parent, process);
    if (process.id == getpid()) times.others -= process.own_ticks + process.ended_children_ticks;
  }
  times.others -= ticks_of_family(getpid(), by_parent);
  return times;
}

std::optional<std::string> OtherWork::remark() const {
  const Times now = read();
  const double all = now.all - start_.all;
  const double taken = now.others - start_.others;
  const double seconds = taken / static_cast<double>(sysconf(_SC_CLK_TCK));
  if (all <= 0 || taken < kNoticeableShare * all || seconds < kNoticeableSeconds) return std::nullopt;
  return fmt::format(
      "Other processes took {:.0f}% of this host's CPU time during the runs, {:.1f} s in all, which distorts "
      "them. Measure again on an idle host.",
      100 * std::min(1.0, taken / all), seconds);
}

}  // namespace contend
