// Lets `contend sweep`, `profile` and `check` run your own code. docs/subjects.md is the manual.
//
//   struct Counter {                 // built once for a run, and shared by all clients
//     std::atomic<long> value{0};
//     void operation(contend::Client& me) { value.fetch_add(1); }
//     void audit() const {}          // optional; runs when every client has finished
//   };
//   CONTEND_SUBJECT(Counter, "counter");
#pragma once

// On the simulated and checking machines these replace __builtin_memset and the like, which the compiler
// would expand without reporting their accesses. The standard headers use them, so they come first.
extern "C" {
void* contend_memset(void* to, int byte, __SIZE_TYPE__ size) noexcept __asm__("memset");
void* contend_memcpy(void* to, const void* from, __SIZE_TYPE__ size) noexcept __asm__("memcpy");
void* contend_memmove(void* to, const void* from, __SIZE_TYPE__ size) noexcept __asm__("memmove");
}

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <new>

// It replaces __builtin_ia32_pause on the simulated and checking machines.
extern "C" void contend_pause() noexcept;

// On those machines no other client runs during a real pause, so one in inline assembly is left out.
#if defined(__builtin_ia32_pause) && defined(__x86_64__)
asm(".macro pause\n.endm");
#endif

namespace contend {

class Client;

// What contend and a compiled subject know of each other.
namespace abi {

struct Definition {
  const char* name;

  std::size_t size;
  std::size_t alignment;
  void (*construct)(void* memory);
  void (*run)(void* object, Client& me, std::uint64_t operations);
  void (*audit)(void* object);
  void (*destroy)(void* object);
};

extern "C" {
void contend_define_subject(const Definition* definition);
void contend_work(std::int64_t nanoseconds);
[[noreturn]] void contend_fail(const char* message);
void contend_begin_operation() noexcept;
void contend_end_operation() noexcept;
}

}  // namespace abi

// The harness's own memory is not part of the subject, so no machine charges for it or checks it.
#define CONTEND_UNSEEN __attribute__((no_sanitize("thread")))

// One of the threads that call `operation`.
class Client {
 public:
  Client(int index, int count, std::uint64_t seed) : index_(index), count_(count), state_(seed) {}

  // From 0 to count() - 1.
  CONTEND_UNSEEN int index() const { return index_; }
  CONTEND_UNSEEN int count() const { return count_; }

  // A number from 0 to bound - 1. The sequence follows from --seed.
  template <class Integer>
  CONTEND_UNSEEN Integer random(Integer bound) {
    state_ += 0xA0761D6478BD642FU;
    const __uint128_t product = static_cast<__uint128_t>(state_) * (state_ ^ 0xE7037ED1A0B428DBU);
    const auto bits = static_cast<std::uint64_t>(product >> 64 ^ product);
    return static_cast<Integer>(static_cast<__uint128_t>(bits) * static_cast<std::uint64_t>(bound) >> 64);
  }

  // Computes for this long without touching shared memory.
  template <class Rep, class Period>
  [[gnu::always_inline]] void work(std::chrono::duration<Rep, Period> duration) const {
    abi::contend_work(std::chrono::duration_cast<std::chrono::nanoseconds>(duration).count());
  }

 private:
  int index_;
  int count_;
  std::uint64_t state_;
};

// Ends the run with a finding unless the condition holds.
[[gnu::always_inline]] inline void expect(bool holds, const char* otherwise) {
  if (__builtin_expect(!holds, 0)) abi::contend_fail(otherwise);
}

namespace abi {

template <class Type>
struct Adapter {
  explicit Adapter(const char* name)
      : definition{name, sizeof(Type), alignof(Type), construct, run, audit, destroy} {
    contend_define_subject(&definition);
  }

  static void construct(void* memory) {
    guarded([&] { new (memory) Type(); });
  }
  static void run(void* object, Client& me, std::uint64_t operations) {
    guarded([&] {
      for (; operations > 0; --operations) {
#ifdef CONTEND_MARKS_OPERATIONS  // The simulator charges only for the instructions between the marks.
        contend_begin_operation();
        static_cast<Type*>(object)->operation(me);
        contend_end_operation();
#else
        static_cast<Type*>(object)->operation(me);
#endif
      }
    });
  }
  static void audit(void* object) {
    guarded([&] { audit_if_any(*static_cast<Type*>(object), 0); });
  }
  static void destroy(void* object) { static_cast<Type*>(object)->~Type(); }

  template <class Audited>
  static auto audit_if_any(Audited& object, int /*preferred*/) -> decltype(void(object.audit())) {
    object.audit();
  }
  static void audit_if_any(Type& /*object*/, long /*otherwise*/) {}

  // An exception cannot pass from here into contend, which has another copy of the C++ library.
  template <class Body>
  [[gnu::always_inline]] static void guarded(Body body) {
#ifdef __cpp_exceptions
    const char* message = "the subject threw an exception";
    char copy[200];
    try {
      return body();
    } catch (const std::exception& error) {
      __builtin_snprintf(copy, sizeof copy, "%s: %s", message, error.what());
      message = copy;
    } catch (...) {
    }
    contend_fail(message);
#else
    body();
#endif
  }

  Definition definition;
  Type* type = nullptr;  // for the debug information
};

}  // namespace abi
}  // namespace contend

#define CONTEND_NUMBERED_SUBJECT(Type, name, number) \
  static contend::abi::Adapter<Type> contend_subject_##number(name)
#define CONTEND_EXPANDED_SUBJECT(Type, name, number) CONTEND_NUMBERED_SUBJECT(Type, name, number)

// Makes `Type` a column with this name. If the type's name has a comma, give it an alias first.
#define CONTEND_SUBJECT(Type, name) CONTEND_EXPANDED_SUBJECT(Type, name, __COUNTER__)
