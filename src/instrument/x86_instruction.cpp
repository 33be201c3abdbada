#include "instrument/x86_instruction.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace contend::instrument {
namespace {

// Whether the mnemonic is one of these, with or without a suffix for its size.
bool is_among(std::string_view mnemonic, std::initializer_list<std::string_view> stems) {
  return std::ranges::any_of(stems, [&](std::string_view stem) {
    return mnemonic.starts_with(stem) &&
           (mnemonic.size() == stem.size() ||
            (mnemonic.size() == stem.size() + 1 && std::string_view("bwlq").find(mnemonic.back()) < 4));
  });
}

int size_of_register(std::string_view name) {
  if (name.substr(2).starts_with("mm")) return 16;  // Of a wider vector, only the start is reported.
  if (name.starts_with("%e") || name.ends_with('d')) return 4;
  if (name.ends_with('l') || name.ends_with('h') || name.ends_with('b')) return 1;
  return name.starts_with("%r") && !name.ends_with('w') ? 8 : 2;
}

}  // namespace

X86Instruction::X86Instruction(std::string_view text) {
  text = trim(text);
  const std::size_t blank = std::min(text.find_first_of(" \t"), text.size());
  mnemonic = text.substr(0, blank);
  int depth = 0;
  std::size_t start = blank;
  for (std::size_t at = blank; blank < text.size() && at <= text.size(); ++at) {
    const char letter = at < text.size() ? text[at] : ',';
    depth += static_cast<int>(letter == '(') - static_cast<int>(letter == ')');
    if (letter != ',' || depth != 0) continue;
    operands.push_back(trim(text.substr(start, at - start)));
    start = at + 1;
  }
}

// The linker rewrites a call for a thread-local variable together with the instructions before it, so nothing
// may come between them.
bool X86Instruction::discards_flags() const {
  if (is_call())
    return operands.size() == 1 && operands[0].find("__tls_get_addr") == std::string_view::npos &&
           operands[0].find("@TLSCALL") == std::string_view::npos;
  return is_among(mnemonic, {"cmp", "test", "add", "sub", "and", "or", "xor", "neg", "ret"});
}

// An address with a segment is that of a thread-local variable, which no other task can reach in this way.
std::string_view X86Instruction::memory_operand() const {
  if (is_among(mnemonic, {"lea", "nop"}) || mnemonic.starts_with("prefetch") || is_call() || leaves_block())
    return {};
  const auto found = std::ranges::find_if(operands, [](std::string_view operand) {
    return operand.ends_with(')') && !operand.starts_with('%') && !operand.starts_with('$');
  });
  return found != operands.end() ? *found : std::string_view();
}

int X86Instruction::access_size() const {
  if (mnemonic == "cmpxchg16b") return 16;
  if (mnemonic == "cmpxchg8b") return 8;
  const bool widens = mnemonic.size() == 6 && (mnemonic.starts_with("movz") || mnemonic.starts_with("movs"));
  for (const std::string_view operand : operands) {
    if (!widens && operand.starts_with('%')) return size_of_register(operand);
  }
  const std::size_t suffix = std::string_view("bwlq").find(widens ? mnemonic[4] : mnemonic.back());
  return suffix < 4 ? 1 << suffix : 4;
}

std::optional<AssemblyStep> X86Instruction::step(bool is_locked) const {
  if (mnemonic == "pause") return AssemblyStep::pause;
  if (mnemonic == "mfence") return AssemblyStep::fence;
  const std::string_view memory = memory_operand();
  // Adding nothing to the top of the stack is the usual way to write a fence.
  if (is_locked && (memory.empty() || (memory.ends_with("(%rsp)") && operands[0] == "$0")))
    return AssemblyStep::fence;
  if (memory.empty()) return std::nullopt;
  if (is_locked || is_among(mnemonic, {"xchg"})) return AssemblyStep::modify;
  const bool writes =
      memory == operands.back() && !is_among(mnemonic, {"cmp", "test", "bt", "push", "mul", "div"});
  return writes ? AssemblyStep::store : AssemblyStep::load;
}

}  // namespace contend::instrument
