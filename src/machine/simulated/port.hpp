// The simulated machine's side of machine/port.hpp. An access first lets virtual time pass until it would
// take place, and is then made directly: only one fiber runs at a time.
#pragma once

#include "machine/access.hpp"
#include "machine/control.hpp"

namespace contend::simulated {

// These do nothing outside a task.
namespace charge {

void plain_read(const void* address);
void load(const void* address);
void plain_write(const void* address);
void store(const void* address);
void modify(const void* address);
void failed_cas();
void fence();
void bulk(Bulk bulk, const void* address, std::size_t size, std::size_t entries);
void block(const void* stand_in, int lines, Touch touch);
void block_copy(const void* stand_in, std::size_t size, Touch touch);
void work(Duration duration);
void private_memory(std::size_t bytes);
void lock_overhead();
int pause(const void* word, int max);
void held_locks(int change);

}  // namespace charge

// Of the simulation that this thread is running.
inline constinit thread_local Arena* arena_being_built = nullptr;
inline constinit thread_local bool tasks_are_observed = false;
Observer* observer_of_running_task();

namespace machine {

inline constexpr const char* kName = "simulated";
inline constexpr bool kNeedsRealBlocks = false;

inline void work(Duration duration) {
  if (duration.count() > 0) charge::work(duration);
}

inline void use_private_memory(std::size_t bytes) { charge::private_memory(bytes); }
inline void lock_overhead() { charge::lock_overhead(); }
inline int pause(const void* word, int max, Site /*site*/) { return charge::pause(word, max); }
inline bool fault(const char* /*name*/) { return false; }

namespace port {

template <class T>
T load(const T& word, Order /*order*/, Site /*site*/) {
  charge::load(&word);
  return word;
}

template <class T>
T load_scanned(const T& word, Site /*site*/) {
  return word;
}

template <class T>
void store(T& word, T value, Order order, Site /*site*/) {
  order == Order::full ? charge::modify(&word) : charge::store(&word);
  word = value;
}

template <class T>
T modify(T& word, Modify how, T operand, Site /*site*/) {
  charge::modify(&word);
  const T old = word;
  word = modified(old, how, operand);
  return old;
}

template <class T>
bool compare_exchange(T& word, T& expected, T desired, Site /*site*/) {
  charge::modify(&word);
  if (word == expected) {
    word = desired;
    return true;
  }
  expected = word;
  charge::failed_cas();
  return false;
}

inline void fence(Order order, Site /*site*/) {
  if (order == Order::full) charge::fence();
}

inline void touch_plain(const void* address, std::size_t /*size*/, Touch touch, Site /*site*/) {
  touch == Touch::read ? charge::plain_read(address) : charge::plain_write(address);
}

inline void touch_scanned(const void* /*address*/, std::size_t /*size*/, Site /*site*/) {}

inline void touch_bulk(Bulk bulk, const void* address, std::size_t size, std::size_t entries, Site /*site*/) {
  charge::bulk(bulk, address, size, entries);
}

inline void touch_block(const void* stand_in, int lines, Touch touch, Site /*site*/) {
  charge::block(stand_in, lines, touch);
}
inline void copy_block(const void* stand_in, std::size_t size, Touch touch, Site /*site*/) {
  charge::block_copy(stand_in, size, touch);
}

inline void name_field(const void* address, std::size_t size, const char* name) {
  if (arena_being_built != nullptr) arena_being_built->name_field(address, size, name);
}

inline void count_held_locks(int change) { charge::held_locks(change); }
inline Observer* observer() { return tasks_are_observed ? observer_of_running_task() : nullptr; }

}  // namespace port
}  // namespace machine
}  // namespace contend::simulated
