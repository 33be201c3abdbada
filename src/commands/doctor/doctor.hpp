// Judges the facts about a host: what would spoil a measurement, and what to do about it.
#pragma once

#include <string>
#include <vector>

#include "support/json.hpp"

namespace contend {

struct HostCheck {
  std::string name;
  std::string found;
  std::string warning;  // empty if all is well
  std::string remedy;   // for every warning
};

// `facts` are those of host_facts().
std::vector<HostCheck> examine_host(const Json& facts);

}  // namespace contend
