#include "instrument/checked_assembly.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <map>
#include <vector>

#include "instrument/assembly.hpp"
#include "instrument/x86_instruction.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace contend::instrument {
namespace {

// The lines that instrument_assembly writes for one instruction, counted from its call of the saver.
constexpr std::string_view kCallOfSaver = "call .Lcontend_saver";
constexpr std::string_view kStartOfCall = "leaq -128(%rsp), %rsp";
constexpr std::size_t kLinesToInstruction = 4;

struct Decoded {
  Effect effect;
  std::string moves{};  // that fill in the LockedOperands
};

std::string move_operand(int size, std::string_view source, std::size_t offset) {
  return fmt::format("mov{} {}, contend_operands+{}(%rip)\n", "bwlq"[std::countr_zero(unsigned(size))],
                     source, offset);
}

Decoded decode_compare_exchange(const X86Instruction& instruction, std::uint8_t size) {
  constexpr std::size_t kExpected = offsetof(LockedOperands, expected);
  const Effect effect{size, Effect::Kind::compare_exchange};
  if (instruction.operands.size() == 2)
    return {effect, move_operand(size, instruction.operands[0], 0) + move_operand(8, "%rax", kExpected)};
  const std::size_t half = size / 2;
  const auto pair = [&](const char* low, const char* high, std::size_t offset) {
    const std::string prefix = half == 8 ? "%r" : "%e";
    return move_operand(size / 2, prefix + low, offset) +
           move_operand(size / 2, prefix + high, offset + half);
  };
  return {effect, pair("bx", "cx", 0) + pair("ax", "dx", kExpected)};
}

Decoded decode_locked(const X86Instruction& instruction, std::uint8_t size) {
  struct Known {
    Operation operation;
    std::string_view operand{};  // if the instruction names none
  };
  static const std::map<std::string_view, Known> kKnown{{"xchg", {Operation::exchange}},
                                                        {"xadd", {Operation::add}},
                                                        {"add", {Operation::add}},
                                                        {"sub", {Operation::subtract}},
                                                        {"and", {Operation::bit_and}},
                                                        {"or", {Operation::bit_or}},
                                                        {"xor", {Operation::bit_xor}},
                                                        {"inc", {Operation::add, "$1"}},
                                                        {"dec", {Operation::subtract, "$1"}},
                                                        {"not", {Operation::bit_xor, "$-1"}},
                                                        {"neg", {Operation::negate, "$0"}},
                                                        {"bts", {Operation::bit_or}},
                                                        {"btr", {Operation::bit_and}},
                                                        {"btc", {Operation::bit_xor}}};
  const std::string_view mnemonic = instruction.mnemonic;
  if (mnemonic.starts_with("cmpxchg")) return decode_compare_exchange(instruction, size);
  auto found = kKnown.find(mnemonic);
  if (found == kKnown.end()) found = kKnown.find(mnemonic.substr(0, mnemonic.size() - 1));
  if (found == kKnown.end())
    throw InputError(fmt::format(
        "the checker does not know the instruction `lock {}`; write that part with the __atomic builtins",
        mnemonic));
  std::string_view operand = found->second.operand;
  if (operand.empty())
    operand = instruction.operands[instruction.operands[0] == instruction.memory_operand() ? 1 : 0];
  return {{size, mnemonic.starts_with("bt") ? Effect::Kind::one_bit : Effect::Kind::operation,
           found->second.operation},
          move_operand(size, operand, 0)};
}

Decoded decode(std::string_view line, AssemblyStep step, std::uint8_t size) {
  for (std::string_view prefix; (prefix = X86Instruction(line).mnemonic) == "lock" ||
                                prefix.starts_with("rep") || prefix == "xacquire" || prefix == "xrelease";)
    line = trim(line.substr(prefix.size()));
  const X86Instruction instruction(line);
  if (step == AssemblyStep::modify) return decode_locked(instruction, size);
  const bool only_stores =
      instruction.mnemonic.find("mov") != std::string_view::npos || instruction.mnemonic.starts_with("set");
  return {{size, step == AssemblyStep::store && !only_stores ? Effect::Kind::unlocked : Effect::Kind::none}};
}

bool replace_all(std::string& text, std::string_view old, std::string_view replacement) {
  std::string result;
  std::size_t copied = 0;
  for (std::size_t at = 0; (at = text.find(old, copied)) != std::string::npos; copied = at + old.size())
    result.append(text, copied, at - copied).append(replacement);
  if (copied > 0) text = result.append(text, copied);
  return copied > 0;
}

}  // namespace

CheckedAssembly prepare_for_checking(const std::string& assembly) {
  const std::string hooked = instrument_assembly(assembly, Sharing::everything);
  if (hooked.find(kCallOfSaver) == std::string::npos) return {assembly};
  CheckedAssembly checked;
  std::vector<std::string> lines = split(hooked, '\n');
  std::size_t start = 0;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (lines[at] == kStartOfCall) start = at;
    if (lines[at] != kCallOfSaver) continue;
    std::string& argument = lines[at - 1];  // movl $N, %esi, where N holds the step and, above it, the size
    const int number = std::stoi(argument.substr(argument.find('$') + 1));
    const auto step = static_cast<AssemblyStep>(number & 0xFF);
    checked.synchronizes |= step != AssemblyStep::pause;
    if (step > AssemblyStep::modify) continue;
    const Decoded decoded =
        decode(lines[at + kLinesToInstruction], step, static_cast<std::uint8_t>(number >> 8));
    argument = fmt::format("movl ${}, %esi", static_cast<int>(step) | decoded.effect.packed() << 8);
    lines[start].insert(0, decoded.moves);
  }
  checked.code = fmt::format("{}\n.comm contend_operands, {}, 16\n.hidden contend_operands\n",
                             fmt::join(lines, "\n"), sizeof(LockedOperands));
  replace_all(checked.code, "call contend_assembly@PLT",
              "leaq contend_operands(%rip), %r8\ncall contend_checked_assembly@PLT");
  return checked;
}

bool make_volatile_atomic(std::string& assembly) {
  return replace_all(assembly, "__tsan_volatile_", "contend_x86_");
}

void let_plain_stores_unlock(std::string& assembly) {
  for (const int size : {1, 2, 4, 8})
    replace_all(assembly, fmt::format("__tsan_write{}@", size),
                fmt::format("contend_x86_plain_write{}@", size));
}

}  // namespace contend::instrument
