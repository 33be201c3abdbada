// An instrumented subject's replacements for the C library's heap, for mmap, and for the functions on memory.
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "instrument/debug_info.hpp"
#include "instrument/hooks.hpp"

namespace contend::instrument {
namespace {

// The C library is not instrumented, so this is an estimate.
constexpr int kInstructionsOfHeapCall = 40;
constexpr std::size_t kPageSize = 4096;

void* copy(void* to, const void* from, std::size_t size, CodeAddress code) {
  if (size == 0) return to;
  runtime().touch({const_cast<void*>(from), size, code}, false);
  runtime().touch({to, size, code}, true);
  return std::memmove(to, from, size);
}

void* fill(void* to, int byte, std::size_t size, CodeAddress code) {
  if (size > 0) runtime().touch({to, size, code}, true);
  return std::memset(to, byte, size);
}

int compare(char* a, char* b, std::size_t max, CodeAddress code) {
  if (max == 0) return 0;
  std::size_t same = 0;
  while (same + 1 < max && a[same] != '\0' && a[same] == b[same]) ++same;
  for (char* side : {a, b}) runtime().touch({side, same + 1, code}, false);
  return std::strncmp(a, b, max);
}

[[gnu::format(printf, 3, 0)]] int print(char* to, std::size_t size, const char* format,
                                        std::va_list arguments, CodeAddress code) {
  std::va_list again;
  va_copy(again, arguments);
  const int length = std::vsnprintf(nullptr, 0, format, again);
  va_end(again);
  if (length < 0 || size == 0) return length;
  const std::size_t written = std::min(size, static_cast<std::size_t>(length) + 1);
  runtime().touch({to, written, code}, true);
  return std::vsnprintf(to, written, format, arguments);
}

char* duplicate(const char* text, std::size_t length, CodeAddress code) {
  auto* block = static_cast<char*>(copy(allocate(length + 1, 16, code), text, length, code));
  block[length] = '\0';
  return block;
}

void fail_for_lack_of_heap(CodeAddress code) {
  runtime().fail(lasting_text("the subject has allocated more than " + Heap::describe_limit()), code);
}

// A mapping is a block of the heap, so that it is restored with the rest. That of a file is a copy.
void* map(void* address, std::size_t size, int flags, int file, off_t offset, CodeAddress code) {
  Heap& heap = Image::current()->heap();
  const bool has_file = (flags & MAP_ANONYMOUS) == 0;
  if ((flags & MAP_FIXED) != 0) {
    if (has_file || !heap.covers(address))
      runtime().fail("contend cannot follow MAP_FIXED, except for anonymous memory in an earlier mapping",
                     code);
    return std::memset(address, 0, size);
  }
  void* block = heap.allocate_zeroed(round_up(size, kPageSize), kPageSize, code);
  if (block == nullptr) fail_for_lack_of_heap(code);
  runtime().allocated({block, size, code});
  return has_file && pread(file, block, size, offset) < 0 ? MAP_FAILED : block;
}

}  // namespace

void* allocate(std::size_t size, std::size_t alignment, CodeAddress code) {
  void* block =
      Image::current()->heap().allocate(runtime().task(), size, alignment, runtime().users_call(code));
  if (block == nullptr) fail_for_lack_of_heap(code);
  Image::current()->add_instructions(kInstructionsOfHeapCall);
  runtime().allocated({block, size, code});
  return block;
}

// A block that is not on our heap was allocated inside the C library.
void release(void* address, CodeAddress code) {
  Heap& heap = Image::current()->heap();
  const Heap::Block* block = heap.block_at(address);
  if (block == nullptr) return;
  if (block->address != address)
    runtime().fail("the subject freed an address that is not the start of a block", code);
  if (!block->is_live) runtime().fail("the subject freed a block twice", code);
  Image::current()->add_instructions(kInstructionsOfHeapCall);
  runtime().freed({address, block->size, code});
  heap.free(runtime().task(), *heap.block_at(address));  // Other tasks may have allocated meanwhile.
}

// ---- The heap. The operators are redirected too, so that a block is known by the line that asked for it.

REDIRECT(void*, malloc, std::size_t size) { return allocate(size, 16, CALLER); }
REDIRECT(void*, _Znwm, std::size_t size) { return allocate(size, 16, CALLER); }
REDIRECT(void*, _Znam, std::size_t size) { return allocate(size, 16, CALLER); }
REDIRECT(void*, _ZnwmSt11align_val_t, std::size_t size, std::size_t alignment) {
  return allocate(size, alignment, CALLER);
}
REDIRECT(void*, aligned_alloc, std::size_t alignment, std::size_t size) {
  return allocate(size, alignment, CALLER);
}
REDIRECT(void*, memalign, std::size_t alignment, std::size_t size) {
  return allocate(size, alignment, CALLER);
}
REDIRECT(void*, calloc, std::size_t count, std::size_t size) {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes)) return nullptr;
  return std::memset(allocate(bytes, 16, CALLER), 0, bytes);
}
REDIRECT(void, free, void* block) { release(block, CALLER); }
REDIRECT(void, _ZdlPv, void* block) { release(block, CALLER); }
REDIRECT(void, _ZdlPvm, void* block) { release(block, CALLER); }

