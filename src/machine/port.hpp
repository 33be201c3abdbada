// What a machine implements. Engine, variants and workloads use it through machine.hpp.
//
// The build compiles them once for each machine, with ON_MACHINE as the namespace and MACHINE_PORT as the
// header that defines these functions, or those of them that should be inlined. The accesses also work
// outside any task, while an engine is being built or audited: there they cost nothing and race with nothing.
#pragma once

#include <cstddef>
#include <cstdint>

#include "machine/access.hpp"
#include "machine/control.hpp"
#include "support/random.hpp"

namespace contend::ON_MACHINE::machine {

// ---- Time and the scheduler

Duration now();

// Computes for this long without touching shared memory. A variant must not call it.
inline void work(Duration duration);

// Says that the local work which follows goes through this much private memory, the same each time. The
// simulator adds what that costs when other tasks have pushed it out of the caches.
inline void use_private_memory(std::size_t bytes);

// Charges half of the parameter `lwlock_ns`, on a machine that does not time a lock's own instructions. A
// lock calls it once on acquire and once on release.
inline void lock_overhead();

void sleep_for(Duration duration);
void wait_for_io(Duration duration);

// Sleeps in a background task. Returns false, early if need be, when the run is ending.
bool rest(Duration duration);

// Ends that task's rest now, or its next one if it is not resting. This orders nothing.
void interrupt_rest(TaskId task);

void yield();

// Pauses in a spin loop that is waiting for `word` to change. Returns how many pauses were spent, from 1 to
// `max`: a machine may spend several at once if it knows that the word's cache line has not changed.
inline int pause(const void* word, int max = 1, Site site = Site::current());

// ---- Tasks

TaskId current_task();
int current_cpu();
int current_socket();
Random& random();

// Each task has one counting semaphore. Posting releases and waiting acquires.
void semaphore_wait(Site site = Site::current());
void semaphore_post(TaskId task, Site site = Site::current());

// A second semaphore, which stands for a socket. The scheduler may assume that the sender is about to block.
void receive();
void send(TaskId task);

// ---- Checking

// Ends the run with a broken invariant. Outside a task it throws a Finding.
[[noreturn]] void fail(const char* message, Site site = Site::current());

// True where the checking machine was told to plant this bug. Constant false on the others.
inline bool fault(const char* name);

// ---- Behind the types of machine.hpp
namespace port {

template <class T>
T load(const T& word, Order order, Site site);
template <class T>
T load_scanned(const T& word, Site site);
template <class T>
void store(T& word, T value, Order order, Site site);
template <class T>
T modify(T& word, Modify how, T operand, Site site);
template <class T>
bool compare_exchange(T& word, T& expected, T desired, Site site);
inline void fence(Order order, Site site);

// Announce an access that the caller then makes itself.
inline void touch_plain(const void* address, std::size_t size, Touch touch, Site site);
inline void touch_scanned(const void* address, std::size_t size, Site site);
inline void touch_bulk(Bulk bulk, const void* address, std::size_t size, std::size_t entries, Site site);

// One cache line can stand in for a block of memory whose contents are not kept. `touch_block` announces an
// access that would read `lines` lines of the block one after another, and `copy_block` a copy of the whole
// block to or from the kernel's cache.
inline void touch_block(const void* stand_in, int lines, Touch touch, Site site);
inline void copy_block(const void* stand_in, std::size_t size, Touch touch, Site site);

inline void name_field(const void* address, std::size_t size, const char* name);
inline void count_held_locks(int change);

// The running task's, or null.
inline Observer* observer();

}  // namespace port
}  // namespace contend::ON_MACHINE::machine

#include MACHINE_PORT
