// Ctrl-C as an exception, so that what has been measured is saved and what was started is stopped.
#pragma once

namespace contend {

// From now on SIGINT, SIGTERM and SIGHUP only set a mark, which the caller must poll. A second one ends the
// process at once. Until this is called, the first does.
void defer_interrupts();

// Ends the process with status 130 on those signals, unless they are deferred.
void install_interrupt_handler();

bool interrupted();
void throw_if_interrupted();

}  // namespace contend
