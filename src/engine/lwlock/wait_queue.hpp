// An LWLock's waiters, linked through their procs. The variant's queue lock protects it.
#pragma once

#include "engine/backend.hpp"

namespace contend::ON_MACHINE {

// Waiters that were taken off a queue. They are woken after the queue lock is dropped, since a post is slow.
class WakeList {
 public:
  void add(const Core& core, ProcNo waiter, Mode mode);
  void wake(Backend& me) const;

  // Whether one of them wants the lock, and so will try for it when it wakes.
  bool has_contender() const { return has_contender_; }

 private:
  ProcNo first_ = kNoProc;
  ProcNo last_ = kNoProc;
  bool has_contender_ = false;
};

class WaitQueue {
 public:
  enum class Readers {
    up_to_next_writer,
    all,
    only,  // no writer is taken, because readers still hold the lock
  };

  bool empty() const { return head_.get() == kNoProc; }

  // Watchers (Mode::until_free) go to the front, and all others to the back.
  void join(Backend& me, Mode mode);
  void leave(Backend& me);

  // False if a releaser has picked `me` already. With `linear_dequeue` it searches the queue to find out.
  bool contains(const Backend& me) const;

  WakeList take_watchers(const Core& core);

  // Dequeues the watchers, and then the first waiter if it is a writer, or else readers. One share-exclusive
  // waiter may go with the readers.
  WakeList take_next(const Core& core, Readers readers);

 private:
  void unlink(const Core& core, Proc& proc);
  void pick(const Core& core, ProcNo waiter, Mode mode, WakeList& list);

  Plain<ProcNo> head_{"waiters.head", kNoProc};
  Plain<ProcNo> tail_{"waiters.tail", kNoProc};
};

// Sleeps until another backend wakes a WakeList that contains `me`.
void sleep_in_queue(Backend& me, LockRef lock, Site site = Site::current());

}  // namespace contend::ON_MACHINE
