// The checking machine's side of machine/port.hpp. The arena always holds each word's newest value; the
// machine decides who runs before each access, and whether a load sees an older one.
#pragma once

#include "machine/access.hpp"
#include "machine/control.hpp"

namespace contend::checking::machine {
namespace port {

// A point at which another task may run first.
void approach(const void* word, Site site);

// These make the access. The values are unsigned and have the word's size.
std::uint64_t loaded(const void* word, std::size_t size, Order order, Site site);
void stored(void* word, std::size_t size, std::uint64_t value, Order order, Site site);
void modified_word(void* word, std::size_t size, std::uint64_t value, Site site);
void fenced(Order order, Site site);
void checksummed(Site site);
void touched(const void* address, std::size_t size, Touch touch, Site site);
int paused(const void* word, int max, Site site);
void named(const void* address, std::size_t size, const char* name);
bool is_planted(const char* bug);
void unlocked();

inline constinit thread_local Observer* task_observer = nullptr;

template <class T>
std::uint64_t bits_of(T value) {
  return static_cast<std::uint64_t>(value) << (64 - 8 * sizeof(T)) >> (64 - 8 * sizeof(T));
}

template <class T>
T load(const T& word, Order order, Site site) {
  approach(&word, site);
  return static_cast<T>(loaded(&word, sizeof(T), order, site));
}

template <class T>
T load_scanned(const T& word, Site site) {
  return load(word, Order::relaxed, site);
}

template <class T>
void store(T& word, T value, Order order, Site site) {
  approach(&word, site);
  stored(&word, sizeof(T), bits_of(value), order, site);
}

template <class T>
T modify(T& word, Modify how, T operand, Site site) {
  approach(&word, site);
  const T old = word;
  modified_word(&word, sizeof(T), bits_of(modified(old, how, operand)), site);
  return old;
}

template <class T>
bool compare_exchange(T& word, T& expected, T desired, Site site) {
  approach(&word, site);
  const bool matches = word == expected;
  expected = word;
  modified_word(&word, sizeof(T), bits_of(matches ? desired : word), site);
  return matches;
}

inline void fence(Order order, Site site) { fenced(order, site); }

inline void touch_plain(const void* address, std::size_t /*size*/, Touch touch, Site site) {
  touched(address, 1, touch, site);
}

inline void touch_scanned(const void* address, std::size_t /*size*/, Site site) {
  touched(address, 1, Touch::read, site);
}

// A scan's entries are checked one by one as they are read, and a checksum is of private memory.
inline void touch_bulk(Bulk bulk, const void* address, std::size_t size, std::size_t /*entries*/, Site site) {
  if (bulk == Bulk::checksum) checksummed(site);
  if (bulk == Bulk::read) touched(address, size, Touch::read, site);
  if (bulk == Bulk::write) touched(address, size, Touch::write, site);
}

inline void touch_block(const void* stand_in, int /*lines*/, Touch touch, Site site) {
  touched(stand_in, 1, touch, site);
}
inline void copy_block(const void* stand_in, std::size_t /*size*/, Touch touch, Site site) {
  touched(stand_in, 1, touch, site);
}
inline void name_field(const void* address, std::size_t size, const char* name) {
  named(address, size, name);
}
inline void count_held_locks(int change) {
  if (change < 0) unlocked();
}
inline Observer* observer() { return task_observer; }

}  // namespace port

inline constexpr const char* kName = "checking";
inline constexpr bool kNeedsRealBlocks = false;

inline void work(Duration /*duration*/) {}
inline void use_private_memory(std::size_t /*bytes*/) {}
inline void lock_overhead() {}
inline int pause(const void* word, int max, Site site) { return port::paused(word, max, site); }
inline bool fault(const char* name) { return port::is_planted(name); }

}  // namespace contend::checking::machine
