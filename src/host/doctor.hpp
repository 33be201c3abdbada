// Checks the facts about a host for what would spoil a measurement, and suggests remedies.
#pragma once

#include <string>
#include <vector>

#include "support/json.hpp"

namespace contend {

struct HostCheck {
  std::string name;
  std::string found;
  std::string warning;  // empty if all is well
  std::string remedy;   // set whenever there is a warning
};

// `facts` are those of host_facts().
std::vector<HostCheck> examine_host(const Json& facts);

}  // namespace contend
