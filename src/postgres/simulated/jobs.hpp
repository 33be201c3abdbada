// Shares this host among the simulated servers that run at one time.
#pragma once

#include <mutex>
#include <set>

#include "postgres/simulated/guest_programs.hpp"

namespace contend::postgres {

class Jobs {
 public:
  // Has room for as many of the `wanted` jobs as fit the host. Throws HostError if not even one does.
  Jobs(int wanted, const Testbed& testbed, const std::vector<VirtualColumn>& columns);

  int count() const { return count_; }

  // Keeps the calling thread, and the processes that it starts, on one CPU. They only ever take turns, and
  // waking a process on another CPU takes several times as long.
  class Job {
   public:
    explicit Job(Jobs& jobs);
    Job(const Job&) = delete;
    Job& operator=(const Job&) = delete;
    ~Job();

    int number() const { return number_; }

   private:
    Jobs& jobs_;
    int number_ = 0;
    int cpu_ = 0;
  };

 private:
  int count_;
  const std::vector<int> allowed_cpus_;
  std::mutex mutex_;
  std::set<int> numbers_;  // in use
  std::multiset<int> cpus_;
};

}  // namespace contend::postgres
