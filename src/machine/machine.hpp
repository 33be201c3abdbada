// The machine as the engine, the variants and the workloads see it: shared data, fences, bulk operations and
// named scopes here; time, sleeping and tasks in port.hpp. Code written against it never learns which machine
// runs it. It uses no thread_local, no std::atomic, and no heap while running.
#pragma once

#include <cstring>
#include <span>
#include <type_traits>

#include "machine/crc32c.hpp"
#include "machine/port.hpp"

namespace contend::ON_MACHINE {

// A word of the arena that tasks may access at the same time. Loads and stores promise only the order that
// they state. Every read-modify-write is a full fence, a failed compare-and-swap included, as in PostgreSQL.
template <class T>
class Atomic {
  static_assert(std::is_integral_v<T> || std::is_enum_v<T>);

 public:
  explicit Atomic(const char* name = "value", T initial = T{}) : word_(initial) {
    machine::port::name_field(this, sizeof(T), name);
  }
  Atomic(const Atomic&) = delete;
  Atomic& operator=(const Atomic&) = delete;

  T load(Order order, Site site = Site::current()) const { return machine::port::load(word_, order, site); }
  void store(T value, Order order, Site site = Site::current()) {
    machine::port::store(word_, value, order, site);
  }

  // A relaxed load inside a range that machine::scan has announced.
  T scanned(Site site = Site::current()) const { return machine::port::load_scanned(word_, site); }

  // These return the old value.
  T exchange(T value, Site site = Site::current()) { return modify(Modify::exchange, value, site); }
  T fetch_add(T amount, Site site = Site::current())
    requires Arithmetic<T>
  {
    return modify(Modify::add, amount, site);
  }
  T fetch_sub(T amount, Site site = Site::current())
    requires Arithmetic<T>
  {
    return modify(Modify::add, T{} - amount, site);
  }
  T fetch_or(T bits, Site site = Site::current())
    requires Arithmetic<T>
  {
    return modify(Modify::bit_or, bits, site);
  }
  T fetch_and(T bits, Site site = Site::current())
    requires Arithmetic<T>
  {
    return modify(Modify::bit_and, bits, site);
  }

  // On failure `expected` gets the value that was found. Never fails spuriously.
  bool compare_exchange(T& expected, T desired, Site site = Site::current()) {
    return machine::port::compare_exchange(word_, expected, desired, site);
  }

 private:
  T modify(Modify how, T operand, Site site) { return machine::port::modify(word_, how, operand, site); }

  T word_;
};

// Data of the arena that a lock protects. The checking machine reports accesses that nothing orders.
template <class T>
class Plain {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  explicit Plain(const char* name = "value", T initial = T{}) : value_(initial) {
    machine::port::name_field(this, sizeof(T), name);
  }
  Plain(const Plain&) = delete;
  Plain& operator=(const Plain&) = delete;

  T get(Site site = Site::current()) const {
    machine::port::touch_plain(this, sizeof(T), Touch::read, site);
    return value_;
  }

  void set(const T& value, Site site = Site::current()) {
    machine::port::touch_plain(this, sizeof(T), Touch::write, site);
    value_ = value;
  }

  // Returns the new value.
  T add(T amount, Site site = Site::current()) {
    machine::port::touch_plain(this, sizeof(T), Touch::write, site);
    return value_ += amount;
  }

  // A read inside a range that machine::scan has announced.
  T scanned(Site site = Site::current()) const {
    machine::port::touch_scanned(this, sizeof(T), site);
    return value_;
  }

 private:
  T value_;
};

// Names a step of a protocol, for profiles and for the checker's traces.
class Scope {
 public:
  [[gnu::always_inline]] explicit Scope(const char* name) {
    if (Observer* observer = machine::port::observer()) [[unlikely]]
      observer->enter_scope(name);
  }
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  [[gnu::always_inline]] ~Scope() {
    if (Observer* observer = machine::port::observer()) [[unlikely]]
      observer->leave_scope();
  }
};

// Marks time during which the task gets nothing done.
class Waiting {
 public:
  Waiting(Wait wait, LockRef lock) {
    if (Observer* observer = machine::port::observer()) [[unlikely]]
      observer->wait_began(wait, lock);
  }
  Waiting(const Waiting&) = delete;
  Waiting& operator=(const Waiting&) = delete;
  ~Waiting() {
    if (Observer* observer = machine::port::observer()) [[unlikely]]
      observer->wait_ended();
  }
};

using machine::fault;

// An invariant that is checked on every machine as the run goes.
inline void expect(bool holds, const char* otherwise, Site site = Site::current()) {
  if (!holds) [[unlikely]]
    machine::fail(otherwise, site);
}

namespace machine {

inline void fence(Order order, Site site = Site::current()) { port::fence(order, site); }

inline void note_acquired(LockRef lock) {
  port::count_held_locks(+1);
  if (Observer* observer = port::observer()) [[unlikely]]
    observer->lock_acquired(lock);
}

inline void note_released(LockRef lock) {
  port::count_held_locks(-1);
  if (Observer* observer = port::observer()) [[unlikely]]
    observer->lock_released(lock);
}

// Announces a pass over `count` adjacent entries, whose fields the caller then reads with `scanned`.
template <class Entry>
void scan(const Entry* first, std::size_t count, Site site = Site::current()) {
  port::touch_bulk(Bulk::scan, first, count * sizeof(Entry), count, site);
}

inline void copy_to_shared(std::byte* to, std::span<const std::byte> from, Site site = Site::current()) {
  port::touch_bulk(Bulk::write, to, from.size(), 0, site);
  std::memcpy(to, from.data(), from.size());
}

inline void zero(std::span<std::byte> shared, Site site = Site::current()) {
  port::touch_bulk(Bulk::write, shared.data(), shared.size(), 0, site);
  std::memset(shared.data(), 0, shared.size());
}

// Announces that the caller is about to copy these bytes out of the arena.
inline void read_range(std::span<const std::byte> shared, Site site = Site::current()) {
  port::touch_bulk(Bulk::read, shared.data(), shared.size(), 0, site);
}

inline void checksum(Crc32c& crc, std::span<const std::byte> bytes, Site site = Site::current()) {
  port::touch_bulk(Bulk::checksum, bytes.data(), bytes.size(), 0, site);
  crc.add(bytes);
}

}  // namespace machine
}  // namespace contend::ON_MACHINE
