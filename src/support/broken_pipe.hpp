// Lets a command finish its files although the reader of its output, such as `head`, has gone.
#pragma once

#include <csignal>

namespace contend {

// While SIGPIPE is blocked, a write to a closed pipe only fails. If that has happened, unblocking the signal
// ends the process as the write would have.
inline void hold_broken_pipe(bool hold) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  pthread_sigmask(hold ? SIG_BLOCK : SIG_UNBLOCK, &signals, nullptr);
}

}  // namespace contend
