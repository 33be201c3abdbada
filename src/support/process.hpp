// Runs other programs. A child cannot outlive contend, however contend ends.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "support/descriptor.hpp"
#include "support/duration.hpp"

namespace contend {

struct Account {
  std::string name;
  uid_t uid;
  gid_t gid;
};

// What to run, and how. Standard input is empty, and standard output and error are captured together.
struct Launch {
  std::vector<std::string> words;  // the program, which is looked up in PATH, and its arguments
  std::filesystem::path folder = ".";
  std::optional<std::vector<std::string>> environment;  // NAME=VALUE; by default, contend's own
  std::optional<Account> account;                       // only root can run a program as another user
  std::filesystem::path log;                            // capture the output in this file, not in memory
  bool capture = true;                                  // if false, it writes to contend's own streams
  int stop_signal = SIGKILL;                            // sent when its Process is destroyed or contend dies

  struct Inherited {
    int ours;
    int theirs;  // 4 or more
  };
  std::optional<Inherited> inherited;  // a descriptor that the program gets
  bool has_fixed_addresses = false;    // It runs without address randomization, if the host allows that.
};

// Some containers do not let a process turn off address randomization.
bool can_fix_addresses();

class Process {
 public:
  // A program that cannot be run ends with status 127, and its output says why.
  // The child is also stopped when the calling thread ends.
  explicit Process(const Launch& launch);
  ~Process();

  pid_t id() const { return id_; }
  bool running();
  void send(int signal);

  // The exit status, or 128 plus the signal that ended it. Empty if it is still running after `limit`.
  std::optional<int> wait(Duration limit, Duration pause = 2ms);

  // What it has written from `offset` on, or the last 1 MB of that.
  std::string output(std::uintmax_t offset = 0) const;
  std::uintmax_t output_size() const;

 private:
  Descriptor output_;
  int stop_signal_;
  pid_t id_ = -1;
  std::optional<int> status_;
};

struct ProcessResult {
  int status;
  std::string output;
};

inline constexpr Duration kNoLimit = 24h * 365;

// Like every function here that waits, these throw Interrupted.
ProcessResult run_to_end(const Launch& launch, Duration limit = kNoLimit);

// Throws a HostError that quotes the program's output, unless it succeeds.
void run_or_throw(const Launch& launch, const std::string& purpose, Duration limit = kNoLimit);

// The last lines of a program's output, indented for a message.
std::string quote_output(std::string_view output);

// Polls `done` until it returns true, or returns false after `limit`.
bool wait_until(const std::function<bool()>& done, Duration limit, Duration pause = 2ms);

}  // namespace contend
