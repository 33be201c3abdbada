#include "machine/checking/checking_machine.hpp"

#include <stdexcept>

#include "support/errors.hpp"

namespace contend::checking {
namespace {

constexpr std::size_t kArenaBytes = 8 << 20;
constexpr int kMaxSteps = 3 * Scheduler::kFairAfter;
constexpr int kMaxPlainAccesses = 1 << 19;

// This is more pauses than most bounded spins make, but too few for a spinlock to be reported as stuck.
constexpr int kPausesOfGivingUp = 200;

constinit thread_local CheckingMachine* this_machine = nullptr;

std::memory_order cpp_order(Order order) {
  using enum std::memory_order;
  return std::array{relaxed, acquire, release, acq_rel}[static_cast<std::size_t>(order)];
}

}  // namespace

CheckingMachine::CheckingMachine() : Scheduler(Memory::typed), arena_(kArenaBytes) {
  effort_limit_ = kMaxSteps * kEffortOfStep;
}

CheckingMachine::~CheckingMachine() {
  if (this_machine == this) this_machine = nullptr;
}

CheckingMachine& CheckingMachine::current() { return *this_machine; }

void CheckingMachine::begin(Chooser& chooser, const InjectedFaults& faults, Trace* trace) {
  Scheduler::begin(chooser, trace);
  this_machine = this;
  faults_ = &faults;
  arena_.reset();
  checksums_until_long_step = plain_accesses_ = 0;
  met_bug_ = false;
}

TaskId CheckingMachine::spawn(std::function<void()> body, int /*client*/, Observer* /*observer*/) {
  const TaskId id = std::countr_one(started_);
  if (id == kMaxEngineTasks) throw std::length_error("the checking machine runs at most 8 tasks");
  engine_tasks_[id] = {.body = std::move(body), .random = Random(0, id)};
  start(id);
  return id;
}

Machine::State CheckingMachine::run_for(Duration /*duration*/) {
  if (ready_ != 0) run();
  if (outcome().verdict == Verdict::ok) return State::finished;
  return outcome().verdict == Verdict::deadlock ? State::stuck : State::failed;
}

void CheckingMachine::run_task(TaskId task) {
  // Do not switch fibers inside the catch block, because the exception would never be released.
  Outcome thrown{Verdict::invariant};
  try {
    return engine_tasks_[task].body();
  } catch (const std::exception& error) {
    thrown.message = error.what();
  }
  end_run(std::move(thrown));
}

void CheckingMachine::handle_long_run() { end_run(endless_run(kFairAfter * kEffortOfStep)); }

[[gnu::noinline]] void CheckingMachine::fail(std::string_view message, Site site) {
  if (running_ == nullptr) throw Finding(std::string(message));
  end_with_failure(message, {.code = code_of(site)});
}

bool CheckingMachine::is_planted(const char* bug) {
  if (faults_->bug.empty() || faults_->bug != bug) return false;
  met_bug_ = true;
  return true;
}

// ---- Accesses. Outside a task they are only counted.

// Limits plain accesses, so that a task or an audit that walks a cyclic list comes to an end.
void CheckingMachine::count_plain_access(const void* code) {
  if (++plain_accesses_ == kMaxPlainAccesses) end_plain_loop(code);
}

[[gnu::noinline]] void CheckingMachine::end_plain_loop(const void* code) {
  if (running_ == nullptr) throw Finding("building or auditing the scenario does not come to an end");
  running_->code = code;
  end_run({Verdict::livelock, "a task keeps going over plain data and does not finish"});
}

// This comes before the access itself, so a wild pointer is a finding and not a crash.
void CheckingMachine::check_in_arena(const void* address, const void* code) {
  const std::size_t offset =
      reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(arena_.base());
  if (offset >= arena_.used()) [[unlikely]]
    fail("shared data was accessed outside the arena: an index is wild, or the data is not from Arena::make",
         site_of(code));
}

Order CheckingMachine::in_effect(Order order, Site site) {
  if (order == Order::relaxed) return order;
  const auto is_here = [&](const Site& other) {
    return other.line() == site.line() && other.file_name() == site.file_name();
  };
  if (fences_ != nullptr && std::none_of(fences_->begin(), fences_->end(), is_here)) fences_->push_back(site);
  const bool weakened = site.line() == faults_->weakened_line &&
                        std::string_view(site.file_name()).ends_with(faults_->weakened_file);
  return weakened ? Order::relaxed : order;
}

// Gives the last event the engine's name for its memory order.
void CheckingMachine::name_order(Order written, Order actual) {
  if (trace_ != nullptr && written != Order::relaxed && (actual != written || actual == Order::full))
    trace_->events.back().text = actual != written ? "WEAKENED" : "full";
}

[[gnu::flatten]] void CheckingMachine::approach(const void* word, Site site) {
  if (running_ == nullptr) return count_plain_access(nullptr);
  check_in_arena(word, code_of(site));
  step(code_of(site));
  own().last_word = word;
}

// An older store of the newest value would tell the engine nothing new, so it is not offered.
[[gnu::flatten]] std::uint64_t CheckingMachine::load(const MemoryAccess& word, Order order) {
  if (running_ == nullptr) return static_cast<std::uint64_t>(word.read());
  const Order actual = in_effect(order, site_of(word.code));
  if (actual == Order::full) memory_.see_fenced(running_->id);
  const Target target = target_of(word);
  View view = memory_.view(running_->id, target.object, cpp_order(actual));
  for (int age = 1; only(age) <= view.readable; ++age) {
    if (target.object.stores[age].value == target.newest) view.readable &= ~only(age);
  }
  const Reading reading = read(target, view, cpp_order(actual));
  own().read_stale |= reading.is_stale;
  name_order(order, actual);
  return static_cast<std::uint64_t>(reading.value);
}

[[gnu::flatten]] void CheckingMachine::store(const MemoryAccess& word, std::uint64_t value, Order order) {
  if (running_ == nullptr) return word.write(value);
  const Order actual = in_effect(order, site_of(word.code));
  write(target_of(word), value, cpp_order(actual), true);
  if (actual == Order::full) memory_.barrier(running_->id, false);
  name_order(order, actual);
}

[[gnu::flatten]] void CheckingMachine::modify(const MemoryAccess& word, std::uint64_t value) {
  if (running_ == nullptr) return word.write(value);
  constexpr auto kBoth = std::memory_order_acq_rel;
  memory_.fence(running_->id, std::memory_order_acquire);
  memory_.see_fenced(running_->id);
  read(target_of(word), View{}, Kind::modify, kBoth, kBoth, [&](Word /*old*/) { return Word{value}; });
  memory_.barrier(running_->id, false);
  memory_.fence(running_->id, std::memory_order_release);
  if (trace_ != nullptr) trace_->events.back().text.clear();
}

void CheckingMachine::fence(Order order, Site site) {
  if (running_ == nullptr) return;
  count_step(code_of(site));
  const Order actual = in_effect(order, site);
  if (actual == Order::full) {
    memory_.fence(running_->id, std::memory_order_acquire);
    memory_.barrier(running_->id, false);
  }
  order_memory(cpp_order(actual), code_of(site));
  name_order(order, actual);
}

[[gnu::flatten]] void CheckingMachine::touch(const MemoryAccess& access, Touch touch) {
  count_plain_access(access.code);
  if (running_ == nullptr || access.size == 0) return;
  check_in_arena(access.address, access.code);
  if (access.size == 1) return touch_datum(access, touch == Touch::write);
  check_in_arena(static_cast<const std::byte*>(access.address) + access.size - 1, access.code);
  touch_plain(access, touch == Touch::write);
}

// ---- Waiting

int CheckingMachine::pause(const void* word, int max, Site site) {
  if (running_ == nullptr) {
    count_plain_access(nullptr);
    return max;
  }
  count_step(code_of(site));
  EngineTask& me = own();
  // A store does not stay unseen for ever, so the loop gets to look again.
  if (std::exchange(me.read_stale, false)) {
    memory_.see_all(running_->id);
    return 1;
  }
  if (!me.has_given_up) me.has_given_up = ask(Choice::Kind::give_up, {0, 0b11, 0b01}) == 1;
  if (me.has_given_up && me.skipped_pauses++ < kPausesOfGivingUp) return max;
  me.last_word == word ? spin({const_cast<void*>(word), 1, code_of(site)}) : give_way();
  return 1;
}

void CheckingMachine::yield() {
  if (running_ == nullptr) return;
  count_step(running_->code);
  give_way();
}

void CheckingMachine::wait(Channel channel, Site site) {
  if (running_ == nullptr) throw Finding("a lock is still taken after every task has finished");
  Semaphore& semaphore = own().channels[static_cast<std::size_t>(channel)];
  count_step(code_of(site));
  if (semaphore.count == 0) {
    record(Kind::sleep, {.code = code_of(site)}, "falls asleep");
    semaphore.awaited = true;
    block();
  }
  --semaphore.count;
  memory_.acquire(running_->id, semaphore.posted);
  record(Kind::other, {.code = code_of(site)}, "takes a post");
}

void CheckingMachine::post(Channel channel, TaskId task, Site site) {
  if (running_ == nullptr || task < 0 || task >= std::countr_one(started_))
    fail("a task that is not running was woken", site);
  step(code_of(site));
  Semaphore& semaphore = engine_tasks_[task].channels[static_cast<std::size_t>(channel)];
  memory_.release(running_->id, semaphore.posted);
  ++semaphore.count;
  effort_at_change_ = effort_;
  if (std::exchange(semaphore.awaited, false)) make_ready(task);
  if (keeps_trace()) record(Kind::wake, {.code = code_of(site)}, "posts " + task_name(task));
}

int CheckingMachine::unconsumed_posts() const {
  int posts = 0;
  for (TaskId task = 0; task < std::countr_one(started_); ++task)
    posts += engine_tasks_[task].channels.front().count;
  return posts;
}

}  // namespace contend::checking
