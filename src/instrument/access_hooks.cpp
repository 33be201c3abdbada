// The functions that -fsanitize=thread makes a subject call for each of its accesses, the one that its
// rewritten assembly calls, and the functions that contend/subject.hpp declares.
#include "instrument/hooks.hpp"
#include "instrument/image.hpp"
#include "machine/native/work.hpp"

namespace contend::instrument {
namespace {

// The low bits are the order. Above them GCC passes hints for lock elision, and marks the __sync builtins.
std::memory_order order_of(int bits) { return static_cast<std::memory_order>(bits & 7); }

template <class T>
bool compare_exchange(const Access& access, T* expected, T desired, int success, int failure, bool weak) {
  Word seen = *expected;
  if (runtime().compare_exchange(access, seen, desired, order_of(success), order_of(failure), weak))
    return true;
  *expected = static_cast<T>(seen);
  return false;
}

}  // namespace

#define PLAIN_HOOKS(size)                                                                    \
  void __tsan_read##size(void* address) { runtime().touch({address, size, CALLER}, false); } \
  void __tsan_write##size(void* address) { runtime().touch({address, size, CALLER}, true); } \
  void __tsan_volatile_read##size(void* address) {                                           \
    runtime().touch_volatile({address, size, CALLER}, false);                                \
  }                                                                                          \
  void __tsan_volatile_write##size(void* address) { runtime().touch_volatile({address, size, CALLER}, true); }

#define MODIFY_HOOK(bits, T, name, operation)                                                         \
  T __tsan_atomic##bits##_##name(void* word, T operand, int order) {                                  \
    return static_cast<T>(                                                                            \
        runtime().modify({word, sizeof(T), CALLER}, Operation::operation, operand, order_of(order))); \
  }

#define COMPARE_HOOK(bits, T, strength, weak)                                                             \
  bool __tsan_atomic##bits##_compare_exchange_##strength(void* word, T* expected, T desired, int success, \
                                                         int failure) {                                   \
    return compare_exchange({word, sizeof(T), CALLER}, expected, desired, success, failure, weak);        \
  }

#define ATOMIC_HOOKS(bits, T)                                                          \
  T __tsan_atomic##bits##_load(void* word, int order) {                                \
    return static_cast<T>(runtime().load({word, sizeof(T), CALLER}, order_of(order))); \
  }                                                                                    \
  void __tsan_atomic##bits##_store(void* word, T value, int order) {                   \
    runtime().store({word, sizeof(T), CALLER}, value, order_of(order));                \
  }                                                                                    \
  MODIFY_HOOK(bits, T, exchange, exchange)                                             \
  MODIFY_HOOK(bits, T, fetch_add, add)                                                 \
  MODIFY_HOOK(bits, T, fetch_sub, subtract)                                            \
  MODIFY_HOOK(bits, T, fetch_and, bit_and)                                             \
  MODIFY_HOOK(bits, T, fetch_or, bit_or)                                               \
  MODIFY_HOOK(bits, T, fetch_xor, bit_xor)                                             \
  MODIFY_HOOK(bits, T, fetch_nand, bit_nand)                                           \
  COMPARE_HOOK(bits, T, strong, false)                                                 \
  COMPARE_HOOK(bits, T, weak, true)

extern "C" {

PLAIN_HOOKS(1)
PLAIN_HOOKS(2)
PLAIN_HOOKS(4)
PLAIN_HOOKS(8)
PLAIN_HOOKS(16)

ATOMIC_HOOKS(8, std::uint8_t)
ATOMIC_HOOKS(16, std::uint16_t)
ATOMIC_HOOKS(32, std::uint32_t)
ATOMIC_HOOKS(64, std::uint64_t)
ATOMIC_HOOKS(128, Word)

void __tsan_init() {}
void __tsan_read_range(void* address, std::size_t size) { runtime().touch({address, size, CALLER}, false); }
void __tsan_write_range(void* address, std::size_t size) { runtime().touch({address, size, CALLER}, true); }
void __tsan_atomic_thread_fence(int order) { runtime().fence(order_of(order), CALLER); }
void __tsan_atomic_signal_fence(int /*order*/) {}

// A destructor may store the same vtable pointer again, which is not a race.
void __tsan_vptr_update(void** pointer, void* table) {
  if (*pointer != table) runtime().touch({pointer, sizeof(void*), CALLER}, true);
}

void contend_assembly(void* address, AssemblyStep step, int size, const void* code) {
  runtime().take_step({address, static_cast<std::size_t>(size), code}, step);
}

void contend_begin_operation() noexcept { runtime().begin_operation(); }
void contend_end_operation() noexcept { runtime().end_operation(CALLER); }

// ---- Native subjects call these too.

void contend_define_subject(const abi::Definition* definition) { Image::current()->define(definition); }
void contend_pause() noexcept { runtime().pause(CALLER); }

void contend_fail(const char* message) { runtime().fail(message, CALLER); }

void contend_work(std::int64_t nanoseconds) {
  if (nanoseconds <= 0) return;
  if (Runtime::current != nullptr) return Runtime::current->work(Duration(nanoseconds), CALLER);
  native::compute_for(Duration(nanoseconds));
}

}  // extern "C"
}  // namespace contend::instrument
