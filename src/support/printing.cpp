#include "support/printing.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <iostream>
#include <utility>

namespace contend {
namespace {

std::FILE* real_output = nullptr;  // while standard output is diverted

}  // namespace

void print_text(const std::string& text) {
  std::FILE* output = real_output != nullptr ? real_output : stdout;
  std::fwrite(text.data(), 1, text.size(), output);
  std::fflush(output);
}

void print_warnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) std::fprintf(stderr, "warning: %s\n", warning.c_str());
}

void divert_standard_output() {
  if (real_output != nullptr) return;
  std::fflush(stdout);
  real_output = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "w");
  if (real_output != nullptr) dup2(STDERR_FILENO, STDOUT_FILENO);
}

void restore_standard_output() {
  if (real_output == nullptr) return;
  std::cout.flush();
  std::fflush(stdout);
  std::clearerr(stdout);
  dup2(fileno(real_output), STDOUT_FILENO);
  std::fclose(std::exchange(real_output, nullptr));
}

}  // namespace contend
