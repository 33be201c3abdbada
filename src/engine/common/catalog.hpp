// What variants and workloads say of themselves.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "engine/common/config.hpp"

namespace contend {

struct VariantInfo {
  std::string name;
  std::string summary;
  std::string unsafe{};       // why it is not fit for use, if it is not
  int default_parameter = 0;  // above 0 for a variant that is written NAME:N
};

struct WorkloadInfo {
  std::string name;
  std::string summary;
};

struct Catalog {
  std::array<std::vector<VariantInfo>, kAxisNames.size()> variants;
  std::vector<WorkloadInfo> workloads;

  const std::vector<VariantInfo>& of(Axis axis) const { return variants[static_cast<std::size_t>(axis)]; }
};

}  // namespace contend
