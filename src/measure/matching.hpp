// Choosing the local work of a transaction so that a simulation passes through one measured point.
#pragma once

#include "measure/engine_runner.hpp"

namespace contend {

struct Match {
  int clients;
  double tps;
};

// Reads CLIENTS=TPS. Throws InputError.
Match parse_match(const std::string& text);

// The value of the setting `work` with which this column of the plan gives that throughput. Throws InputError
// if none does.
Duration solve_work(Match match, const Column& column, Plan plan, RunOptions options);

// Solves for the first column of a draft plan, and gives every column that work.
void match_work(Match match, Plan& plan, RunOptions& options);

}  // namespace contend
