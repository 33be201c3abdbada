// A machine profile from this host, or from the latencies that someone measured on another.
#pragma once

#include "commands/calibrate/draft.hpp"
#include "view/text_table.hpp"

namespace contend::calibrate {

Draft calibrate_host(const MachineProfile& base);

// `path` holds the CSV output of core-to-core-latency. Throws InputError.
Draft calibrate_from_csv(const std::string& path, std::optional<int> sockets, const MachineProfile& base);

// What was measured, and what was not.
TextTable summary_of(const Draft& draft);

}  // namespace contend::calibrate
