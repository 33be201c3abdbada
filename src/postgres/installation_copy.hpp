// Lets the servers' account run an installation that only root can read, such as one under /root.
//
// The installation is copied. Changing the permissions of the user's folders would outlast the run, and
// letting the server keep root's right to read everything would give it far more than it needs.
#pragma once

#include "postgres/build.hpp"

namespace contend::postgres {

// Does nothing if the account can already run the build.
void make_runnable(Build& build, const Workspace& workspace);

// Puts `root` before each string of a program that begins with `prefix` and has the padding for it.
void move_padded_prefix(std::string& program, const std::string& prefix, const std::string& root);

}  // namespace contend::postgres
