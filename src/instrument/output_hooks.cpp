// A file is checked in many thousands of runs, so what it prints is discarded.
#include <unistd.h>

#include <cstdio>

#include "instrument/hooks.hpp"

#define SILENCE(name) const Redirection silencing_of_##name(#name, silenced_names())

namespace contend::instrument {

SILENCE(stdout);
SILENCE(stderr);
SILENCE(printf);
SILENCE(vprintf);
SILENCE(puts);
SILENCE(putchar);
SILENCE(perror);
SILENCE(write);

extern "C" {

FILE* __wrap_stdout =
    fopencookie(nullptr, "w",
                {.read = nullptr,
                 .write = [](void*, const char*, std::size_t size) { return static_cast<ssize_t>(size); },
                 .seek = nullptr,
                 .close = nullptr});
FILE* __wrap_stderr = __wrap_stdout;

int __wrap_printf() { return 0; }
int __wrap_vprintf() { return 0; }
int __wrap_puts() { return 0; }
int __wrap_putchar(int letter) { return letter; }
void __wrap_perror() {}

ssize_t __wrap_write(int file, const void* bytes, std::size_t size) {
  return file == STDOUT_FILENO || file == STDERR_FILENO ? static_cast<ssize_t>(size)
                                                        : write(file, bytes, size);
}

}  // extern "C"
}  // namespace contend::instrument
