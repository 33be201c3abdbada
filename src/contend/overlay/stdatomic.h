// <stdatomic.h> for a C++ file that includes C. An atomic is an aggregate with the layout that it has in C,
// so that it may stand in a union, as std::atomic may not.
#pragma once
#pragma GCC system_header

extern "C++" {

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace contend::c {

template <class T>
struct alignas(sizeof(T) <= 16 && (sizeof(T) & (sizeof(T) - 1)) == 0 ? sizeof(T) : alignof(T)) Atomic {
  using Value = T;

  T __value;

  T load(std::memory_order order) const volatile {
    T value;
    __atomic_load(&__value, &value, static_cast<int>(order));
    return value;
  }
  void store(T value, std::memory_order order) volatile {
    __atomic_store(&__value, &value, static_cast<int>(order));
  }

  operator T() const volatile { return load(std::memory_order_seq_cst); }
  T operator=(T value) volatile { return store(value, std::memory_order_seq_cst), value; }
  T operator->() const volatile { return load(std::memory_order_seq_cst); }

  // The builtins count a pointer's steps in bytes.
  T operator+=(std::ptrdiff_t steps) volatile {
    return __atomic_add_fetch(&__value, steps * size_of_step(static_cast<T*>(nullptr)), __ATOMIC_SEQ_CST);
  }
  T operator-=(std::ptrdiff_t steps) volatile { return *this += -steps; }
  T operator++() volatile { return *this += 1; }
  T operator--() volatile { return *this -= 1; }
  T operator++(int) volatile { return ++*this - 1; }
  T operator--(int) volatile { return --*this + 1; }

  static constexpr std::ptrdiff_t size_of_step(const void*) { return 1; }
  template <class Target>
  static constexpr std::ptrdiff_t size_of_step(Target**) {
    return sizeof(Target);
  }
};

template <class T>
using Value = typename Atomic<T>::Value;

template <class T>
void atomic_init(volatile Atomic<T>* object, Value<T> value) {
  const_cast<T&>(object->__value) = value;
}

// Each function has a twin whose name ends in _explicit.
#define CONTEND_C_ATOMICS(suffix)                                                                   \
  template <class T>                                                                                \
  T atomic_load##suffix(const volatile Atomic<T>* object, CONTEND_ORDER(order)) {                   \
    return object->load(order);                                                                     \
  }                                                                                                 \
  template <class T>                                                                                \
  void atomic_store##suffix(volatile Atomic<T>* object, Value<T> value, CONTEND_ORDER(order)) {     \
    object->store(value, order);                                                                    \
  }                                                                                                 \
  template <class T>                                                                                \
  T atomic_exchange##suffix(volatile Atomic<T>* object, Value<T> value, CONTEND_ORDER(order)) {     \
    T old;                                                                                          \
    __atomic_exchange(&object->__value, &value, &old, static_cast<int>(order));                     \
    return old;                                                                                     \
  }                                                                                                 \
  CONTEND_C_COMPARE(strong##suffix, false)                                                          \
  CONTEND_C_COMPARE(weak##suffix, true)                                                             \
  CONTEND_C_FETCH(add, suffix)                                                                      \
  CONTEND_C_FETCH(sub, suffix)                                                                      \
  CONTEND_C_FETCH(and, suffix)                                                                      \
  CONTEND_C_FETCH(or, suffix)                                                                       \
  CONTEND_C_FETCH(xor, suffix)                                                                      \
  inline bool atomic_flag_test_and_set##suffix(volatile Atomic<bool>* flag, CONTEND_ORDER(order)) { \
    return atomic_exchange##suffix(flag, true, order);                                              \
  }                                                                                                 \
  inline void atomic_flag_clear##suffix(volatile Atomic<bool>* flag, CONTEND_ORDER(order)) {        \
    flag->store(false, order);                                                                      \
  }

#define CONTEND_ORDER(name) std::memory_order name = std::memory_order_seq_cst

#define CONTEND_C_COMPARE(name, is_weak)                                                                \
  template <class T>                                                                                    \
  bool atomic_compare_exchange_##name(volatile Atomic<T>* object, Value<T>* expected, Value<T> desired, \
                                      CONTEND_ORDER(success), CONTEND_ORDER(failure)) {                 \
    return __atomic_compare_exchange(&object->__value, expected, &desired, is_weak,                     \
                                     static_cast<int>(success), static_cast<int>(failure));             \
  }

#define CONTEND_C_FETCH(name, suffix)                                                                \
  template <class T, class Operand>                                                                  \
  T atomic_fetch_##name##suffix(volatile Atomic<T>* object, Operand operand, CONTEND_ORDER(order)) { \
    return __atomic_fetch_##name(&object->__value, operand, static_cast<int>(order));                \
  }

CONTEND_C_ATOMICS()
CONTEND_C_ATOMICS(_explicit)

}  // namespace contend::c

using std::atomic_signal_fence, std::atomic_thread_fence, std::memory_order, std::memory_order_acq_rel,
    std::memory_order_acquire, std::memory_order_consume, std::memory_order_relaxed,
    std::memory_order_release, std::memory_order_seq_cst;

#define _Atomic(...) ::contend::c::Atomic<__VA_ARGS__>

using atomic_flag = _Atomic(bool);
using atomic_bool = _Atomic(bool);
using atomic_char = _Atomic(char);
using atomic_schar = _Atomic(signed char);
using atomic_uchar = _Atomic(unsigned char);
using atomic_llong = _Atomic(long long);
using atomic_ullong = _Atomic(unsigned long long);
using atomic_size_t = _Atomic(std::size_t);
using atomic_ptrdiff_t = _Atomic(std::ptrdiff_t);

#define CONTEND_C_INTEGERS(name, signed_type, unsigned_type) \
  using atomic_##name = _Atomic(signed_type);                \
  using atomic_u##name = _Atomic(unsigned_type);
#define CONTEND_C_NAMED_INTEGERS(name) CONTEND_C_INTEGERS(name, std::name, std::u##name)
#define CONTEND_C_SIZED_INTEGERS(bits)          \
  CONTEND_C_NAMED_INTEGERS(int_least##bits##_t) \
  CONTEND_C_NAMED_INTEGERS(int_fast##bits##_t)

CONTEND_C_INTEGERS(short, short, unsigned short)
CONTEND_C_INTEGERS(int, int, unsigned)
CONTEND_C_INTEGERS(long, long, unsigned long)
CONTEND_C_NAMED_INTEGERS(intptr_t)
CONTEND_C_NAMED_INTEGERS(intmax_t)
CONTEND_C_SIZED_INTEGERS(8)
CONTEND_C_SIZED_INTEGERS(16)
CONTEND_C_SIZED_INTEGERS(32)
CONTEND_C_SIZED_INTEGERS(64)

}  // extern "C++"
