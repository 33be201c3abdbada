#include "support/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <grp.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <thread>

#include "support/errors.hpp"
#include "support/interrupt.hpp"
#include "support/text.hpp"

namespace contend {
namespace {

constexpr std::uintmax_t kMaxOutput = 1 << 20;
constexpr std::size_t kQuotedLines = 12;
constexpr Duration kTimeToStop = 20s;

int open_output(const std::filesystem::path& log) {
  const int output = log.empty() ? memfd_create("output", MFD_CLOEXEC)
                                 : open(log.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  if (output >= 0 && fcntl(output, F_SETFL, O_APPEND) == 0) return output;
  throw HostError(fmt::format("cannot write {}: {}", log.empty() ? "a program's output" : log.c_str(),
                              std::strerror(errno)));
}

std::vector<char*> null_terminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

[[noreturn]] void fail_in_child(const char* step, const char* object) {
  for (const char* piece : {step, object, ": ", strerrordesc_np(errno), "\n"}) {
    if (write(STDERR_FILENO, piece, std::strlen(piece)) < 0) break;
  }
  _exit(127);
}

// Returns the path of a pipe whose only writer is contend, which never writes to it or closes it.
const std::string& lifeline_path() {
  static const std::string path = [] {
    std::array<int, 2> ends{};
    return pipe2(ends.data(), O_CLOEXEC) == 0 ? fmt::format("/proc/self/fd/{}", ends[0]) : "";
  }();
  return path;
}

// The death signal reaches only the child, not what the child starts. But the kernel can also signal a whole
// process group when a pipe loses its last writer. The child opens the pipe anew, so that the signal's target
// is its own, and leaves it open for its descendants. Returns the first descriptor that is not needed.
unsigned kill_group_with_contend(const char* lifeline) {
  constexpr int kLifeline = STDERR_FILENO + 1;
  if (dup2(open(lifeline, O_RDONLY | O_NONBLOCK), kLifeline) < 0) return kLifeline;
  fcntl(kLifeline, F_SETOWN, -getpid());
  fcntl(kLifeline, F_SETSIG, SIGKILL);
  fcntl(kLifeline, F_SETFL, O_ASYNC);
  return kLifeline + 1;
}

// Runs between fork and exec, so it must not allocate. posix_spawn cannot do this job: it can neither change
// the user nor have the kernel signal the child when contend dies.
[[noreturn]] void exec_child(const Launch& launch, int output, pid_t parent, const char* lifeline,
                             char** words, char** environment) {
  if (launch.capture) {
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
  }
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  // In its own session, the child does not get the terminal's Ctrl-C. Its signals are reset because a shell's
  // background job inherits an ignored SIGQUIT.
  setsid();
  const int passed = launch.inherited ? fcntl(launch.inherited->ours, F_DUPFD, launch.inherited->theirs) : -1;
  // A program with a gentler signal must be left to stop its own children.
  unsigned unneeded = launch.stop_signal == SIGKILL ? kill_group_with_contend(lifeline) : STDERR_FILENO + 1;
  if (launch.inherited) unneeded = dup2(passed, launch.inherited->theirs) + 1;
  close_range(unneeded, ~0U, 0);
  if (launch.has_fixed_addresses) personality(ADDR_NO_RANDOMIZE);
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  if (const std::optional<Account>& account = launch.account) {
    if (setgroups(0, nullptr) != 0 || setgid(account->gid) != 0 || setuid(account->uid) != 0) {
      fail_in_child("cannot become user ", account->name.c_str());
    }
  }
  // A change of user clears the death signal, so it is set afterwards; the parent may have died by then.
  prctl(PR_SET_PDEATHSIG, launch.stop_signal);
  if (getppid() != parent) _exit(127);
  if (chdir(launch.folder.c_str()) != 0) fail_in_child("cannot enter ", launch.folder.c_str());
  execvpe(words[0], words, environment);
  fail_in_child("cannot run ", words[0]);
}

}  // namespace

bool can_fix_addresses() {
  const int before = personality(ADDR_NO_RANDOMIZE);
  if (before >= 0) personality(before);
  return before >= 0;
}

Process::Process(const Launch& launch) : output_(open_output(launch.log)), stop_signal_(launch.stop_signal) {
  std::vector<std::string> words = launch.words;
  std::vector<std::string> variables = launch.environment.value_or(std::vector<std::string>());
  std::vector<char*> arguments = null_terminated(words);
  std::vector<char*> environment = null_terminated(variables);
  std::signal(SIGCHLD, SIG_DFL);  // If contend inherited it as ignored, children would leave no exit status.
  const pid_t parent = getpid();
  const char* lifeline = lifeline_path().c_str();
  id_ = fork();
  if (id_ == 0)
    exec_child(launch, output_.number(), parent, lifeline, arguments.data(),
               launch.environment ? environment.data() : environ);
  if (id_ < 0)
    throw HostError(fmt::format("cannot start {}: {}; see `contend doctor`", words[0], std::strerror(errno)));
}

Process::~Process() {
  send(stop_signal_);
  const auto deadline = std::chrono::steady_clock::now() + kTimeToStop;
  while (stop_signal_ != SIGKILL && running() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(2ms);
  }
  if (status_) return;
  // Until the child is reaped, its id cannot belong to another process or group.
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

std::optional<int> Process::wait(Duration limit, Duration pause) {
  wait_until([this] { return !running(); }, limit, pause);
  return status_;
}

std::uintmax_t Process::output_size() const {
  struct stat status {};
  return fstat(output_.number(), &status) == 0 ? status.st_size : 0;
}

std::string Process::output(std::uintmax_t offset) const {
  const std::uintmax_t size = output_size();
  std::string text(std::min(size - std::min(size, offset), kMaxOutput), '\0');
  const ssize_t length =
      pread(output_.number(), text.data(), text.size(), static_cast<off_t>(size - text.size()));
  text.resize(std::max<ssize_t>(length, 0));
  return text;
}

ProcessResult run_to_end(const Launch& launch, Duration limit) {
  Process process(launch);
  const std::optional<int> status = process.wait(limit);
  if (!status)
    return {128 + SIGKILL,
            fmt::format("the program was stopped because it had not ended after {}s", to_seconds(limit))};
  return {*status, std::string(trim(process.output()))};
}

void run_or_throw(const Launch& launch, const std::string& purpose, Duration limit) {
  const ProcessResult result = run_to_end(launch, limit);
  if (result.status == 0) return;
  throw HostError(
      fmt::format("{} failed with status {}:{}", purpose, result.status, quote_output(result.output)));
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

}  // namespace contend
