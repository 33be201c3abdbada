// Unwinds by the call frame information of x86-64, and remembers the rule of each return address.
//
// The compiler's own unwinder will not do. It stops at the routine through which instrumented assembly calls
// its hook, which has no such information, and it is too slow to run at every access to shared memory.
#include "postgres/guest/stacks.hpp"

#include <dwarf.h>

#include <array>
#include <cstring>

extern "C" {
struct FrameBases {
  void* text;
  void* data;
  std::uint64_t function;
};
const std::uint8_t* _Unwind_Find_FDE(std::uint64_t address, FrameBases* bases);
extern void* __libc_stack_end;
}

namespace contend::guest {
namespace {

constexpr std::uint64_t kFramePointer = 6;  // its number in DWARF
constexpr std::uint64_t kReturnAddress = 16;

// The red zone and the two registers that instrument/assembly.cpp puts on the stack before it calls.
constexpr std::uint64_t kSkippedByAssembly = 128 + 16;

// A frame ends just above its return address.
struct FrameRule {
  enum class Base : std::uint8_t { stack_pointer, frame_pointer, assembly_call, none };

  std::uint32_t size;           // from the base to the end
  std::uint16_t saved_pointer;  // how far below the end the caller's frame pointer lies, or 0
  Base base;
};

template <class T>
T next_value(const std::uint8_t*& at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  at += sizeof value;
  return value;
}

std::uint64_t next_leb128(const std::uint8_t*& at) {
  std::uint64_t number = 0;
  for (int shift = 0;; shift += 7) {
    number |= std::uint64_t{*at & 0x7FU} << shift;
    if (*at++ < 0x80) return number;
  }
}

// Knows the instructions that GCC emits for ordinary functions. Any other ends the stack.
FrameRule find_rule(std::uint64_t address) {
  using enum FrameRule::Base;
  FrameBases bases{};
  const std::uint8_t* at = _Unwind_Find_FDE(address - 1, &bases);
  if (at == nullptr) return {16, 16, assembly_call};
  const auto length = next_value<std::uint32_t>(at);
  const std::uint8_t* const end = at + length;
  at += 3 * sizeof(std::uint32_t);  // its common entry, and the start and the length of its code
  const std::uint64_t augmentation = next_leb128(at);
  at += augmentation;

  FrameRule rule{8, 0, stack_pointer};
  FrameRule remembered = rule;
  for (std::uint64_t code = bases.function; at < end && code < address;) {
    const std::uint8_t byte = *at++;
    const std::uint8_t operand = byte & 0x3F;
    switch (const int instruction = byte > 0x3F ? byte - operand : byte) {
      case DW_CFA_nop:
        break;
      case DW_CFA_advance_loc:
        code += operand;
        break;
      case DW_CFA_advance_loc1:
        code += next_value<std::uint8_t>(at);
        break;
      case DW_CFA_advance_loc2:
        code += next_value<std::uint16_t>(at);
        break;
      case DW_CFA_advance_loc4:
        code += next_value<std::uint32_t>(at);
        break;
      case DW_CFA_offset:
      case DW_CFA_restore: {
        const std::uint64_t words = instruction == DW_CFA_offset ? next_leb128(at) : 0;
        if (operand == kReturnAddress) return {.base = none};
        if (operand == kFramePointer) rule.saved_pointer = 8 * words;
        break;
      }
      case DW_CFA_def_cfa:
      case DW_CFA_def_cfa_register:
        rule.base = next_leb128(at) == kFramePointer ? frame_pointer : stack_pointer;
        if (instruction == DW_CFA_def_cfa) rule.size = next_leb128(at);
        break;
      case DW_CFA_def_cfa_offset:
        rule.size = next_leb128(at);
        break;
      case DW_CFA_remember_state:
        remembered = rule;
        break;
      case DW_CFA_restore_state:
        rule = remembered;
        break;
      default:
        return {.base = none};
    }
  }
  return rule;
}

struct KnownRule {
  std::uint64_t address;
  FrameRule rule;
};

FrameRule rule_at(std::uint64_t address) {
  static std::array<KnownRule, 4096> rules;
  KnownRule& known = rules[address * 0x9E3779B97F4A7C15 >> 52];
  if (known.address != address) known = {address, find_rule(address)};
  return known.rule;
}

std::uint64_t stack_word(std::uint64_t address) { return *reinterpret_cast<const std::uint64_t*>(address); }

}  // namespace

[[gnu::noinline]] std::size_t capture_stack(std::span<std::uint64_t> frames) {
  using enum FrameRule::Base;
  constexpr std::uint64_t kMaxFrameBytes = 1 << 20;
  const auto own_frame = reinterpret_cast<std::uint64_t>(__builtin_frame_address(0));
  std::uint64_t pointer = stack_word(own_frame);
  std::uint64_t code = stack_word(own_frame + 8);
  std::uint64_t top = own_frame + 16;
  std::size_t count = 0;
  while (count < frames.size() && code != 0) {
    const FrameRule rule = rule_at(frames[count++] = code);
    const std::uint64_t end = (rule.base == stack_pointer ? top : pointer) + rule.size;
    if (rule.base == none || end <= top || end > top + kMaxFrameBytes ||
        end > reinterpret_cast<std::uint64_t>(__libc_stack_end))
      break;
    code = stack_word(end - 8);
    if (rule.saved_pointer != 0) pointer = stack_word(end - rule.saved_pointer);
    top = end + (rule.base == assembly_call ? kSkippedByAssembly : 0);
  }
  return count;
}

}  // namespace contend::guest
