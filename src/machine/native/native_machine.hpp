// The native machine: a thread for each task.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <memory>
#include <vector>

#include "machine/control.hpp"
#include "machine/native/futex.hpp"
#include "machine/native/host.hpp"
#include "machine/stacks.hpp"

namespace contend::native {

struct Thread;

class NativeMachine final : public Machine {
 public:
  NativeMachine(Host& host, std::size_t arena_bytes, std::uint64_t seed);
  ~NativeMachine() override;

  Arena& arena() override { return arena_; }
  std::byte* lasting_memory(std::size_t size) override { return host_.lasting_memory(size); }
  TaskId spawn(std::function<void()> body, int client, Observer* observer) override;
  State run_for(Duration duration) override;
  Duration now() const override;
  void end_rests() override;
  void halt() override;
  std::string failure() const override;

  Host& host() const { return host_; }

  // The kernel's id of a task that has started.
  pid_t thread_id(TaskId task) const;

  // The CPU time that a started task has used so far.
  Duration cpu_time(TaskId task) const;

  // For a task with an observer: how long it has so far taken to get a CPU after being woken.
  static Duration waited_after_waking();

  // Lets a thread that was started elsewhere act as a task while this object lives. It is for a machine that
  // is never run, so the task needs no body. On such a thread, machine::fail throws a Finding.
  class Guest {
   public:
    Guest(NativeMachine& machine, TaskId task);
    Guest(const Guest&) = delete;
    Guest& operator=(const Guest&) = delete;
    ~Guest();
  };

 private:
  friend struct Thread;

  void start_threads();

  Host& host_;
  Arena arena_;
  std::uint64_t seed_;
  Stacks stacks_;
  std::vector<std::unique_ptr<Thread>> threads_;
  std::size_t started_ = 0;

  Semaphore arrivals_;
  Gate start_;
  std::atomic<bool> rests_ended_{false};
  std::atomic<int> rest_events_{0};  // resting threads sleep on it, and it changes whenever one should wake
  Gate over_;                        // finished or failed
  std::atomic<int> unfinished_{0};
  std::atomic<bool> halted_{false};
  std::atomic<const char*> failure_{nullptr};
};

}  // namespace contend::native
