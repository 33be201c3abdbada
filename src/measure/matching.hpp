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

// The factor on the time of all computing for which `tps_with` returns that throughput. Throws InputError,
// naming the column, if there is none.
double solve_slowdown(Match match, const std::string& column, const std::function<double(double)>& tps_with);

// Solves for the first column of a draft plan, and gives every column that work. Throws InputError if
// a column has a work of its own.
void match_work(Match match, Plan& plan, RunOptions& options);

}  // namespace contend
