// An axis can join the engine without a change to it, as an extension joins PostgreSQL.
//
// Its interface derives from Extension. The engine builds the chosen variant after all its own parts, and
// calls the hooks below. A workload can reach it through Session::extension.
#pragma once

#include "engine/backend.hpp"

namespace contend::ON_MACHINE {

class Engine;

class Extension : public Pluggable<Extension, Engine> {
 public:
  // Called after a statement has been executed, and before its transaction can end.
  virtual void statement_ended(Backend& /*me*/) {}
  // Called at rest. Throws a Finding.
  virtual void audit() const {}
};

}  // namespace contend::ON_MACHINE
