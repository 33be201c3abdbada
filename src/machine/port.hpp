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

// Computing that touches nothing shared. Only workloads and the common engine may ask for it.
inline void work(Duration duration);

// Where LWLock has run half of its own instructions for a lock, for a machine that does not time them.
inline void lwlock_bookkeeping();

void sleep_for(Duration duration);
void wait_for_io(Duration duration);

// The sleep of a background task. False when the run is ending.
bool rest(Duration duration);

void yield();

// The pause of a spin loop whose last read found `word` not to its liking. Returns how many pauses were
// spent, from 1 to `most`: a machine may spend several at once if it knows that the word's line has not
// changed.
inline int pause(const void* word, int most = 1, Site site = Site::current());

// ---- Tasks

TaskId current_task();
int current_cpu();
int current_socket();
Random& random();

// Each task has one counting semaphore. Posting releases and waiting acquires.
void semaphore_wait(Site site = Site::current());
void semaphore_post(TaskId task, Site site = Site::current());

// The same, as a backend's socket: the sender is about to block, which the scheduler may use.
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

inline void name_field(const void* address, std::size_t size, const char* name);
inline void count_held_locks(int change);

// The running task's, or null.
inline Observer* observer();

}  // namespace port
}  // namespace contend::ON_MACHINE::machine

#include MACHINE_PORT
