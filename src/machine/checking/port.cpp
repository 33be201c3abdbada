// Hands the calls of machine/port.hpp to this thread's machine.
#include "machine/port.hpp"

#include "machine/checking/checking_machine.hpp"

namespace contend::checking::machine {
namespace {

using Channel = CheckingMachine::Channel;

CheckingMachine& self() { return CheckingMachine::current(); }

}  // namespace

Duration now() { return self().now(); }
void sleep_for(Duration /*duration*/) { self().yield(); }
void wait_for_io(Duration /*duration*/) { self().long_step(code_of(Site::current())); }
void yield() { self().yield(); }

// A scenario says itself how many rounds a background task makes.
bool rest(Duration /*duration*/) { return false; }
void interrupt_rest(TaskId /*task*/) {}

TaskId current_task() { return self().current_task(); }
int current_cpu() { return current_task() % CheckingMachine::kCpus; }
int current_socket() { return current_cpu() % CheckingMachine::kSockets; }
Random& random() { return self().random(); }

void semaphore_wait(Site site) { self().wait(Channel::semaphore, site); }
void semaphore_post(TaskId task, Site site) { self().post(Channel::semaphore, task, site); }
void receive() { self().wait(Channel::socket, Site::current()); }
void send(TaskId task) { self().post(Channel::socket, task, Site::current()); }
void fail(const char* message, Site site) { self().fail(message, site); }

namespace port {

void approach(const void* word, Site site) { self().approach(word, site); }

std::uint64_t loaded(const void* word, std::size_t size, Order order, Site site) {
  return self().load({const_cast<void*>(word), size, code_of(site)}, order);
}

void stored(void* word, std::size_t size, std::uint64_t value, Order order, Site site) {
  self().store({word, size, code_of(site)}, value, order);
}

void modified_word(void* word, std::size_t size, std::uint64_t value, Site site) {
  self().modify({word, size, code_of(site)}, value);
}

void fenced(Order order, Site site) { self().fence(order, site); }

void touched(const void* address, std::size_t size, Touch touch, Site site) {
  self().touch({const_cast<void*>(address), size, code_of(site)}, touch);
}

void checksummed(Site site) {
  if (--self().checksums_until_long_step == 0) self().long_step(code_of(site));
}

int paused(const void* word, int max, Site site) { return self().pause(word, max, site); }
bool is_planted(const char* bug) { return self().is_planted(bug); }
void unlocked() { self().note_unlocked(); }

// Only a trace shows names, and a search builds too many engines to pay for them.
void named(const void* address, std::size_t size, const char* name) {
  if (self().keeps_trace()) self().arena().name_field(address, size, name);
}

}  // namespace port
}  // namespace contend::checking::machine
