#include "commands/pg/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <grp.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <thread>

#include "support/errors.hpp"
#include "support/interrupt.hpp"
#include "support/text.hpp"

namespace contend::postgres {
namespace {

constexpr std::uintmax_t kMostOutput = 64 << 10;
constexpr std::size_t kQuotedLines = 12;
constexpr Duration kTimeToStop = 20s;

std::vector<std::string> clean_environment(const Path& libraries) {
  const char* path = std::getenv("PATH");
  std::vector<std::string> variables{"LC_ALL=C", "TZ=GMT",
                                     fmt::format("PATH={}", path != nullptr ? path : "/usr/bin:/bin")};
  std::vector<std::string> folders;
  if (!libraries.empty()) folders.push_back(libraries);
  if (const char* own = std::getenv("LD_LIBRARY_PATH")) folders.emplace_back(own);
  if (!folders.empty()) variables.push_back(fmt::format("LD_LIBRARY_PATH={}", fmt::join(folders, ":")));
  return variables;
}

std::vector<char*> null_terminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

[[noreturn]] void give_up(const char* step, const char* object) {
  for (const char* piece : {step, object, ": ", strerrordesc_np(errno), "\n"}) {
    if (write(STDERR_FILENO, piece, std::strlen(piece)) < 0) break;
  }
  _exit(127);
}

// Runs between fork and exec, so it may not allocate.
[[noreturn]] void become(const Launch& launch, int output, pid_t parent, char** words, char** environment) {
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  close_range(3, ~0U, 0);
  // A session of its own keeps Ctrl-C away. A shell's background job inherits an ignored SIGQUIT.
  setsid();
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  if (const std::optional<Account>& account = launch.account) {
    if (setgroups(0, nullptr) != 0 || setgid(account->gid) != 0 || setuid(account->uid) != 0) {
      give_up("cannot become user ", account->name.c_str());
    }
  }
  // A change of user clears the death signal, so it is set afterwards; the parent may have died by then.
  prctl(PR_SET_PDEATHSIG, launch.stop_signal);
  if (getppid() != parent) _exit(127);
  if (chdir(launch.folder.c_str()) != 0) give_up("cannot enter ", launch.folder.c_str());
  execvpe(words[0], words, environment);
  give_up("cannot run ", words[0]);
}

}  // namespace

std::optional<Account> server_account(const std::optional<std::string>& name) {
  if (geteuid() != 0) {
    if (name) throw InputError("--user is for root; anyone else runs the servers as themselves");
    return {};
  }
  const std::string wanted = name.value_or("nobody");
  const passwd* entry = getpwnam(wanted.c_str());
  if (entry == nullptr || entry->pw_uid == 0) {
    throw InputError(fmt::format("PostgreSQL cannot run as '{}'; name an unprivileged user with --user",
                                 abbreviate(wanted)));
  }
  return Account{wanted, entry->pw_uid, entry->pw_gid};
}

Process::Process(const Launch& launch) : output_(launch.output), stop_signal_(launch.stop_signal) {
  std::vector<std::string> words = launch.words;
  std::vector<std::string> variables = clean_environment(launch.libraries);
  std::vector<char*> word_pointers = null_terminated(words);
  std::vector<char*> variable_pointers = null_terminated(variables);
  const int output = open(output_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
  if (output < 0) throw HostError(fmt::format("cannot write {}: {}", output_.string(), std::strerror(errno)));
  const pid_t parent = getpid();
  id_ = fork();
  if (id_ == 0) become(launch, output, parent, word_pointers.data(), variable_pointers.data());
  const int error = errno;
  close(output);
  if (id_ < 0) {
    throw HostError(fmt::format("cannot start {}: {}; see `contend doctor`", words[0], std::strerror(error)));
  }
}

Process::~Process() {
  send(stop_signal_);
  const auto deadline = std::chrono::steady_clock::now() + kTimeToStop;
  while (stop_signal_ != SIGKILL && running() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(2ms);
  }
  if (status_) return;
  // Until it is reaped, the id can name no other process or group.
  kill(-id_, SIGKILL);
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

bool Process::running() {
  if (status_) return false;
  int status = 0;
  const pid_t ended = waitpid(id_, &status, WNOHANG);
  if (ended != 0) status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  return ended == 0;
}

void Process::send(int signal) {
  if (running()) kill(id_, signal);
}

std::optional<int> Process::wait(Duration limit) {
  wait_until([this] { return !running(); }, limit);
  return status_;
}

std::uintmax_t Process::output_size() const {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(output_, error);
  return error ? 0 : size;
}

std::string Process::output(std::uintmax_t offset) const {
  const std::uintmax_t size = output_size();
  std::ifstream file(output_);
  file.seekg(static_cast<std::streamoff>(std::max(offset, size - std::min(size, kMostOutput))));
  return {std::istreambuf_iterator<char>(file), {}};
}

Outcome run_to_end(const Launch& launch, Duration limit) {
  Process process(launch);
  const std::optional<int> status = process.wait(limit);
  if (!status) return {128 + SIGKILL, fmt::format("no answer after {}s", to_seconds(limit))};
  return {*status, std::string(trim(process.output()))};
}

void run_or_throw(const Launch& launch, const std::string& purpose) {
  const Outcome outcome = run_to_end(launch);
  if (outcome.status == 0) return;
  throw HostError(
      fmt::format("{} failed with status {}:{}", purpose, outcome.status, quote_output(outcome.output)));
}

std::string quote_output(std::string_view output) {
  std::vector<std::string> lines = split(output, '\n');
  std::erase(lines, "");
  std::string quoted;
  for (std::size_t i = lines.size() - std::min(lines.size(), kQuotedLines); i < lines.size(); ++i) {
    quoted += "\n  " + lines[i];
  }
  return quoted;
}

bool wait_until(const std::function<bool()>& done, Duration limit, Duration pause) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  for (;;) {
    throw_if_interrupted();
    if (done()) return true;
    const Duration left = deadline - std::chrono::steady_clock::now();
    if (left <= 0s) return false;
    std::this_thread::sleep_for(std::min(pause, left));
  }
}

}  // namespace contend::postgres
