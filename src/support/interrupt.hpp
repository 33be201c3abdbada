// Ctrl-C as an exception, so that what has been measured is saved and what was started is stopped.
#pragma once

namespace contend {

// After this call, the first SIGINT, SIGTERM or SIGHUP only sets a flag, which the caller must poll, and a
// second one ends the process at once. Before this call, the first one ends it.
void defer_interrupts();

// Ends the process with status 130 on those signals, unless they are deferred.
void install_interrupt_handler();

bool interrupted();
void throw_if_interrupted();

}  // namespace contend
