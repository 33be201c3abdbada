// Reads workload files, whose format docs/workloads.md describes.
#pragma once

#include <memory>

#include "engine/common/workload_description.hpp"

namespace contend {

// These throw an InputError that names the place of a mistake.
std::shared_ptr<const WorkloadDescription> read_workload_file(const std::string& path);
std::shared_ptr<const WorkloadDescription> parse_workload_file(const std::string& text,
                                                               const std::string& source);

}  // namespace contend
