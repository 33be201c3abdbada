#include "instrument/guard.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csetjmp>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <utility>

#include "instrument/runtime.hpp"
#include "machine/crashes.hpp"
#include "support/errors.hpp"
#include "support/printing.hpp"

namespace contend::instrument {
namespace {

const pid_t kOwnProcess = getpid();
std::atomic<bool> user_code_may_run{false};

// It is the one at the first call, and is empty if that folder has been deleted.
const std::filesystem::path& working_folder() {
  std::error_code unused;
  static const std::filesystem::path folder = std::filesystem::current_path(unused);
  return folder;
}

// The linker redirects the user's own calls of exit. This catches those inside a library, which cannot be
// undone.
void fail_at_exit() {
  if (!user_code_may_run || !is_contends_process()) return;
  handle_crashes({});
  report_crash("a library that the code uses called exit, so there is no result");
}

}  // namespace

void run_guarded(const char* when, const std::function<void()>& code) {
  static thread_local std::jmp_buf exit;
  static thread_local std::array<char, 256> message;
  const CrashHandler outer = handle_crashes({[](const char* why) {
    std::strncpy(message.data(), why, message.size() - 1);
    std::longjmp(exit, 1);
  }});
  Runtime* const runtime = std::exchange(Runtime::current, nullptr);
  message[0] = '\0';
  const bool failed = setjmp(exit) != 0;
  if (!failed) code();
  Runtime::current = runtime;
  handle_crashes(outer);
  if (failed) throw Finding(fmt::format("{}: {}", when, message.data()));
}

void admit_user_code() {
  [[maybe_unused]] static const int is_registered = std::atexit(fail_at_exit);
  working_folder();
  user_code_may_run = true;
  divert_standard_output();
}

void admit_no_more_user_code() {
  std::error_code unused;
  if (user_code_may_run.exchange(false)) std::filesystem::current_path(working_folder(), unused);
  restore_standard_output();
}

std::string anchored(const std::string& path) {
  return user_code_may_run ? (working_folder() / path).string() : path;
}

bool is_contends_process() { return getpid() == kOwnProcess; }

}  // namespace contend::instrument
