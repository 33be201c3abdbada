// Lets the servers' account run an installation that lies where only root can read, such as under /root.
//
// It gets a copy. Opening the user's folders instead would outlast the run, and leaving the server root's
// right to read everything would give it far more than it needs.
#pragma once

#include "commands/pg/build.hpp"

namespace contend::postgres {

// Does nothing to a build that the account can run where it is.
void make_runnable(Build& build, const Workspace& workspace);

// Puts `root` before each string of a program that begins with `prefix` and has the padding for it.
void move_padded_prefix(std::string& program, const std::string& prefix, const std::string& root);

}  // namespace contend::postgres
