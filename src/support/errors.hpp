// Errors are exceptions, caught once in cli. The type gives the exit status; the text names cause and remedy.
#pragma once

#include <stdexcept>
#include <string>

namespace contend {

enum class ExitStatus { done = 0, finding = 1, bad_input = 2, host_failure = 3, interrupted = 130 };

class Error : public std::runtime_error {
 public:
  Error(ExitStatus status, const std::string& message) : std::runtime_error(message), status_(status) {}
  ExitStatus status() const { return status_; }

 private:
  ExitStatus status_;
};

// A violation, a failed audit or a regression.
struct Finding : Error {
  explicit Finding(const std::string& message) : Error(ExitStatus::finding, message) {}
};

// A bad command line or input file.
struct InputError : Error {
  explicit InputError(const std::string& message) : Error(ExitStatus::bad_input, message) {}
};

// The request is sound, but this host cannot carry it out.
struct HostError : Error {
  explicit HostError(const std::string& message) : Error(ExitStatus::host_failure, message) {}
};

struct Interrupted : Error {
  explicit Interrupted(const std::string& message = "interrupted")
      : Error(ExitStatus::interrupted, message) {}
};

}  // namespace contend
