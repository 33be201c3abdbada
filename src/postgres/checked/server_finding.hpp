// Explains a failure from the server's processes as they stand, and from the log of their last steps.
#pragma once

#include "checker/check.hpp"
#include "postgres/checked/checked_kernel.hpp"

namespace contend::postgres {

// Fills in the message, the tasks and the steps. `log` is the server's.
CheckFinding explain_server_failure(CheckedKernel& kernel, const ServerFailure& failure,
                                    const std::string& log, bool whole_trace);

}  // namespace contend::postgres
