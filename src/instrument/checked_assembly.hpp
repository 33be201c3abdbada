// Prepares x86-64 assembly for the checker, which decides what each load returns and when each store is seen.
//
// The calls that instrument_assembly adds are sent to contend_checked_assembly. The checker must make a
// locked instruction's access itself, in one step, so that hook is also told the operation and its operands.
#pragma once

#include <cstdint>
#include <string>

#include "instrument/assembly_hook.hpp"
#include "instrument/runtime.hpp"

namespace contend::instrument {

// What an instruction does to its operand in memory, where AssemblyStep does not say.
struct Effect {
  enum class Kind : std::uint8_t {
    none,
    unlocked,  // a store that depends on the old value, such as an increment without a lock
    operation,
    one_bit,  // the operation, with the number of a bit as its operand
    compare_exchange,
  };

  std::uint8_t size = 0;
  Kind kind = Kind::none;
  Operation operation = Operation::exchange;

  int packed() const { return size | static_cast<int>(kind) << 8 | static_cast<int>(operation) << 16; }
  static Effect unpacked(int bits) {
    return {static_cast<std::uint8_t>(bits), static_cast<Kind>(bits >> 8 & 0xFF),
            static_cast<Operation>(bits >> 16)};
  }
};

// The code fills these in before a locked instruction. The bytes beyond its size mean nothing.
struct LockedOperands {
  Word operand;
  Word expected;
};

struct CheckedAssembly {
  std::string code;
  bool synchronizes = false;  // It has an access or a fence in assembly.
};

// Throws InputError for a locked instruction that it does not know.
CheckedAssembly prepare_for_checking(const std::string& assembly);

// Makes each volatile access a load or a store of x86-64, as if it stood in assembly. Returns whether the
// code has any.
bool make_volatile_atomic(std::string& assembly);

// Does the same for a plain store to a word that the task has just changed by a locked instruction.
void let_plain_stores_unlock(std::string& assembly);

}  // namespace contend::instrument
