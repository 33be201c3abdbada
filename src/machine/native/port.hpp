// The native machine's side of machine/port.hpp: the processor's own instructions, and nothing else.
#pragma once

#include "machine/access.hpp"
#include "machine/native/work.hpp"
#include "machine/observer.hpp"

namespace contend::native::machine {

inline constexpr const char* kName = "native";

// Memory is really read and written here, so a stand-in for a block would not cost what the block does.
inline constexpr bool kNeedsRealBlocks = true;

inline void work(Duration duration) {
  if (duration.count() > 0) compute_for(duration);
}

inline void use_private_memory(std::size_t /*bytes*/) {}
inline void lock_overhead() {}

inline int pause(const void* /*word*/, int /*max*/, Site /*site*/) {
  pause_once();
  return 1;
}

inline bool fault(const char* /*name*/) { return false; }

namespace port {

// ThreadSanitizer does not understand fences, so under it every atomic access carries the order itself.
#ifdef __SANITIZE_THREAD__
inline constexpr bool kFencesUnderstood = false;
#else
inline constexpr bool kFencesUnderstood = true;
#endif

constexpr int builtin_order(Order order) {
  if (!kFencesUnderstood || order == Order::full) return __ATOMIC_SEQ_CST;
  if (order == Order::relaxed) return __ATOMIC_RELAXED;
  return order == Order::acquire ? __ATOMIC_ACQUIRE : __ATOMIC_RELEASE;
}

[[gnu::always_inline]] inline void fence([[maybe_unused]] Order order, Site /*site*/) {
#ifndef __SANITIZE_THREAD__
  __atomic_thread_fence(builtin_order(order));
#endif
}

// A locked instruction is a full fence on x86-64. Elsewhere a sequentially consistent one is not.
inline void complete_fence([[maybe_unused]] Site site) {
#ifndef __x86_64__
  fence(Order::full, site);
#endif
}

template <class T>
[[gnu::always_inline]] inline T load(const T& word, Order order, Site /*site*/) {
  T value;
  __atomic_load(&word, &value, builtin_order(order));
  return value;
}

template <class T>
T load_scanned(const T& word, Site site) {
  return load(word, Order::relaxed, site);
}

template <class T>
[[gnu::always_inline]] inline void store(T& word, T value, Order order, Site /*site*/) {
  __atomic_store(&word, &value, builtin_order(order));
}

template <class T>
[[gnu::always_inline]] inline T modify(T& word, Modify how, T operand, Site site) {
  T old{};
  if (how == Modify::exchange) __atomic_exchange(&word, &operand, &old, __ATOMIC_SEQ_CST);
  if constexpr (Arithmetic<T>) {
    if (how == Modify::add) old = __atomic_fetch_add(&word, operand, __ATOMIC_SEQ_CST);
    if (how == Modify::bit_or) old = __atomic_fetch_or(&word, operand, __ATOMIC_SEQ_CST);
    if (how == Modify::bit_and) old = __atomic_fetch_and(&word, operand, __ATOMIC_SEQ_CST);
  }
  complete_fence(site);
  return old;
}

template <class T>
bool compare_exchange(T& word, T& expected, T desired, Site site) {
  const bool swapped =
      __atomic_compare_exchange(&word, &expected, &desired, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  complete_fence(site);
  return swapped;
}

inline void touch_plain(const void* /*address*/, std::size_t /*size*/, Touch /*touch*/, Site /*site*/) {}
inline void touch_scanned(const void* /*address*/, std::size_t /*size*/, Site /*site*/) {}
inline void touch_bulk(Bulk /*bulk*/, const void* /*address*/, std::size_t /*size*/, std::size_t /*entries*/,
                       Site /*site*/) {}
inline void touch_block(const void* /*stand_in*/, int /*lines*/, Touch /*touch*/, Site /*site*/) {}
inline void copy_block(const void* /*stand_in*/, std::size_t /*size*/, Touch /*touch*/, Site /*site*/) {}
inline void name_field(const void* /*address*/, std::size_t /*size*/, const char* /*name*/) {}
inline void count_held_locks(int /*change*/) {}

inline constinit thread_local Observer* task_observer = nullptr;
inline Observer* observer() { return task_observer; }

}  // namespace port
}  // namespace contend::native::machine
