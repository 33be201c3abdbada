// A question to a guest that is waiting for its turn. The answer changes nothing that the simulation sees.
//
// Contend cannot look into the process from outside, because under root it belongs to another user, and a
// container seldom allows tracing.
#pragma once

#include <array>
#include <cstdint>

namespace contend::guest {

struct Inquiry {
  enum class Kind : std::uint8_t {
    none,
    memory,   // `size` bytes at `argument`
    stack,    // return addresses, the innermost first
    modules,  // a line "BASE END PATH" for the program and then for each library, but for the guest library
    wait_event,  // the name of the one whose code is `argument`
  };

  Kind kind;
  std::uint64_t argument;
  std::uint32_t size;  // Afterwards it is that of the answer, or 0 if there is none.
  alignas(8) std::array<char, 16384> answer;
};

// In a guest that has been woken: answers the board's inquiry, or returns false if this is a real turn.
bool answer_inquiry();

}  // namespace contend::guest
