#include "postgres/simulated/jobs.hpp"

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>

#include "host/host.hpp"
#include "machine/native/host.hpp"
#include "postgres/loaded_cluster.hpp"
#include "postgres/page_size.hpp"

namespace contend::postgres {
namespace {

constexpr double kGigabytes = 1 << 30;
constexpr double kMemoryOfServer = 200 << 20;
constexpr double kMemoryOfBackend = 3 << 20;  // with its thread of pgbench

// A buffer, and what the simulator knows about its cache lines.
constexpr double kMemoryOfBuffer = kPageBytes * 1.8;

// What a workload that writes may add to its tables and its WAL during one point.
constexpr double kGrowth = 1 * kGigabytes;

constexpr int kBackgroundProcesses = 30;

// Under SCHED_BATCH a process that is woken does not preempt its waker, which is about to sleep. That saves a
// quarter of the switches.
void change_policy(int from, int to) {
  const sched_param priority{};
  if (sched_getscheduler(0) == from) sched_setscheduler(0, to, &priority);
}

}  // namespace

Jobs::Jobs(int wanted, const Testbed& testbed, const std::vector<VirtualColumn>& columns)
    : count_(wanted), allowed_cpus_(allowed_cpus()) {
  const auto limit_by = [&](double needed, double available, const auto& message) {
    if (needed > available) throw HostError(message());
    count_ = static_cast<int>(std::min<double>(count_, available / needed));
  };
  const int clients = std::ranges::max(testbed.plan.clients);
  const double growth = testbed.workload.writes() ? kGrowth : 0;
  const auto free_memory = static_cast<double>(available_memory());
  const auto free_disk = static_cast<double>(std::filesystem::space(testbed.workspace.own("")).available);
  const ThreadLimit threads = thread_limit();
  for (const VirtualColumn& column : columns) {
    const int backends = clients + column.config.idle;
    const double data = estimated_cluster_bytes(column.config, testbed.workload) + growth;
    const double memory = kMemoryOfServer + backends * kMemoryOfBackend +
                          std::min(column.pool_pages, data / kPageBytes) * kMemoryOfBuffer;
    limit_by(memory, free_memory, [&] {
      return fmt::format(
          "a simulated server with {} connections needs {:.1f} GB of memory and {:.1f} GB are free; "
          "lower --clients, idle or shared_buffers",
          backends, memory / kGigabytes, free_memory / kGigabytes);
    });
    limit_by(data, free_disk, [&] {
      return fmt::format(
          "a simulated server needs {:.1f} GB of disk and {:.1f} GB are free; lower scale, or set "
          "TMPDIR to a larger disk",
          data / kGigabytes, free_disk / kGigabytes);
    });
    const int processes = backends + clients + kBackgroundProcesses;
    limit_by(processes,
             static_cast<double>(std::min<std::int64_t>(threads.threads, guest::Board::kMaxSeats / 2)), [&] {
               return fmt::format(
                   "a simulated server and its pgbench need {} processes and threads, which is too many; {}, "
                   "or lower --clients or idle",
                   processes, threads.remedy);
             });
    if (backends + 100 > free_descriptors())
      throw HostError(fmt::format("{} connections need as many open files; raise `ulimit -Hn`", backends));
  }
}

// The host has put this thread where there was room, so it stays there unless another job does.
Jobs::Job::Job(Jobs& jobs) : jobs_(jobs) {
  const std::scoped_lock lock(jobs.mutex_);
  while (!jobs.numbers_.insert(number_).second) ++number_;
  const int current = sched_getcpu();
  cpu_ = std::ranges::min(jobs.allowed_cpus_, {},
                          [&](int cpu) { return std::pair(jobs.cpus_.count(cpu), cpu != current); });
  jobs.cpus_.insert(cpu_);
  native::pin_thread(cpu_);
  change_policy(SCHED_OTHER, SCHED_BATCH);
}

Jobs::Job::~Job() {
  const std::scoped_lock lock(jobs_.mutex_);
  jobs_.numbers_.erase(number_);
  jobs_.cpus_.erase(jobs_.cpus_.find(cpu_));
  native::allow_cpus(jobs_.allowed_cpus_);
  change_policy(SCHED_BATCH, SCHED_OTHER);
}

}  // namespace contend::postgres
