// Adds to the compiler's x86-64 output what -fsanitize=thread cannot: a call before each instruction of
// inline assembly that touches memory, orders it or pauses, and a count of the instructions that run.
//
// The count is the 64-bit variable `contend_instructions`, of which each program or shared object has its
// own. It leaves out the calls of the sanitizer's hooks. assembly_hook.hpp declares the function that is
// called.
//
// With Sharing::everything the count is exact at every call: it holds what has run, and nothing that is yet
// to run. Otherwise a whole basic block is counted at once, and a loop inside inline assembly counts as one
// turn.
#pragma once

#include <string>
#include <string_view>

namespace contend::instrument {

// Which memory other tasks can reach.
enum class Sharing {
  everything,     // the tasks are threads
  only_mappings,  // they are processes, so the hooks of global variables and of the stack can go
};

// Takes and returns GCC's assembly in AT&T syntax.
std::string instrument_assembly(std::string_view assembly, Sharing sharing);

}  // namespace contend::instrument
