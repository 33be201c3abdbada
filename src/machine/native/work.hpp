// Local work on real threads: an amount of computing, not a wait on the clock, so that a client which loses
// its CPU or shares its core takes longer.
#pragma once

#include "support/duration.hpp"

namespace contend::native {

// Measures the host's speed, once in a process, so that every run gets the same amount of computing.
void calibrate_work();

void compute_for(Duration duration);

inline void pause_once() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#else
  asm volatile("isb" ::: "memory");
#endif
}

}  // namespace contend::native
