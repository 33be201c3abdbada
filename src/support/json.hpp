#pragma once

#include <nlohmann/json.hpp>

namespace contend {

// Keys keep their order, so that files read well and the same result gives the same bytes.
using Json = nlohmann::ordered_json;

}  // namespace contend
