// How a profile looks into a measured episode. An observer spends no virtual time.
#pragma once

#include "machine/simulated/simulated_machine.hpp"
#include "postgres/simulated/kernel.hpp"

namespace contend::postgres {

class EpisodeObserver {
 public:
  virtual ~EpisodeObserver() = default;

  // These are called from outside the tasks. A window that is not steady is followed by another, so several
  // may open before one closes.
  virtual void attach(simulated::SimulatedMachine& machine, Kernel& kernel,
                      const MachineParameters& parameters) = 0;
  virtual void window_opened() = 0;
  virtual void window_closed() = 0;
  virtual void finish() = 0;

  // The guest's own task calls these. The event in question is `guest.events[guest.done]`.
  virtual void before_turn(const Guest& guest) = 0;
  virtual void after_turn(const Guest& guest) = 0;
  virtual void before_instructions(const Guest& guest) = 0;
  virtual void before_event(const Guest& guest) = 0;
  virtual void after_event(const Guest& guest) = 0;

  // The guest has ended, or the episode has.
  virtual void left(const Guest& guest) = 0;
};

}  // namespace contend::postgres
