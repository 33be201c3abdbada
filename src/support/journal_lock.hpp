// A sweep locks a journal beside the file that it is writing, which keeps other commands off that file.
#pragma once

#include <fcntl.h>
#include <sys/file.h>

#include <string>

#include "support/descriptor.hpp"
#include "support/errors.hpp"

namespace contend {

std::string journal_path_of(const std::string& path);

// Takes flock's LOCK_EX or LOCK_SH on the open journal of `path`. Throws InputError if a sweep holds it.
inline void lock_journal(const Descriptor& journal, int kind, const std::string& path) {
  if (flock(journal.number(), kind | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
  throw InputError("a running sweep is writing " + path + "; wait for it, or choose another --out");
}

}  // namespace contend
