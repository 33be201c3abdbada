// What instrumented code calls. Nearly all of its accesses are private, and for those a hook returns at once.
// This file is linked into C programs, so it uses nothing of the C++ library.
#include "postgres/guest/hooks.hpp"

#pragma weak contend_guest_counter
#pragma weak contend_guest_plain
#pragma weak contend_guest_step
#pragma weak contend_guest_tick

#define CALLER __builtin_return_address(0)

using contend::guest::is_shared;
using contend::instrument::AssemblyStep;

#pragma GCC visibility push(hidden)

extern "C" {
std::uint64_t contend_instructions;
}

namespace {

[[gnu::constructor]] void announce_counter() {
  if (contend_guest_counter != nullptr) contend_guest_counter(&contend_instructions);
}

[[gnu::always_inline]] inline void plain(const void* address, std::size_t size, bool writes,
                                         const void* code) {
  if (is_shared(address)) [[unlikely]]
    contend_guest_plain(address, size, writes, code);
}

// A long computation polls a volatile flag for interrupts.
[[gnu::always_inline]] inline void word(const void* address, AssemblyStep step, int size, const void* code) {
  static std::uint8_t polls;
  if (is_shared(address)) return contend_guest_step(address, step, size, code);
  if (++polls == 0 && contend_guest_tick != nullptr) contend_guest_tick();
}

bool is_full(int order) { return (order & 7) == __ATOMIC_SEQ_CST; }

void without_address(AssemblyStep step, const void* code) {
  if (contend_guest_step != nullptr) contend_guest_step(nullptr, step, 0, code);
}

// The C library is not instrumented, so its functions are charged by estimates of their instructions.
constexpr int kStringCall = 12;
constexpr int kBytesPerInstruction = 16;
constexpr int kAllocatorCall = 80;

[[gnu::always_inline]] inline void pass_over(const void* first, bool writes_first, const void* second,
                                             std::size_t size, const void* code) {
  contend_instructions += kStringCall + size / kBytesPerInstruction;
  if (size == 0) return;
  plain(second, size, false, code);
  plain(first, size, writes_first, code);
}

template <class T>
bool compare_exchange(T* address, T* expected, T desired, const void* code) {
  word(address, AssemblyStep::modify, sizeof(T), code);
  if (__atomic_compare_exchange_n(address, expected, desired, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
    return true;
  without_address(AssemblyStep::failed_cas, code);
  return false;
}

}  // namespace

#define ACCESS_HOOKS(size)                                                                            \
  void __tsan_read##size(void* address) { plain(address, size, false, CALLER); }                      \
  void __tsan_write##size(void* address) { plain(address, size, true, CALLER); }                      \
  void __tsan_volatile_read##size(void* address) { word(address, AssemblyStep::load, size, CALLER); } \
  void __tsan_volatile_write##size(void* address) { word(address, AssemblyStep::store, size, CALLER); }

#define MODIFY_HOOK(bits, name, builtin)                                                         \
  std::uint##bits##_t __tsan_atomic##bits##_##name(std::uint##bits##_t* address,                 \
                                                   std::uint##bits##_t operand, int /*order*/) { \
    word(address, AssemblyStep::modify, sizeof operand, CALLER);                                 \
    return builtin(address, operand, __ATOMIC_SEQ_CST);                                          \
  }

#define COMPARE_HOOK(bits, strength)                                                                        \
  bool __tsan_atomic##bits##_compare_exchange_##strength(                                                   \
      std::uint##bits##_t* address, std::uint##bits##_t* expected, std::uint##bits##_t desired, int, int) { \
    return compare_exchange(address, expected, desired, CALLER);                                            \
  }

#define ATOMIC_HOOKS(bits)                                                                               \
  std::uint##bits##_t __tsan_atomic##bits##_load(std::uint##bits##_t* address, int /*order*/) {          \
    word(address, AssemblyStep::load, sizeof *address, CALLER);                                          \
    return __atomic_load_n(address, __ATOMIC_SEQ_CST);                                                   \
  }                                                                                                      \
  void __tsan_atomic##bits##_store(std::uint##bits##_t* address, std::uint##bits##_t value, int order) { \
    word(address, is_full(order) ? AssemblyStep::modify : AssemblyStep::store, sizeof value, CALLER);    \
    __atomic_store_n(address, value, __ATOMIC_SEQ_CST);                                                  \
  }                                                                                                      \
  MODIFY_HOOK(bits, exchange, __atomic_exchange_n)                                                       \
  MODIFY_HOOK(bits, fetch_add, __atomic_fetch_add)                                                       \
  MODIFY_HOOK(bits, fetch_sub, __atomic_fetch_sub)                                                       \
  MODIFY_HOOK(bits, fetch_and, __atomic_fetch_and)                                                       \
  MODIFY_HOOK(bits, fetch_or, __atomic_fetch_or)                                                         \
  MODIFY_HOOK(bits, fetch_xor, __atomic_fetch_xor)                                                       \
  MODIFY_HOOK(bits, fetch_nand, __atomic_fetch_nand)                                                     \
  COMPARE_HOOK(bits, strong)                                                                             \
  COMPARE_HOOK(bits, weak)

