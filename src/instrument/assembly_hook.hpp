// What assembly code calls once assembly.hpp has instrumented it.
#pragma once

#include <cstdint>

namespace contend::instrument {

// What an instruction of inline assembly does.
enum class AssemblyStep : int {
  load,
  store,
  modify,      // a locked instruction or an exchange
  failed_cas,  // reported after the instruction, and without an address
  fence,
  pause,
};

}  // namespace contend::instrument

extern "C" {

// Called before the instruction, which the caller then runs itself. `code` is where it is. All registers and
// flags are saved around the call, so this may be an ordinary function.
void contend_assembly(void* address, contend::instrument::AssemblyStep step, int size, const void* code);
}
