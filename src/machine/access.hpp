// The kinds of access to shared memory.
#pragma once

#include <cstdint>
#include <source_location>
#include <type_traits>

namespace contend {

using Site = std::source_location;

enum class Order : std::uint8_t { relaxed, acquire, release, full };
enum class Modify : std::uint8_t { exchange, add, bit_or, bit_and };
enum class Touch : std::uint8_t { read, write };

enum class Bulk : std::uint8_t {
  scan,      // reads entries one by one
  read,      // copies from shared memory
  write,     // copies to shared memory, or zeroes it
  checksum,  // of private memory
};

// The types that can be added to or masked atomically. An enum or a bool can only be exchanged.
template <class T>
concept Arithmetic = std::is_integral_v<T> && !std::is_same_v<T, bool>;

// The value that a read-modify-write leaves, for the machines that carry it out themselves.
template <class T>
T modified(T old, Modify how, T operand) {
  if constexpr (Arithmetic<T>) {
    if (how == Modify::add) return static_cast<T>(old + operand);
    if (how == Modify::bit_or) return static_cast<T>(old | operand);
    if (how == Modify::bit_and) return static_cast<T>(old & operand);
  }
  return operand;
}

}  // namespace contend
