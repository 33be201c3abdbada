// The call stack of a process of the server.
#pragma once

#include <cstdint>
#include <span>

namespace contend::guest {

// Fills `frames` with return addresses, the innermost first, and returns how many there are. It ends at a
// signal's frame. It allocates nothing, and takes some nanoseconds for a frame that it has seen before.
std::size_t capture_stack(std::span<std::uint64_t> frames);

}  // namespace contend::guest
