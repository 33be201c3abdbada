#include "machine/native/native_machine.hpp"

#include <fmt/format.h>
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>

#include <algorithm>
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <optional>
#include <thread>

#include "machine/port.hpp"
#include "support/errors.hpp"

namespace contend::native {

struct alignas(2 * kLineSize) Thread {
  NativeMachine& machine;
  std::function<void()> body;
  TaskId id;
  int client;
  Observer* observer;
  Random random;
  pthread_t handle{};
  pid_t kernel_id = 0;
  clockid_t cpu_clock{};
  Gauge<Duration> final_cpu_time{};
  Duration waited_after_waking{};
  std::array<char, 256> failure{};
  std::jmp_buf exit{};
  volatile std::sig_atomic_t in_body = 0;
  alignas(kLineSize) Semaphore semaphore{};
  Semaphore socket{};
  std::atomic<bool> interrupted{false};
  Gauge<Duration> posted_at{};  // if it has an observer

  static void* main(void* argument);

  // A halted thread leaves without unwinding, because destructors would try to release locks whose state may
  // be broken. Tasks own nothing outside the arena.
  void leave_if_halted() {
    if (machine.halted_) std::longjmp(exit, 1);
  }

  void wait_on(Semaphore& which) {
    leave_if_halted();
    const Duration since = observer != nullptr ? machine.now() : 0ns;
    which.wait();
    if (observer != nullptr) note_woken_at(std::max(since, posted_at.get()));
    leave_if_halted();
  }

  void post(Semaphore Thread::*which) {
    if (observer != nullptr) posted_at.set(machine.now());
    (this->*which).post();
  }

  void note_woken_at(Duration time) { waited_after_waking += std::max(0ns, machine.now() - time); }

  [[noreturn]] void fail(const char* message) {
    if (!body) throw Finding(message);
    const char* none = nullptr;
    std::strncpy(failure.data(), message, failure.size() - 1);
    machine.failure_.compare_exchange_strong(none, failure.data());
    machine.over_.open();
    std::longjmp(exit, 1);
  }

  Thread& peer(TaskId task) const { return *machine.threads_[task]; }

  bool rest(Duration duration) {
    for (const Duration deadline = machine.now() + duration;;) {
      const int events = machine.rest_events_;
      if (machine.rests_ended_) return false;
      const Duration left = deadline - machine.now();
      if (interrupted.exchange(false) || left <= 0ns) return true;
      futex_wait(machine.rest_events_, events, left);
    }
  }

  void interrupt_rest() {
    interrupted = true;
    ++machine.rest_events_;
    futex_wake(machine.rest_events_);
  }
};

void NativeMachine::end_rests() {
  rests_ended_ = true;
  ++rest_events_;
  futex_wake(rest_events_);
}

namespace {

constinit thread_local Thread* this_thread = nullptr;

// A task that spins without ever sleeping does not notice that its machine has halted, so a signal ends it.
// Joins the last of the threads, and signals them all if that takes a second.
void join_last(std::span<const std::unique_ptr<Thread>> threads) {
  const auto leave = [](int /*signal*/) {
    if (this_thread != nullptr && this_thread->in_body != 0) std::longjmp(this_thread->exit, 1);
  };
  timespec deadline{};
  clock_gettime(CLOCK_REALTIME, &deadline);
  for (++deadline.tv_sec; pthread_timedjoin_np(threads.back()->handle, nullptr, &deadline) != 0;
       ++deadline.tv_sec) {
    std::signal(SIGUSR2, leave);
    for (const auto& other : threads) pthread_kill(other->handle, SIGUSR2);
  }
}

std::optional<Duration> read_clock(clockid_t clock) {
  timespec time{};
  if (clock_gettime(clock, &time) != 0) return std::nullopt;
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

}  // namespace

void* Thread::main(void* argument) {
  auto& self = *static_cast<Thread*>(argument);
  this_thread = &self;
  self.machine.stacks_.watch_on_this_thread([](const char* message) {
    if (this_thread->in_body != 0) this_thread->fail(message);
  });
  machine::port::task_observer = self.observer;
  self.kernel_id = gettid();
  pthread_getcpuclockid(pthread_self(), &self.cpu_clock);
  self.machine.host_.place(self.client);
  prctl(PR_SET_TIMERSLACK, 1);  // or every short sleep would be 50 µs longer
  self.machine.arrivals_.post();
  self.machine.start_.wait();
  if (setjmp(self.exit) == 0 && !self.machine.halted_) {
    self.in_body = 1;
    self.body();
  }
  self.in_body = 0;
  self.final_cpu_time.set(read_clock(self.cpu_clock).value_or(0ns));
  if (--self.machine.unfinished_ == 0) self.machine.over_.open();
  return nullptr;
}

NativeMachine::NativeMachine(Host& host, std::size_t arena_bytes, std::uint64_t seed)
    : host_(host), arena_(arena_bytes), seed_(seed) {
  calibrate_work();
}

NativeMachine::~NativeMachine() { halt(); }

TaskId NativeMachine::spawn(std::function<void()> body, int client, Observer* observer) {
  const auto id = static_cast<TaskId>(threads_.size());
  threads_.emplace_back(new Thread{*this, std::move(body), id, client, observer, Random(seed_, id)});
  return id;
}

void NativeMachine::start_threads() {
  stacks_ = Stacks(threads_.size());
  unfinished_ = static_cast<int>(threads_.size());
  for (const auto& thread : threads_) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stacks_[started_].data(), stacks_[started_].size());
    const int error = pthread_create(&thread->handle, &attributes, Thread::main, thread.get());
    pthread_attr_destroy(&attributes);
    if (error != 0) {
      const std::size_t reached = started_;
      halt();
      throw HostError(
          fmt::format("could start only {} of {} threads: {}; raise `ulimit -u` or lower --clients", reached,
                      threads_.size(), std::strerror(error)));
    }
    ++started_;
  }
  for (std::size_t i = 0; i < started_; ++i) arrivals_.wait();
  start_.open();
}

