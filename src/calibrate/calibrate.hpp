// Makes a machine profile by measuring this host, or from core-to-core latencies measured on another.
#pragma once

#include "calibrate/draft.hpp"
#include "view/text_table.hpp"

namespace contend::calibrate {

Draft calibrate_host(const MachineProfile& base);

// `path` holds the CSV output of core-to-core-latency. Throws InputError.
Draft calibrate_from_csv(const std::string& path, std::optional<int> sockets, const MachineProfile& base);

// Returns a table of the measured parameters, with a footnote that counts those taken from the base.
TextTable summary_of(const Draft& draft);

}  // namespace contend::calibrate
