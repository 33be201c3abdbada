// The record of one run of a subject, for explaining a finding.
#pragma once

#include <vector>

#include "instrument/runtime.hpp"
#include "machine/control.hpp"

namespace contend::checking {

struct SubjectEvent {
  enum class Kind {
    load,
    store,
    modify,
    failed_cas,
    fence,
    read,
    write,
    allocate,
    free,
    spin,
    spin_on,  // it does not let the others go first
    yield,
    sleep,
    wake,
    woken,
    timeout,
    operation,
    share_done,  // it may yet be asked for more operations
    failure,
    end
  };

  Kind kind;
  instrument::Access access{};
  instrument::Word before = 0;  // the newest value
  instrument::Word after = 0;  // what was loaded or stored; a Bits of the tasks woken; the operation's number
  std::memory_order order = std::memory_order_relaxed;
  bool is_stale = false;     // it read an older store, or its store came before a newer one
  bool is_spurious = false;  // a weak CAS failed, or a sleeper woke, for no reason
  TaskId task = 0;
  int waits = 0;  // how often any task had waited since an operation last finished
};

using SubjectTrace = std::vector<SubjectEvent>;

}  // namespace contend::checking
