// What instrumenting has to know about one x86-64 instruction in AT&T syntax.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "instrument/assembly_hook.hpp"

namespace contend::instrument {

struct X86Instruction {
  // `text` has no label, comment or `lock` prefix.
  explicit X86Instruction(std::string_view text);

  std::string_view mnemonic;
  std::vector<std::string_view> operands;  // the destination is the last

  bool is_call() const { return mnemonic.starts_with("call"); }
  bool leaves_block() const {
    return mnemonic.starts_with('j') || mnemonic.starts_with("ret") || mnemonic.starts_with("loop");
  }

  // Whether no instruction can depend on the flags as they were before this one.
  bool discards_flags() const;

  // The operand that it reads or writes in memory, or an empty text.
  std::string_view memory_operand() const;

  // The bytes that it accesses there.
  int access_size() const;

  // What a machine has to be told before it runs, if it stands in inline assembly.
  std::optional<AssemblyStep> step(bool is_locked) const;
};

}  // namespace contend::instrument
