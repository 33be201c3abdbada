// Lets `contend sweep`, `profile` and `check` run your own code. docs/subjects.md is the manual.
//
//   struct Counter {                 // built once for a run, and shared by all clients
//     std::atomic<long> value{0};
//     void operation(contend::Client& me) { value.fetch_add(1); }
//     void audit() const {}          // optional; runs when every client has finished
//   };
//   CONTEND_SUBJECT(Counter, "counter");
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <new>
#include <type_traits>
#include <utility>

// The harness's own memory is not part of the subject, so no machine charges for it or checks it. Other code
// loses this attribute; see instrumented.h.
#pragma push_macro("no_sanitize")
#undef no_sanitize
#define CONTEND_UNSEEN __attribute__((no_sanitize("thread")))

extern "C" __attribute__((visibility("hidden"))) void* __dso_handle;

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
  void (*audit)(void* object);  // null if the type has one that cannot be called
  void (*destroy)(void* object);
  void* module;  // the shared object, as the C library knows it

  // Natively, one operation whose client is then discarded. Its code shows whether the operation has an
  // effect.
  void (*lone_operation)(void* object, int index, int count, std::uint64_t seed) = nullptr;
};

extern "C" {
void contend_define_subject(const Definition* definition);
void contend_work(std::int64_t nanoseconds);
[[noreturn]] void contend_fail(const char* message);
void contend_begin_operation() noexcept;
void contend_end_operation() noexcept;
void contend_settle() noexcept;
}

}  // namespace abi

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

// What `object.audit(arguments...)` returns, or NoAudit if that is not a valid call.
struct NoAudit {
  void audit();
};
template <class Type, class... Arguments>
auto try_audit(int) -> decltype(std::declval<Type&>().audit(std::declval<Arguments>()...));
template <class Type, class... Arguments>
NoAudit try_audit(long);

// If the type has any member of that name, even a private one, the name is ambiguous in a class with both.
template <class Type>
struct BesideNoAudit : Type, NoAudit {};
template <class Type>
auto names_audit(int) -> decltype(&BesideNoAudit<Type>::audit, std::false_type());
template <class Type>
std::true_type names_audit(long);

template <class Type>
struct Adapter {
  using Result = decltype(try_audit<Type>(0));
  using ResultWithClient = decltype(try_audit<Type, Client&>(0));
  template <class Returned>
  static constexpr bool kIsVerdict = std::is_void_v<Returned> || std::is_same_v<Returned, bool>;
  static constexpr bool kAuditsClients = !kIsVerdict<Result> && kIsVerdict<ResultWithClient>;

  static constexpr bool has_unusable_audit() {
    if constexpr (kIsVerdict<Result> || kAuditsClients) {
      return false;
    } else if constexpr (std::is_class_v<Type> && !std::is_final_v<Type>) {
      return decltype(names_audit<Type>(0))::value;
    } else {
      return !std::is_same_v<Result, NoAudit> || !std::is_same_v<ResultWithClient, NoAudit>;
    }
  }

  explicit Adapter(const char* name)
      : definition{name,      sizeof(Type), alignof(Type),
                   construct, run,          has_unusable_audit() ? nullptr : audit,
                   destroy,   &__dso_handle} {
#if !defined(CONTEND_SIMULATING) && !defined(CONTEND_CHECKING)
    definition.lone_operation = [](void* object, int index, int count, std::uint64_t seed) {
      Client me(index, count, seed);
      static_cast<Type*>(object)->operation(me);
    };
#endif
    contend_define_subject(&definition);
  }

  static void construct(void* memory) {
    guarded([&] { new (memory) Type(); });
  }
  static void run(void* object, Client& me, std::uint64_t operations) {
    if constexpr (kAuditsClients) count_clients(me.count());
    guarded([&] {
      for (; operations > 0; --operations) {
#ifdef CONTEND_SIMULATING  // The simulator charges only for the instructions between the marks.
        contend_begin_operation();
        static_cast<Type*>(object)->operation(me);
        contend_end_operation();
#else
        static_cast<Type*>(object)->operation(me);
        settle();
#endif
      }
    });
  }
  static void audit(void* object) {
    guarded([&] {
      if constexpr (kIsVerdict<Result>) judge(*static_cast<Type*>(object));
      if constexpr (kAuditsClients) {
        for (int index = 0, count = count_clients(0); index < count; ++index) {
          Client client(index, count, static_cast<std::uint64_t>(index));
          judge(*static_cast<Type*>(object), client);
        }
      }
    });
  }
  static void destroy(void* object) {
    guarded([&] { static_cast<Type*>(object)->~Type(); });
  }

