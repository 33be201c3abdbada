// The seam between an instrumented build and the guest library.
//
// hooks.cpp is linked into each program and module of the build, and refers to these functions weakly. So the
// build also runs on its own, as it does for initdb, and it need not be built again when the library changes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "instrument/assembly_hook.hpp"

namespace contend::guest {

// All memory that the server's processes share lies in one window of addresses, where the kernel places
// nothing of its own accord.
inline constexpr int kWindowBits = 40;
inline constexpr std::uintptr_t kWindow = std::uintptr_t{0x20} << kWindowBits;

inline bool is_shared(const volatile void* address) {
  return reinterpret_cast<std::uintptr_t>(address) >> kWindowBits == kWindow >> kWindowBits;
}

}  // namespace contend::guest

extern "C" {

// A module's count of instructions.
void contend_guest_counter(const std::uint64_t* instructions);

// An access to shared memory that is neither volatile nor atomic, of any size.
void contend_guest_plain(const void* address, std::size_t size, bool writes, const void* code);

// A volatile or atomic access to shared memory, a fence or a pause.
void contend_guest_step(const void* address, contend::instrument::AssemblyStep step, int size,
                        const void* code);

// Called now and then by code that touches no shared memory, so that its signals and timers can arrive.
void contend_guest_tick();
}