REDIRECT(int, posix_memalign, void** block, std::size_t alignment, std::size_t size) {
  *block = allocate(size, alignment, CALLER);
  return 0;
}

REDIRECT(void*, realloc, void* old, std::size_t size) {
  const Heap::Block* before = Image::current()->heap().block_at(old);
  if (old != nullptr && before == nullptr) return std::realloc(old, size);  // It came from the C library.
  const std::size_t kept = before != nullptr ? std::min(size, before->size) : 0;
  void* block = copy(allocate(size, 16, CALLER), old, kept, CALLER);
  release(old, CALLER);
  return block;
}

REDIRECT(void*, reallocarray, void* old, std::size_t count, std::size_t size) {
  std::size_t bytes = 0;
  return __builtin_mul_overflow(count, size, &bytes) ? nullptr : __wrap_realloc(old, bytes);
}

REDIRECT(void*, valloc, std::size_t size) { return allocate(size, kPageSize, CALLER); }

REDIRECT(std::size_t, malloc_usable_size, void* address) {
  const Heap::Block* block = Image::current()->heap().block_at(address);
  return block != nullptr ? block->size : malloc_usable_size(address);
}

REDIRECT(char*, strdup, const char* text) { return duplicate(text, std::strlen(text), CALLER); }
REDIRECT(char*, strndup, const char* text, std::size_t max) {
  return duplicate(text, strnlen(text, max), CALLER);
}

// ---- Mappings

REDIRECT(void*, mmap, void* address, std::size_t size, int /*protection*/, int flags, int file,
         off_t offset) {
  return map(address, size, flags, file, offset, CALLER);
}
REDIRECT(void*, mmap64, void* address, std::size_t size, int /*protection*/, int flags, int file,
         off_t offset) {
  return map(address, size, flags, file, offset, CALLER);
}

// A mapping that is only trimmed stays whole.
REDIRECT(int, munmap, void* address, std::size_t size) {
  const Heap::Block* block = Image::current()->heap().block_at(address);
  if (block != nullptr && block->address == address && round_up(size, kPageSize) >= block->size)
    release(address, CALLER);
  return 0;
}

REDIRECT(void*, mremap, void* old, std::size_t old_size, std::size_t size, int flags) {
  if (size <= round_up(old_size, kPageSize)) return old;
  if ((flags & MREMAP_MAYMOVE) == 0) {
    own_errno() = ENOMEM;
    return MAP_FAILED;
  }
  void* moved = copy(map(nullptr, size, MAP_ANONYMOUS, -1, 0, CALLER), old, old_size, CALLER);
  __wrap_munmap(old, old_size);
  return moved;
}

REDIRECT(int, madvise, void* address, std::size_t size, int advice) {
  if (advice == MADV_DONTNEED) fill(address, 0, size, CALLER);
  return 0;
}

REDIRECT(int, mprotect, void) { return 0; }
REDIRECT(int, mlock, void) { return 0; }
REDIRECT(int, munlock, void) { return 0; }

// ---- The compiler leaves these to the sanitizer's library.

REDIRECT(void*, memcpy, void* to, const void* from, std::size_t size) { return copy(to, from, size, CALLER); }
REDIRECT(void*, memmove, void* to, const void* from, std::size_t size) {
  return copy(to, from, size, CALLER);
}

REDIRECT(void*, memset, void* to, int byte, std::size_t size) { return fill(to, byte, size, CALLER); }

REDIRECT(int, memcmp, void* a, void* b, std::size_t size) {
  if (size == 0) return 0;
  for (void* side : {a, b}) runtime().touch({side, size, CALLER}, false);
  return std::memcmp(a, b, size);
}

REDIRECT(std::size_t, strlen, char* text) {
  runtime().touch({text, std::strlen(text) + 1, CALLER}, false);
  return std::strlen(text);
}

REDIRECT(int, strcmp, char* a, char* b) { return compare(a, b, SIZE_MAX, CALLER); }
REDIRECT(int, strncmp, char* a, char* b, std::size_t max) { return compare(a, b, max, CALLER); }

REDIRECT(void*, strcpy, char* to, const char* from) { return copy(to, from, std::strlen(from) + 1, CALLER); }

REDIRECT(char*, strcat, char* to, const char* from) {
  copy(to + std::strlen(to), from, std::strlen(from) + 1, CALLER);
  return to;
}

REDIRECT(char*, strncpy, char* to, const char* from, std::size_t size) {
  const std::size_t length = strnlen(from, size);
  copy(to, from, length, CALLER);
  fill(to + length, 0, size - length, CALLER);
  return to;
}

REDIRECT(void, bzero, void* to, std::size_t size) { fill(to, 0, size, CALLER); }

// What these read is not seen.
REDIRECT(int, snprintf, char* to, std::size_t size, const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  const int length = print(to, size, format, arguments, CALLER);
  va_end(arguments);
  return length;
}

REDIRECT(int, sprintf, char* to, const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  const int length = print(to, INT_MAX, format, arguments, CALLER);
  va_end(arguments);
  return length;
}

}  // namespace contend::instrument
