#pragma once

#include <cstddef>

#include "machine/control.hpp"

namespace contend::simulated {

// Hears of every access by a task to the arena. A bulk operation is reported line by line.
class LineObserver {
 public:
  struct Access {
    const void* address;
    TaskId task;
    bool writes;
    bool transferred;  // the line came from another core
    bool crossed;      // from another socket
    Duration stalled;
    bool bulk;  // part of a scan, a copy or an access to a block
  };

  virtual ~LineObserver() = default;
  virtual void accessed(const Access& access) = 0;
};

// Names the memory that an arena only stands for.
class LineNames {
 public:
  virtual ~LineNames() = default;

  // The offsets are the arena's. A region may lie inside a field of another.
  virtual const Arena::Region* region_of(const void* address) = 0;

  // The line of source with which the task has just made this access, or null.
  virtual const char* source_of(TaskId task, const void* address) = 0;
};

}  // namespace contend::simulated
