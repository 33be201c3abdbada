// One schedule of `check pg`, which is the whole life of a server:
//
//  1. It starts on a fresh copy of the data.
//  2. pgbench connects, and its clients run in rounds until a fixed amount of work is done.
//  3. psql audits the tables and their indexes.
//  4. The server is killed and recovers. The audit must then hold again, and find the same rows.
//
// A seed decides all of it.
#pragma once

#include <chrono>

#include "checker/check.hpp"
#include "postgres/checked/patched_lines.hpp"
#include "postgres/checked/plot.hpp"
#include "postgres/simulated/guest_programs.hpp"

namespace contend::postgres {

struct CheckedColumn {
  VirtualColumn server;
  Choices settings;  // as the user has given them
  PatchedLines patch{};
};

struct LifeRequest {
  std::uint32_t seed;
  int job;
  bool whole_trace;

  // When this has passed, the life is given up.
  std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max();
};

struct LifeResult {
  checking::Verdict verdict = checking::Verdict::ok;
  std::optional<CheckFinding> finding{};  // without its variant and its replay
  bool is_whole = false;                  // It was not given up.
  std::string cut_short_by{};             // a tolerated error, on which a client has stopped
  std::string background_error{};         // the first error of a background process that is no finding
  std::string error_of_script{};          // the finding's error, if wrong SQL could explain it
  std::uint64_t transactions = 0;
  std::uint64_t preemptions = 0;
  std::vector<bool> ran{};  // for each of PatchedLines::code
};

// Throws InputError if the user's SQL is at fault, or the server does something that cannot be checked.
LifeResult live_once(const VirtualTestbed& shared, const CheckedColumn& column, const LifeRequest& request);

}  // namespace contend::postgres
