// The interface through which `profile` meets a kind of code.
#pragma once

#include <memory>

#include "measure/sweep.hpp"
#include "profiler/profile.hpp"

namespace contend::profiler {

class Target {
 public:
  virtual ~Target() = default;

  virtual ProbedSweep& sweep() = 0;

  // Drafts the sweep's plan, with the defaults of a profile: one client count, and one run of each column.
  virtual Plan draft() = 0;

  // Throws InputError if there is nothing that `advice` could try.
  virtual void check_advice() const = 0;

  // Tries the changes that bear on the profile's leading lock. `plan` is the one that made the profile.
  virtual Advice advice(const Profile& profile, const Plan& plan) = 0;
};

}  // namespace contend::profiler
