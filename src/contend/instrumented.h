/* contend includes this before each C or C++ file that it compiles for the simulator or the checker. It
 * includes nothing itself, so that the file can still choose its feature macros. */
#pragma once
#pragma GCC system_header

#ifdef __cplusplus
#define CONTEND_NOTHROW noexcept
extern "C" {
#else
#define CONTEND_NOTHROW
#endif

/* The compiler would expand these builtins without reporting their accesses. */
void* contend_memset(void* to, int byte, __SIZE_TYPE__ size) CONTEND_NOTHROW __asm__("memset");
void* contend_memcpy(void* to, const void* from, __SIZE_TYPE__ size) CONTEND_NOTHROW __asm__("memcpy");
void* contend_memmove(void* to, const void* from, __SIZE_TYPE__ size) CONTEND_NOTHROW __asm__("memmove");
#define __builtin_memset contend_memset
#define __builtin_memcpy contend_memcpy
#define __builtin_memmove contend_memmove

void contend_pause(void) CONTEND_NOTHROW;
#define __builtin_ia32_pause contend_pause

/* No other client runs during a real pause, so one in inline assembly is left out. */
#ifdef __x86_64__
__asm__(".macro pause\n.endm");
#endif

/* Each task has its own errno. <errno.h> declares __errno_location(void) as a constant function, but ours
 * must be called at each use, to learn what the C library has stored. */
int* contend_errno(void) CONTEND_NOTHROW;
#define __errno_location(parameter) CONTEND_ERRNO_##parameter
#define CONTEND_ERRNO_void __errno_location_of_host(void)
#define CONTEND_ERRNO_ contend_errno()

/* These attributes would hide accesses, or share a thread-local variable among all tasks. */
#define no_sanitize(...) __unused__
#define __no_sanitize__(...) __unused__
#define no_sanitize_thread __unused__
#define __no_sanitize_thread__ __unused__
#define tls_model(model) __unused__
#define __tls_model__(model) __unused__

/* Code that asks __has_feature for the sanitizer must be the same as the native code. */
#define thread_sanitizer contend_no_such_feature

#ifdef CONTEND_CHECKING
/* GCC promises that these are full barriers, but reports them as mere seq_cst operations. */
void contend_full_barrier(void) CONTEND_NOTHROW;
#define CONTEND_BETWEEN_BARRIERS(call)        \
  __extension__({                             \
    contend_full_barrier();                   \
    __typeof__(call) contend_result = (call); \
    contend_full_barrier();                   \
    contend_result;                           \
  })
#define __sync_fetch_and_add(...) CONTEND_BETWEEN_BARRIERS(__sync_fetch_and_add(__VA_ARGS__))
#define __sync_fetch_and_sub(...) CONTEND_BETWEEN_BARRIERS(__sync_fetch_and_sub(__VA_ARGS__))
#define __sync_fetch_and_or(...) CONTEND_BETWEEN_BARRIERS(__sync_fetch_and_or(__VA_ARGS__))
#define __sync_fetch_and_and(...) CONTEND_BETWEEN_BARRIERS(__sync_fetch_and_and(__VA_ARGS__))
#define __sync_fetch_and_xor(...) CONTEND_BETWEEN_BARRIERS(__sync_fetch_and_xor(__VA_ARGS__))
#define __sync_fetch_and_nand(...) CONTEND_BETWEEN_BARRIERS(__sync_fetch_and_nand(__VA_ARGS__))
#define __sync_add_and_fetch(...) CONTEND_BETWEEN_BARRIERS(__sync_add_and_fetch(__VA_ARGS__))
#define __sync_sub_and_fetch(...) CONTEND_BETWEEN_BARRIERS(__sync_sub_and_fetch(__VA_ARGS__))
#define __sync_or_and_fetch(...) CONTEND_BETWEEN_BARRIERS(__sync_or_and_fetch(__VA_ARGS__))
#define __sync_and_and_fetch(...) CONTEND_BETWEEN_BARRIERS(__sync_and_and_fetch(__VA_ARGS__))
#define __sync_xor_and_fetch(...) CONTEND_BETWEEN_BARRIERS(__sync_xor_and_fetch(__VA_ARGS__))
#define __sync_nand_and_fetch(...) CONTEND_BETWEEN_BARRIERS(__sync_nand_and_fetch(__VA_ARGS__))
#define __sync_bool_compare_and_swap(...) CONTEND_BETWEEN_BARRIERS(__sync_bool_compare_and_swap(__VA_ARGS__))
#define __sync_synchronize() (__sync_synchronize(), contend_full_barrier())
#define __sync_val_compare_and_swap(...) CONTEND_BETWEEN_BARRIERS(__sync_val_compare_and_swap(__VA_ARGS__))
#endif

#ifdef __cplusplus
}
#endif
