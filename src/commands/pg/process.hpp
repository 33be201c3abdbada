// Child processes that cannot outlive contend, however it ends, and see nothing of the user's PG* variables.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "support/duration.hpp"

namespace contend::postgres {

using Path = std::filesystem::path;

// Whom a server runs as when contend runs as root, which PostgreSQL refuses to be.
struct Account {
  std::string name;
  uid_t uid;
  gid_t gid;
};

// Empty for a user other than root, who runs servers as itself.
std::optional<Account> server_account(const std::optional<std::string>& name);

struct Launch {
  std::vector<std::string> words;  // the first is a path, or the name of a standard tool
  Path output;                     // replaced by standard output and error together
  Path folder = "/";
  std::optional<Account> account;
  Path libraries;             // searched before LD_LIBRARY_PATH
  int stop_signal = SIGKILL;  // what ends it when its Process is destroyed, or contend dies
};

class Process {
 public:
  // The child is also ended when the calling thread ends.
  explicit Process(const Launch& launch);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  pid_t id() const { return id_; }
  bool running();
  void send(int signal);

  // The exit status, or 128 plus the signal; empty if it still runs after `limit`.
  std::optional<int> wait(Duration limit);

  // The last 64 kB of what it has written from `offset` on.
  std::string output(std::uintmax_t offset = 0) const;
  std::uintmax_t output_size() const;

 private:
  Path output_;
  int stop_signal_;
  pid_t id_ = -1;
  std::optional<int> status_;
};

struct Outcome {
  int status;
  std::string output;
};

constexpr Duration kNoLimit = 24h * 365;

Outcome run_to_end(const Launch& launch, Duration limit = kNoLimit);

// Throws a HostError with the program's own words unless it succeeds.
void run_or_throw(const Launch& launch, const std::string& purpose);

// The end of a program's output, indented, for a message.
std::string quote_output(std::string_view output);

// Asks until the answer is yes or the time is up. Throws Interrupted.
bool wait_until(const std::function<bool()>& done, Duration limit, Duration pause = 2ms);

}  // namespace contend::postgres
