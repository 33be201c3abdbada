// What contend knows by name: its experiments, variants, workloads, settings, machines, tables and bugs.
#pragma once

#include <optional>
#include <string>

#include "view/text_table.hpp"

namespace contend {

// The items of one topic. Without one it is an overview, or in JSON every topic. Throws InputError for an
// unknown topic.
std::string listing(const std::optional<std::string>& topic_name, Format format);

// A machine, a release or an example workload, as a file to copy and edit. Throws InputError.
std::string listed_file(const std::string& topic, const std::string& name);

}  // namespace contend
