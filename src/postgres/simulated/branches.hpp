// Makes a workload's scripts report which of their branches run.
#pragma once

#include <string>
#include <vector>

#include "postgres/workload.hpp"

namespace contend::postgres {

struct Branch {
  std::string name;  // such as "the branch in line 2 of mine.sql"
  bool can_be_missed = true;
};

struct MarkedWorkload {
  Workload workload;             // with a command after each \if, \elif and \else
  std::vector<Branch> branches;  // first the scripts themselves, in their order
};

// Throws InputError for a script that runs a shell command, which would run outside virtual time.
MarkedWorkload mark_branches(const Workload& workload);

}  // namespace contend::postgres
