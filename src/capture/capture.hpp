// `contend pg --capture`: measures each script on a real server, and writes a workload file for the engine.
#pragma once

#include "postgres/comparison.hpp"
#include "view/text_table.hpp"

namespace contend::postgres {

// Writes the file, and returns the text that compares the engine's counts with the server's.
std::string capture_workload(const Request& request, Plan plan, const std::string& path, Format format);

}  // namespace contend::postgres
