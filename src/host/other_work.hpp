// How much of this process's CPUs other processes take while something is measured.
#pragma once

#include <optional>
#include <string>

#include "host/host_files.hpp"

namespace contend {

class OtherWork {
 public:
  // Starts to count. The processes that contend has started, such as servers, are not others.
  explicit OtherWork(HostFiles files = HostFiles());

  // A sentence on the share that others have taken since then, if it is enough to spoil a measurement.
  std::optional<std::string> remark() const;

 private:
  // In the kernel's ticks.
  struct Times {
    double all = 0;
    double others = 0;
  };

  Times read() const;

  HostFiles files_;
  Times start_;
};

}  // namespace contend