  template <class... Arguments>
  static void judge(Type& object, Arguments&... arguments) {
    if constexpr (std::is_void_v<decltype(object.audit(arguments...))>) {
      object.audit(arguments...);
    } else {
      expect(object.audit(arguments...), "the audit returned false");
    }
  }

  // Returns the most clients that it has been told of.
  CONTEND_UNSEEN static int count_clients(int count) {
    static int most = 0;
    if (count > __atomic_load_n(&most, __ATOMIC_RELAXED)) __atomic_store_n(&most, count, __ATOMIC_RELAXED);
    return __atomic_load_n(&most, __ATOMIC_RELAXED);
  }

  // An exception cannot pass from here into contend, which has another copy of the C++ library.
  template <class Body>
  [[gnu::always_inline]] static void guarded(Body body) {
#ifdef __cpp_exceptions
    const char* message = "the subject threw an exception";
    char copy[200];
    try {
      body();
      return settle();
    } catch (const std::exception& error) {
      __builtin_snprintf(copy, sizeof copy, "%s: %s", message, error.what());
      message = copy;
    } catch (...) {
    }
    contend_fail(message);
#else
    body();
    settle();
#endif
  }

  // The checker learns the value of a store in assembly only at the next call. The call also keeps the
  // compiler from moving an access out of the loop of operations, where it would have no line.
  // Natively, a barrier keeps it from merging one operation's loads and stores with those of the next.
  static void settle() {
#if defined(CONTEND_CHECKING)
    contend_settle();
#elif !defined(CONTEND_SIMULATING)
    __asm__ volatile("" ::: "memory");
#endif
  }

  Definition definition;
  Type* type = nullptr;  // for the debug information
};

}  // namespace abi
}  // namespace contend

#undef CONTEND_UNSEEN
#pragma pop_macro("no_sanitize")

// The preprocessor splits a type at each comma. These put it together again, and close it before the name.
#define CONTEND_PARTS_1(part, name) part > (name)
#define CONTEND_PARTS_2(part, ...) part, CONTEND_PARTS_1(__VA_ARGS__)
#define CONTEND_PARTS_3(part, ...) part, CONTEND_PARTS_2(__VA_ARGS__)
#define CONTEND_PARTS_4(part, ...) part, CONTEND_PARTS_3(__VA_ARGS__)
#define CONTEND_PARTS_5(part, ...) part, CONTEND_PARTS_4(__VA_ARGS__)
#define CONTEND_PARTS_6(part, ...) part, CONTEND_PARTS_5(__VA_ARGS__)
#define CONTEND_PARTS_7(part, ...) part, CONTEND_PARTS_6(__VA_ARGS__)
#define CONTEND_PARTS_8(part, ...) part, CONTEND_PARTS_7(__VA_ARGS__)
#define CONTEND_PARTS_9(part, ...) part, CONTEND_PARTS_8(__VA_ARGS__)
#define CONTEND_PARTS_10(part, ...) part, CONTEND_PARTS_9(__VA_ARGS__)
#define CONTEND_PARTS_11(part, ...) part, CONTEND_PARTS_10(__VA_ARGS__)
#define CONTEND_PARTS_12(part, ...) part, CONTEND_PARTS_11(__VA_ARGS__)
#define CONTEND_COUNTED(a, b, c, d, e, f, g, h, i, j, k, l, name, count, ...) CONTEND_PARTS_##count
#define CONTEND_PARTS(...) CONTEND_COUNTED(__VA_ARGS__, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)(__VA_ARGS__)

#define CONTEND_JOINED(left, right) left##right
#define CONTEND_VARIABLE(number) CONTEND_JOINED(contend_subject_, number)

// CONTEND_SUBJECT(Type, "name") makes the type a column with this name. The type may have up to 11 commas.
#define CONTEND_SUBJECT(...) \
  static auto CONTEND_VARIABLE(__COUNTER__) = contend::abi::Adapter < CONTEND_PARTS(__VA_ARGS__)