extern "C" {

ACCESS_HOOKS(1)
ACCESS_HOOKS(2)
ACCESS_HOOKS(4)
ACCESS_HOOKS(8)
ACCESS_HOOKS(16)

ATOMIC_HOOKS(8)
ATOMIC_HOOKS(16)
ATOMIC_HOOKS(32)
ATOMIC_HOOKS(64)

void __tsan_init() {}
void __tsan_read_range(void* address, std::size_t size) { plain(address, size, false, CALLER); }
void __tsan_write_range(void* address, std::size_t size) { plain(address, size, true, CALLER); }
void __tsan_atomic_signal_fence(int /*order*/) {}

void __tsan_atomic_thread_fence(int order) {
  if (is_full(order)) without_address(AssemblyStep::fence, CALLER);
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

void contend_assembly(void* address, AssemblyStep step, int size, const void* code) {
  step <= AssemblyStep::modify ? word(address, step, size, code) : without_address(step, code);
}
}

#pragma GCC visibility pop

// The linker sends the build's calls of `name` here. simulated/toolchain.cpp finds the names in the object
// file.
#define WRAP(Result, name, ...)      \
  Result __real_##name(__VA_ARGS__); \
  [[gnu::visibility("hidden")]] Result __wrap_##name(__VA_ARGS__)

extern "C" {

WRAP(void*, memcpy, void* to, const void* from, std::size_t size) {
  pass_over(to, true, from, size, CALLER);
  return __real_memcpy(to, from, size);
}

WRAP(void*, memmove, void* to, const void* from, std::size_t size) {
  pass_over(to, true, from, size, CALLER);
  return __real_memmove(to, from, size);
}

WRAP(void*, memset, void* to, int byte, std::size_t size) {
  pass_over(to, true, nullptr, size, CALLER);
  return __real_memset(to, byte, size);
}

WRAP(int, memcmp, const void* one, const void* other, std::size_t size) {
  pass_over(one, false, other, size, CALLER);
  return __real_memcmp(one, other, size);
}

WRAP(void*, memchr, const void* bytes, int byte, std::size_t size) {
  void* found = __real_memchr(bytes, byte, size);
  if (found != nullptr) size = static_cast<const char*>(found) - static_cast<const char*>(bytes) + 1;
  pass_over(bytes, false, nullptr, size, CALLER);
  return found;
}

WRAP(std::size_t, strlen, const char* text) {
  const std::size_t length = __real_strlen(text);
  pass_over(text, false, nullptr, length + 1, CALLER);
  return length;
}

WRAP(std::size_t, strnlen, const char* text, std::size_t limit) {
  const std::size_t length = __real_strnlen(text, limit);
  pass_over(text, false, nullptr, length, CALLER);
  return length;
}

// Most texts that are compared differ early or are short, so their first cache line stands for them.
WRAP(int, strcmp, const char* one, const char* other) {
  pass_over(one, false, other, 1, CALLER);
  return __real_strcmp(one, other);
}

WRAP(int, strncmp, const char* one, const char* other, std::size_t limit) {
  pass_over(one, false, other, 1, CALLER);
  return __real_strncmp(one, other, limit);
}

WRAP(char*, strcpy, char* to, const char* from) {
  pass_over(to, true, from, __real_strlen(from) + 1, CALLER);
  return __real_strcpy(to, from);
}

WRAP(char*, strncpy, char* to, const char* from, std::size_t size) {
  pass_over(to, true, from, size, CALLER);
  return __real_strncpy(to, from, size);
}

WRAP(void*, malloc, std::size_t size) {
  contend_instructions += kAllocatorCall;
  return __real_malloc(size);
}

WRAP(void*, realloc, void* block, std::size_t size) {
  contend_instructions += kAllocatorCall;
  return __real_realloc(block, size);
}

WRAP(void, free, void* block) {
  contend_instructions += kAllocatorCall;
  __real_free(block);
}
}