Machine::State NativeMachine::run_for(Duration duration) {
  if (!start_.is_open()) start_threads();
  if (!over_.wait_for(duration)) return State::running;
  if (failure_ == nullptr && !stacks_.canaries_are_intact()) failure_ = kStackOverflow;
  return failure_ != nullptr ? State::failed : State::finished;
}

Duration NativeMachine::now() const { return machine::now(); }

void NativeMachine::halt() {
  halted_ = true;
  start_.open();
  end_rests();
  for (const auto& thread : threads_) {
    thread->semaphore.post();
    thread->socket.post();
  }
  for (; started_ > 0; --started_) join_last(std::span(threads_).first(started_));
}

std::string NativeMachine::failure() const { return failure_ != nullptr ? failure_.load() : ""; }

pid_t NativeMachine::thread_id(TaskId task) const { return threads_[task]->kernel_id; }

// A thread's CPU clock cannot be read after it has exited, so the thread saves its last reading.
Duration NativeMachine::cpu_time(TaskId task) const {
  const std::optional<Duration> time = read_clock(threads_[task]->cpu_clock);
  return time ? *time : threads_[task]->final_cpu_time.get();
}

Duration NativeMachine::waited_after_waking() {
  return this_thread != nullptr ? this_thread->waited_after_waking : 0ns;
}

NativeMachine::Guest::Guest(NativeMachine& machine, TaskId task) {
  this_thread = machine.threads_[task].get();
}
NativeMachine::Guest::~Guest() { this_thread = nullptr; }

namespace machine {

Duration now() { return std::chrono::steady_clock::now().time_since_epoch(); }

void sleep_for(Duration duration) {
  const bool observed = port::observer() != nullptr;
  const Duration due = observed ? now() + duration : 0ns;
  std::this_thread::sleep_for(duration);
  if (observed) this_thread->note_woken_at(due);
  if (this_thread != nullptr) this_thread->leave_if_halted();
}

void wait_for_io(Duration duration) {
  if (this_thread != nullptr) sleep_for(duration);
}

bool rest(Duration duration) { return this_thread->rest(duration); }
void interrupt_rest(TaskId task) { this_thread->peer(task).interrupt_rest(); }
void yield() { sched_yield(); }

TaskId current_task() { return this_thread->id; }
int current_cpu() { return std::max(0, sched_getcpu()); }
int current_socket() {
  return this_thread != nullptr ? this_thread->machine.host().socket_of(current_cpu()) : 0;
}
Random& random() { return this_thread->random; }

void semaphore_wait(Site /*site*/) { this_thread->wait_on(this_thread->semaphore); }
void semaphore_post(TaskId task, Site /*site*/) { this_thread->peer(task).post(&Thread::semaphore); }
void receive() { this_thread->wait_on(this_thread->socket); }
void send(TaskId task) { this_thread->peer(task).post(&Thread::socket); }

void fail(const char* message, Site /*site*/) {
  if (this_thread == nullptr) throw Finding(message);
  this_thread->fail(message);
}

}  // namespace machine
}  // namespace contend::native
