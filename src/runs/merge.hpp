// Joins the shards of one sweep.
#pragma once

#include <string>
#include <vector>

#include "result/result.hpp"

namespace contend {

struct Merged {
  Result result;
  std::string gaps;  // which shards and runs are missing; empty if none are
  std::vector<std::string> warnings;
};

// Throws InputError if the shards are of different plans or sources of contend.
Merged merge_shards(const std::vector<NamedResult>& shards);

}  // namespace contend
