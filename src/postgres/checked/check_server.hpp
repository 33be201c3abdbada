// `contend check pg`: real PostgreSQL, with assertions, under the checker's search of schedules.
#pragma once

#include "checker/check.hpp"
#include "postgres/request.hpp"

namespace contend::postgres {

inline constexpr int kMaxCheckedClients = 16;

// Throws InputError and HostError.
CheckReport check_server(Request request, const CheckRequest& search);

}  // namespace contend::postgres
