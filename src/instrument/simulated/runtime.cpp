#include "instrument/simulated/runtime.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "machine/machine.hpp"

namespace contend::instrument {
namespace {

namespace charge = simulated::charge;
namespace machine = simulated::machine;
using Kind = HoldTracker::Use::Kind;

constexpr int kMaxAccessesInATurn = 8;
constexpr std::uint64_t kTurnsToCallItASpin = 3;
// No loop is expected to count this far. Once one has, it is parked after far fewer turns.
constexpr std::uint64_t kTurnsOfAnEndlessSpin = 20000;
constexpr std::uint64_t kTurnsBeforeParking = 32;
constexpr int kMaxPausesParked = 1000;
// More computing than this ends a spin, unless the task returns to the word, as it does after backing off.
constexpr std::uint64_t kMaxInstructionsInATurn = 32;
// The host runs about this many of the subject's instructions in the time that it takes to simulate an
// access.
constexpr std::uint64_t kInstructionsOfEffort = 32;
// What the compiler leaves of an operation whose result is not used: a few calls of Client::random.
constexpr std::uint64_t kMaxInstructionsOfNoWork = 48;

// Stands for a step that cannot be part of a spin. No subject has the address, so none is spinning on it.
Access no_wait_at(CodeAddress code) {
  static char nowhere;
  return {&nowhere, 0, code};
}

// The elements of an array count as one kind of lock.
std::string without_indexes(std::string name) {
  for (std::size_t open = 0; (open = name.find('[', open)) != std::string::npos; ++open)
    name.erase(open + 1, name.find(']', open) - open - 1);
  return name;
}

// Whether the address is in one of the running task's latest frames. A spin may write there, as one does that
// resets the expected value of its CAS.
bool is_local(const void* address) {
  constexpr std::uintptr_t kLatestFrames = 4096;
  const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  return reinterpret_cast<std::uintptr_t>(address) - here < kLatestFrames;
}

}  // namespace

SimulatedRuntime::SimulatedRuntime(simulated::SimulatedMachine& machine, const MachineParameters& parameters,
                                   std::uint64_t& instructions, int clients, bool profiled,
                                   std::function<DebugInfo&()> debug_info, StandIns::Namer namer)
    : machine_(machine),
      instructions_(instructions),
      instructions_of_access_(
          std::lround(parameters.access_ns * parameters.speed / parameters.instruction_ns)),
      clients_(clients),
      profiled_(profiled),
      debug_info_(std::move(debug_info)),
      namer_(std::move(namer)),
      stand_ins_(machine.arena(), profiled ? namer_ : nullptr),
      tasks_(clients),
      holds_(clients) {}

int SimulatedRuntime::task() const { return machine::current_task(); }
int SimulatedRuntime::cpu() const { return machine::current_cpu(); }

// Reading the clock takes time too, or a loop that waits for a deadline would never end.
Duration SimulatedRuntime::now() {
  pause(nullptr);
  return machine::now();
}

// An access's time goes to its source line, with that of the computing before it. A spin's goes to the line
// where it began.
void SimulatedRuntime::reach(CodeAddress code) {
  TaskState& me = own();
  me.code = code;
  if (!is_profiled() || me.is_spinning) return;
  const char* line = debug_info_().line_of(users_call(code));
  if (line == me.scope) return;
  if (me.scope != nullptr) machine::port::observer()->leave_scope();
  machine::port::observer()->enter_scope(me.scope = line);
}

// Accounts for what the subject has done since its last call. `next` has no address if it may be a way to
// wait, such as a pause, and no code if it belongs to the same source line as the last access.
[[gnu::always_inline]] inline void SimulatedRuntime::catch_up(const Access& next) {
  if (threads_must_end_ && own().exit != nullptr) std::longjmp(*own().exit, 1);
  ++calls_with_work_;
  if (modifying_.address != nullptr) finish_modify();
  if (instructions_ > instructions_of_access_) return charge_instructions(next);
  instructions_ = 0;
}

void SimulatedRuntime::finish_modify() {
  const Access access = std::exchange(modifying_, {});
  note_modified(access, {Kind::arithmetic, std::memory_order_seq_cst, before_modifying_, access.read()});
}

void SimulatedRuntime::charge_instructions(const Access& next) {
  const std::uint64_t count = std::exchange(instructions_, 0) - instructions_of_access_;
  if (count > kMaxInstructionsInATurn && next.address != nullptr && next.address != own().repeated.address) {
    end_spin();
    if (is_profiled()) holds_.note_progress(nullptr);
  }
  if (next.code != nullptr) reach(next.code);
  machine_.add_effort(count / kInstructionsOfEffort);
  own().idle_effort += count / kInstructionsOfEffort;
  const std::uint64_t paid = std::min(count, own().paid_instructions);
  own().paid_instructions -= paid;
  machine_.run_instructions(count - paid);
}

void SimulatedRuntime::charge_failed_cas() {
  charge::failed_cas();
  own().paid_instructions = simulated::kInstructionsOfRetry;
}

[[gnu::always_inline]] inline const std::byte* SimulatedRuntime::approach(TaskState& me, const Access& access,
                                                                          simulated::Access kind) {
  me.code = access.code;
  me.paid_instructions = 0;
  if (is_profiled()) {
    reach(access.code);
    holds_.note_progress(access.address);
  }
  const std::byte* stand_in = stand_ins_.of(access.address, access.size);
  if (stand_in == nullptr) fail_for_lack_of_lines(access.code);
  PlainSharing& sharing = stand_ins_.last_sharing();
  if (kind >= simulated::Access::store) sharing.note_atomic_write(access.address);
  if (sharing.may_conflict(index_of(me), is_write(kind))) note_conflict(sharing, access, is_write(kind));
  return stand_in;
}

void SimulatedRuntime::fail_for_lack_of_lines(CodeAddress code) {
  const bool is_capped = machine_.arena().capacity() < kLargestArena;
  fail(lasting_text(fmt::format("the subject has touched more than {} MB, which is {}",
                                std::min(machine_.arena().capacity(), kLargestArena) / 2 >> 20,
                                is_capped ? "all that the address space has room for; raise `ulimit -v`"
                                          : "the simulator's limit")),
       code);
}

void SimulatedRuntime::note_conflict(PlainSharing& sharing, const Access& access, bool writes) {
  const int writer = writes ? -1 : sharing.writer_of(access.address);
  if (writer >= 0 && !sharing.is_released(tasks_[writer].releases)) {
    sharing.order_all();
    ++tasks_[writer].releases;  // That write has served as one, for whatever the writer did before it.
  } else {
    sharing.note_conflict(writes, machine::now());
  }
}

LockRef SimulatedRuntime::lock_at(const void* address) const {
  const char*& name = lock_names_[address];
  if (name == nullptr) name = lasting_text(without_indexes(namer_(address).name()));
  return {name, address};
}

LockRef SimulatedRuntime::awaited_lock(const void* address) {
  const LockRef lock = lock_at(address);
  holds_.note_wait(lock);
  return lock;
}

[[gnu::always_inline]] inline void SimulatedRuntime::note_atomic(const Access& access, HoldTracker::Use use) {
  if (is_profiled() && holds_.knows_locks()) holds_.note_atomic(lock_at(access.address), access.code, use);
}

// Records an access that changed nothing, and so may be part of a spin. `parkable` is its stand-in if it was
// an atomic load, and null otherwise.
void SimulatedRuntime::note_fruitless(TaskState& me, const Access& access, const std::byte* parkable) {
  if (access.address != me.repeated.address || access.code != me.repeated.code) {
    if (me.repeated.address != nullptr && ++me.others <= (me.turns > 0 ? kMaxAccessesInATurn : 2)) return;
    end_spin();
    me.repeated = access;
    return;
  }
  me.others = 0;
  if (++me.turns == kTurnsToCallItASpin) {
    if (is_profiled()) machine::port::observer()->wait_began(Wait::spinning, awaited_lock(access.address));
    me.is_spinning = true;
  }
  if (parkable == nullptr || me.turns < kTurnsBeforeParking) return;
  if (me.turns == kTurnsOfAnEndlessSpin) endless_spins_.insert(access.code);
  if (endless_spins_.contains(access.code)) me.parks_on = parkable;
}

void SimulatedRuntime::end_spin() {
  TaskState& me = own();
  if (std::exchange(me.is_spinning, false) && is_profiled()) machine::port::observer()->wait_ended();
  me.repeated = {};
  me.turns = 0;
  me.others = 0;
  me.parks_on = nullptr;
}

void SimulatedRuntime::begin_operation() {
  instructions_ = 0;
  own().idle_effort = machine_.effort();
}

void SimulatedRuntime::end_operation(CodeAddress code) {
  TaskState& me = own();
  if (instructions_ <= kMaxInstructionsOfNoWork) --calls_with_work_;  // so that this call does not count
  catch_up(no_wait_at(me.scope != nullptr ? me.code : code));
  end_spin();
  // An operation that touches nothing must still let the others run, and count towards the run's length.
  if (machine_.effort() == me.idle_effort) charge_plain({&me.idle_effort, 1, code}, false);
  if (!is_profiled()) return;
  holds_.end_operation();
  // The profiler learns of time only at an event, and a subject of one line would have no other.
  if (std::exchange(me.scope, nullptr) != nullptr) machine::port::observer()->leave_scope();
}

// The access lies within one cache line.
void SimulatedRuntime::charge_plain(const Access& access, bool writes) {
  TaskState& me = own();
  const std::byte* stand_in =
      approach(me, access, writes ? simulated::Access::plain_write : simulated::Access::plain_read);
  PlainSharing& sharing = stand_ins_.last_sharing();
  if (!sharing.orders(access.address)) {
    sharing.note_use(index_of(me), machine::now());
    if (writes) sharing.note_write(access.address, me.releases);
    return writes ? charge::plain_write(stand_in) : charge::plain_read(stand_in);
  }
  writes ? charge::store(stand_in) : charge::load(stand_in);
  me.releases += writes ? 1 : 0;
  note_atomic(access, {writes ? Kind::store : Kind::load, std::memory_order_relaxed});
}

void SimulatedRuntime::touch(const Access& access, bool writes) {
  catch_up(access);
  // Without the instrumentation, a retry would keep its expected value in a register.
  if (own().paid_instructions > 0 && is_local(access.address)) {
    --own().paid_instructions;
    return;
  }
  if (writes && !is_local(access.address)) end_spin();
  auto* address = static_cast<std::byte*>(access.address);
  for (std::size_t left = access.size; left > 0;) {
    const std::size_t size = std::min(left, kLineSize - offset_in_line(address));
    charge_plain({address, size, access.code}, writes);
    address += size;
    left -= size;
  }
  if (!writes) note_fruitless(own(), access, nullptr);
}

// A task is parked only at the next iteration of its loop, because the value that it has just loaded
// may end the loop.
[[gnu::always_inline]] inline void SimulatedRuntime::charge_load(const Access& access,
                                                                 std::memory_order order) {
  catch_up(access);
  TaskState& me = own();
  const std::byte* stand_in = approach(me, access, simulated::Access::load);
  if (me.parks_on == stand_in && me.repeated.code == access.code)
    charge::pause(std::exchange(me.parks_on, nullptr), kMaxPausesParked);
  charge::load(stand_in);
  note_fruitless(me, access, stand_in);
  note_atomic(access, {Kind::load, order});
}

// A store is no part of a spin, and neither is the computing before it.
void SimulatedRuntime::charge_store(const Access& access, std::memory_order order) {
  catch_up(no_wait_at(access.code));
  end_spin();
  TaskState& me = own();
  const std::byte* stand_in = approach(me, access, simulated::Access::store);
  order == std::memory_order_seq_cst ? charge::modify(stand_in) : charge::store(stand_in);
  ++me.releases;
  note_atomic(access, {Kind::store, order});
}

void SimulatedRuntime::charge_modify(const Access& access) {
  catch_up(access);
  TaskState& me = own();
  charge::modify(approach(me, access, simulated::Access::modify));
  ++me.releases;
}

void SimulatedRuntime::note_modified(const Access& access, HoldTracker::Use use) {
  use.after == use.before ? note_fruitless(own(), access, nullptr) : end_spin();
  note_atomic(access, use);
}

void SimulatedRuntime::touch_volatile(const Access& access, bool writes) {
  writes ? charge_store(access, std::memory_order_relaxed) : charge_load(access, std::memory_order_relaxed);
}

void SimulatedRuntime::take_step(const Access& access, AssemblyStep step) {
  switch (step) {
    case AssemblyStep::load:
    case AssemblyStep::store:
      return touch_volatile(access, step == AssemblyStep::store);
    case AssemblyStep::modify:
      charge_modify(access);
      modifying_ = access;
      before_modifying_ = access.read();
      return;
    case AssemblyStep::failed_cas:
      return charge_failed_cas();
    case AssemblyStep::fence:
      return fence(std::memory_order_seq_cst, access.code);
    case AssemblyStep::pause:
      return pause(access.code);
  }
}

Word SimulatedRuntime::load(const Access& access, std::memory_order order) {
  charge_load(access, order);
  return access.read();
}

void SimulatedRuntime::store(const Access& access, Word value, std::memory_order order) {
  charge_store(access, order);
  access.write(value);
}

Word SimulatedRuntime::modify(const Access& access, Operation operation, Word operand,
                              std::memory_order order) {
  charge_modify(access);
  const Word old = access.read();
  access.write(result_of(operation, old, operand));
  note_modified(access, {operation == Operation::exchange ? Kind::exchange : Kind::arithmetic, order, old,
                         access.read()});
  return old;
}

bool SimulatedRuntime::compare_exchange(const Access& access, Word& expected, Word desired,
                                        std::memory_order success, std::memory_order /*failure*/,
                                        bool /*weak*/) {
  charge_modify(access);
  if (std::exchange(expected, access.read()) == access.read()) {
    access.write(desired);
    end_spin();
    note_atomic(access, {Kind::exchange, success, expected, desired});
    return true;
  }
  charge_failed_cas();
  note_fruitless(own(), access, nullptr);
  return false;
}

void SimulatedRuntime::fence(std::memory_order order, CodeAddress code) {
  if (order != std::memory_order_seq_cst) return;
  catch_up({nullptr, 0, code});
  reach(code);
  machine_.fence();
}

Runtime::Woken SimulatedRuntime::futex_wait(const Access& word, std::uint32_t expected,
                                            std::optional<Duration> timeout, std::uint32_t bits) {
  catch_up(word);
  end_spin();
  const std::byte* stand_in = approach(own(), word, simulated::Access::load);
  machine_.make_system_call();
  charge::load(stand_in);
  if (word.read() != expected) return Woken::value_differed;
  futexes_[word.address].push_back(task());
  own().asleep_on = word.address;
  own().futex_bits = bits;
  const simulated::Waiting waiting(Wait::asleep, is_profiled() ? awaited_lock(word.address) : LockRef());
  if (timeout && machine_.wait_for(*timeout)) return Woken::by_wake;
  // After the time has run out, a waker may still have taken this task off the queue, and is about to post.
  if (timeout && std::erase(futexes_[word.address], task()) > 0) {
    own().asleep_on = nullptr;
    return Woken::timed_out;
  }
  machine::semaphore_wait();
  return Woken::by_wake;
}

int SimulatedRuntime::futex_wake(const Access& word, int max, std::uint32_t bits) {
  catch_up(word);
  end_spin();
  reach(word.code);
  machine_.make_system_call();
  std::deque<int>& queue = futexes_[word.address];
  int woken = 0;
  // Posting takes time, in which others may join the queue, or leave it.
  for (const int waiting = std::min<int>(max, static_cast<int>(queue.size())); woken < waiting; ++woken) {
    const auto next =
        std::ranges::find_if(queue, [&](int task) { return (tasks_[task].futex_bits & bits) != 0; });
    if (next == queue.end()) break;
    const int sleeper = *next;
    queue.erase(next);
    tasks_[sleeper].asleep_on = nullptr;
    machine::semaphore_post(sleeper);
  }
  return woken;
}

void SimulatedRuntime::add_spare_tasks(int count) { tasks_.resize(tasks_.size() + count); }

void SimulatedRuntime::start_task(void (*body)(void*), void* argument, CodeAddress code) {
  // An estimate for pthread_create and the kernel's clone, which take about 10 us together.
  constexpr std::uint64_t kInstructionsOfStart = 30000;
  catch_up(no_wait_at(code));
  end_spin();
  reach(code);
  machine_.run_instructions(kInstructionsOfStart);
  const auto spare = std::find_if(tasks_.begin() + clients_, tasks_.end(),
                                  [](const TaskState& task) { return !task.thread; });
  if (spare == tasks_.end())
    fail(lasting_text(fmt::format(
             "the subject has more than {} threads of its own at once, which is the simulator's limit here",
             std::ssize(tasks_) - clients_)),
         code);
  spare->thread = {body, argument};
  machine::send(index_of(*spare));
}

void SimulatedRuntime::carry_threads() {
  TaskState& me = own();
  std::jmp_buf exit;
  me.exit = &exit;
  if (setjmp(exit) != 0) return leave_subject();
  for (machine::receive(); !threads_must_end_; machine::receive()) {
    me.thread->run(me.thread->argument);
    end_spin();
    leave_subject();
    me.thread.reset();
  }
}

void SimulatedRuntime::end_threads() {
  threads_must_end_ = true;
  for (int spare = clients_; spare < std::ssize(tasks_); ++spare) {
    machine::send(spare);
    if (tasks_[spare].thread) machine::semaphore_post(spare);
  }
}

void SimulatedRuntime::work(Duration duration, CodeAddress code) {
  catch_up(no_wait_at(code));
  end_spin();
  reach(code);
  if (is_profiled()) holds_.note_progress(nullptr);
  machine::work(duration);
}

void SimulatedRuntime::pause(CodeAddress /*code*/) {
  catch_up({});
  machine_.pause_once();
}

void SimulatedRuntime::yield(CodeAddress code) {
  catch_up({});
  reach(code);
  machine::yield();
}

void SimulatedRuntime::sleep(Duration duration, CodeAddress code) {
  catch_up({});
  reach(code);
  const bool backs_off = is_profiled() && own().is_spinning;
  if (is_profiled() && !backs_off) holds_.note_progress(nullptr);
  const simulated::Waiting waiting(
      Wait::asleep, backs_off ? lock_at(own().repeated.address) : LockRef{"a timed sleep", this});
  if (task() < clients_) return machine::sleep_for(duration);
  machine_.wait_for(duration);  // so that end_threads can cut it short
}

void SimulatedRuntime::fail(const char* message, CodeAddress code) {
  machine::fail(lasting_text(
      fmt::format("{} (at {})", message, debug_info_().line_of(debug_info_().users_call(code)))));
}

std::string SimulatedRuntime::state_of(int task) const {
  const TaskState& state = tasks_[task];
  if (state.code == nullptr) return "not started";
  const char* line = debug_info_().line_of(state.code);
  if (state.asleep_on != nullptr)
    return fmt::format("asleep on {} at {}", lock_at(state.asleep_on).name, line);
  if (state.is_spinning)
    return fmt::format("spinning on {} at {}", lock_at(state.repeated.address).name, line);
  return fmt::format("running at {}", line);
}

}  // namespace contend::instrument
