#include "machine/simulated/simulated_machine.hpp"

#include "machine/port.hpp"
#include "machine/simulated/memory.hpp"
#include "support/errors.hpp"

namespace contend::simulated {

struct Simulation {
  Simulation(const MachineParameters& parameters, std::size_t arena_bytes, std::uint64_t seed, bool exact)
      : timing{parameters},
        arena(arena_bytes),
        lines(arena, parameters),
        scheduler(timing, lines, coherence, seed),
        coherence(timing, lines, scheduler, exact, seed),
        memory(timing, lines, scheduler, coherence, exact) {}

  Timing timing;
  Arena arena;
  Lines lines;
  Scheduler scheduler;
  Coherence coherence;
  Memory memory;
  bool observed = false;
  std::string failure;
};

namespace {

// Null while this thread is not inside run_for.
constinit thread_local Simulation* running = nullptr;

void require_in_arena(const void* address) {
  if (running->lines.covers(address)) [[likely]]
    return;
  machine::fail(
      "shared data lies outside the arena; make it with Arena::make, not as a member of the variant");
}

template <Access kind>
[[gnu::always_inline]] inline void charge_access(const void* address) {
  if (running == nullptr) return;
  require_in_arena(address);
  running->memory.access<kind>(address);
}

}  // namespace

SimulatedMachine::SimulatedMachine(const MachineParameters& parameters, std::size_t arena_bytes,
                                   std::uint64_t seed, Affinity affinity, bool exact)
    : simulation_(std::make_unique<Simulation>(parameters, arena_bytes, seed, exact)) {
  arena_being_built = &simulation_->arena;
  simulation_->scheduler.affinity = affinity;
}

SimulatedMachine::~SimulatedMachine() {
  if (arena_being_built == &simulation_->arena) arena_being_built = nullptr;
}

Arena& SimulatedMachine::arena() { return simulation_->arena; }

TaskId SimulatedMachine::spawn(std::function<void()> body, int client, Observer* observer) {
  simulation_->observed = simulation_->observed || observer != nullptr;
  return simulation_->scheduler.spawn(std::move(body), client, observer);
}

Machine::State SimulatedMachine::run_for(Duration duration) {
  Scheduler& scheduler = simulation_->scheduler;
  running = simulation_.get();
  tasks_are_observed = simulation_->observed;
  const State state = scheduler.run_until(
      scheduler.now() + ticks_of(duration), [] { running->scheduler.run_task(); },
      [](const char* message) {
        if (running != nullptr) machine::fail(message);
      });
  tasks_are_observed = false;
  running = nullptr;
  if (state != State::finished || scheduler.stacks().canaries_are_intact()) return state;
  simulation_->failure = kStackOverflow;
  return State::failed;
}

Duration SimulatedMachine::now() const {
  return duration_of(simulation_->scheduler.now() - Scheduler::kStart);
}
void SimulatedMachine::end_rests() { simulation_->scheduler.end_rests(); }
std::string SimulatedMachine::failure() const { return simulation_->failure; }
std::uint64_t SimulatedMachine::effort() const { return simulation_->scheduler.counts.accesses; }
void SimulatedMachine::add_effort(std::uint64_t effort) { simulation_->scheduler.counts.accesses += effort; }
void SimulatedMachine::observe_lines(LineObserver* observer) { simulation_->memory.observe(observer); }
void SimulatedMachine::pause_once() {
  Scheduler& scheduler = simulation_->scheduler;
  ++scheduler.counts.accesses;
  simulation_->memory.note_contention();
  scheduler.spend(simulation_->timing.pause);
  scheduler.check_horizon();
}

void SimulatedMachine::set_speed(Speed speed) {
  Task& task = simulation_->scheduler.task();
  task.haste = speed != Speed::normal ? 1 : 0;
  task.haste_after_write = speed == Speed::doubled ? 1 : 0;
}

bool SimulatedMachine::is_at_double_speed() const { return simulation_->scheduler.task().haste != 0; }

void SimulatedMachine::make_system_call() { simulation_->scheduler.compute(simulation_->timing.socket_call); }

bool SimulatedMachine::wait_for(Duration limit) {
  simulation_->memory.note_contention();
  return simulation_->scheduler.wait_for(ticks_of(limit));
}

void SimulatedMachine::run_instructions(std::uint64_t count) {
  simulation_->scheduler.work(simulation_->timing.instructions * static_cast<Ticks>(count));
}

void SimulatedMachine::make_semaphore_call() {
  simulation_->memory.note_contention();
  simulation_->scheduler.compute(simulation_->timing.semaphore_call);
}

void SimulatedMachine::fence() {
  simulation_->scheduler.task().merged_stores = -1;
  charge::fence();
}

void SimulatedMachine::note_contention() { simulation_->memory.note_contention(); }
void SimulatedMachine::synchronize() { simulation_->scheduler.synchronize(); }

void SimulatedMachine::suspend(std::optional<Duration> deadline) {
  const bool is_in_reach = deadline && *deadline < duration_of(Agenda::kNever);
  simulation_->scheduler.suspend(is_in_reach ? Scheduler::kStart + ticks_of(*deadline) : Agenda::kNever);
}

void SimulatedMachine::resume(TaskId task, bool through_socket) {
  simulation_->scheduler.resume(task, through_socket);
}

void SimulatedMachine::read_ahead(const void* address) { simulation_->memory.read_ahead(address); }
void SimulatedMachine::fill_block(const void* block, std::size_t size) {
  simulation_->memory.fill_block(block, size);
}

SimulatedMachine::LineState SimulatedMachine::line_state(const void* address) const {
  const Line& line = simulation_->lines.of(address);
  const Ticks kept = std::max<Ticks>(0, line.leaves_at - simulation_->scheduler.now());
  return {is_hot(line), line.receiver != 0, line.version, static_cast<double>(kept) / kTicksPerNs};
}

Duration SimulatedMachine::waited_for_cpu() const {
  return duration_of(simulation_->scheduler.task().waited_for_cpu);
}

std::map<std::string, std::uint64_t> SimulatedMachine::event_counts() const {
  const EventCounts& counts = simulation_->scheduler.counts;
  return {{"simulated.line_transfers_in_socket", counts.local_transfers},
          {"simulated.line_transfers_across_sockets", counts.remote_transfers},
          {"simulated.failed_cas", counts.failed_cas},
          {"simulated.sleeps", counts.sleeps},
          {"simulated.preemptions", counts.preemptions},
          {"simulated.preemptions_holding_lock", counts.lock_holder_preemptions}};
}

Observer* observer_of_running_task() { return running->scheduler.task().observer; }

namespace charge {

void plain_read(const void* address) { charge_access<Access::plain_read>(address); }
void load(const void* address) { charge_access<Access::load>(address); }
void plain_write(const void* address) { charge_access<Access::plain_write>(address); }
void store(const void* address) { charge_access<Access::store>(address); }
void modify(const void* address) { charge_access<Access::modify>(address); }

void failed_cas() {
  if (running != nullptr) running->memory.fail_cas();
}

void fence() {
  if (running == nullptr) return;
  running->memory.drain_stores();
  running->scheduler.spend(running->timing.atomic);
}

void bulk(Bulk bulk, const void* address, std::size_t size, std::size_t entries) {
  if (running == nullptr) return;
  if (bulk != Bulk::checksum) require_in_arena(address);
  running->memory.bulk(bulk, address, size, entries);
}

void block(const void* stand_in, int lines, Touch touch) {
  if (running != nullptr) running->memory.touch_block(stand_in, lines, touch);
}

void block_copy(const void* stand_in, std::size_t size, Touch touch) {
  if (running != nullptr) running->memory.copy_block(stand_in, size, touch);
}

void work(Duration duration) {
  if (running != nullptr) running->scheduler.work(running->timing.work * ticks_of(duration));
}

void private_memory(std::size_t bytes) {
  if (running != nullptr) running->scheduler.use_private_memory(bytes);
}

void lock_overhead() {
  if (running != nullptr) running->scheduler.spend(running->timing.half_lock_overhead);
}

int pause(const void* word, int max) {
  if (running == nullptr) machine::fail("a spinlock is left held");
  require_in_arena(word);
  return running->memory.pause(word, max);
}

void held_locks(int change) {
  if (running != nullptr) running->scheduler.task().held_locks += change;
}

}  // namespace charge

namespace machine {

Duration now() { return duration_of(running->scheduler.now() - Scheduler::kStart); }
void sleep_for(Duration duration) { running->scheduler.sleep(ticks_of(duration)); }

void wait_for_io(Duration duration) {
  if (running != nullptr) sleep_for(duration);
}

bool rest(Duration duration) { return running->scheduler.rest(ticks_of(duration)); }
void interrupt_rest(TaskId task) { running->scheduler.interrupt_rest(task); }
void yield() { running->scheduler.yield(); }

TaskId current_task() { return running->scheduler.task().id; }
int current_cpu() { return running != nullptr ? running->scheduler.cpu().number : 0; }
int current_socket() { return running != nullptr ? running->scheduler.cpu().socket : 0; }
Random& random() { return running->scheduler.task().random; }

void semaphore_wait(Site /*site*/) {
  if (running == nullptr) fail("a lock is left held");
  running->memory.note_contention();
  running->scheduler.wait(&Task::semaphore, running->timing.semaphore_call);
}

void semaphore_post(TaskId task, Site /*site*/) {
  running->scheduler.post(task, &Task::semaphore, running->timing.semaphore_call);
}
void receive() { running->scheduler.wait(&Task::socket, running->timing.socket_call); }
void send(TaskId task) { running->scheduler.post(task, &Task::socket, running->timing.socket_call); }

void fail(const char* message, Site /*site*/) {
  if (running == nullptr) throw Finding(message);
  running->failure = message;
  running->scheduler.fail();
}

}  // namespace machine
}  // namespace contend::simulated
