// What the rest of the guest library calls while the checker runs the server.
#pragma once

#include "postgres/guest/stops.hpp"
#include "postgres/guest/turn.hpp"

namespace contend::guest {

inline bool is_checked() { return board().pacing.is_checked; }
inline Stops& stops() { return *reinterpret_cast<Stops*>(kStopsAddress); }

// checked_steps.cpp. The first three may end the turn.
void before_access(Kind kind, const void* address, std::size_t size, const void* code);
void before_call(Kind kind);
void before_pause();
void after_turn();

// Logs the value that the last step has left. Call it before another process or munmap can change that.
void complete_step();

// inspection.cpp. The first returns whether the turn is to be handed back at once.
bool obey_order();
void catch_crashes();
std::uint64_t latch_flag();  // the address of the process's `is_set`, or 0

// patched_code.cpp. The argument is any address in the program or module.
void mark_patched_code(const void* module);

}  // namespace contend::guest
