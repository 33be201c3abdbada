// Tells a wait that will end from one that is a mistake, at moments when no process can run.
//
// PostgreSQL hides a lost wake-up well: the next holder of a lock wakes whoever is still queued, and timers
// wake the rest. So these look at the sleepers before any such timer has run out. All of them throw
// ServerFailure.
#pragma once

#include "postgres/checked/checked_kernel.hpp"

namespace contend::postgres {

// Whether it is a process of the server that has work in hand, and waits without a timeout.
bool waits_for_others(const CheckedKernel& kernel, const Guest& guest);

// Whether it only waits for something to do.
bool is_idle(const CheckedKernel& kernel, const Guest& guest);

// Finds a process that sleeps although its latch is set, and one that has spun for seconds.
void check_sleepers(CheckedKernel& kernel);

// When the next timer of a process that is not idle runs out, or guest::kNever. If nobody sleeps for a set
// time, then every wake-up that is due has been sent, so it first tests those who wait for one. A worker may
// sleep in a loop for ever, so a wait that has lasted for `patience` is tested in any case.
std::int64_t next_moment(CheckedKernel& kernel, Duration patience);

// The failure of a server that has made no progress although all timers have run.
inline constexpr const char* kStandstill = "no process can go on";
ServerFailure standstill(CheckedKernel& kernel);

}  // namespace contend::postgres
