#include "instrument/assembly.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <utility>

#include "instrument/x86_instruction.hpp"
#include "support/text.hpp"

namespace contend::instrument {
namespace {

// A hook adds its call, its argument, and the saving of registers. With this many taken off, nine files of
// PostgreSQL have between 0.94 and 1.07 times the instructions that they have without hooks.
constexpr double kInstructionsOfHook = 2.8;

// A function without calls may keep data in the 128 bytes below its stack pointer.
constexpr std::string_view kSkipRedZone = "\tleaq -128(%rsp), %rsp\n";
constexpr std::string_view kReturnToRedZone = "\tleaq 128(%rsp), %rsp\n";
// The address of an operand on the stack is taken below the red zone and two saved registers.
constexpr std::string_view kUndoStackShift = "\tleaq 144(%rdi), %rdi\n";

// Calls contend_assembly with every register and the flags saved. The caller has saved %rdi and %rsi, and has
// put the address in the first, and the step and the size in the second.
std::string register_saver(std::string_view assembly) {
  const auto is_mentioned = [&](const char* name) { return assembly.find(name) != std::string_view::npos; };
  const bool goes_beyond_sse =
      std::ranges::any_of(std::array{"%ymm", "%zmm", "%xmm16", "%k1", "\tfld", "\tfild"}, is_mentioned);
  std::string save;
  std::string restore;
  if (goes_beyond_sse) {
    constexpr std::string_view kComponents = "\tmovl $0xe7, %eax\n\txorl %edx, %edx\n";  // up to AVX-512
    for (int word = 0; word < 8; ++word) save += fmt::format("\tmovq $0, {}(%rsp)\n", 512 + 8 * word);
    save += fmt::format("{}\txsave (%rsp)\n\temms\n", kComponents);  // A callee needs an empty x87 stack.
    restore = fmt::format("{}\txrstor (%rsp)\n", kComponents);
  }
  for (int vector = 0; vector < 16 && !goes_beyond_sse; ++vector) {
    save += fmt::format("\tmovaps %xmm{}, {}(%rsp)\n", vector, 16 * vector);
    restore += fmt::format("\tmovaps {}(%rsp), %xmm{}\n", 16 * vector, vector);
  }
  return fmt::format(
      "\t.text\n.Lcontend_saver:\n\tpushq %rbp\n\tmovq %rsp, %rbp\n\tpushq %rax\n\tlahf\n\tseto %al\n"
      "\tpushq %rax; pushq %rcx; pushq %rdx; pushq %r8; pushq %r9; pushq %r10; pushq %r11\n"
      "\tsubq ${}, %rsp\n\tandq $-64, %rsp\n{}"
      "\tmovl %esi, %edx\n\tshrl $8, %edx\n\tmovzbl %sil, %esi\n\tmovq 8(%rbp), %rcx\n"
      "\tcall contend_assembly@PLT\n{}\tleaq -64(%rbp), %rsp\n"
      "\tpopq %r11; popq %r10; popq %r9; popq %r8; popq %rdx; popq %rcx; popq %rax\n"
      "\taddb $127, %al\n\tsahf\n\tpopq %rax\n\tpopq %rbp\n\tret\n",
      goes_beyond_sse ? 2688 : 256, save, restore);
}

// The compiler's other labels, such as .LVL7 and .LBB3, only mark places for the debugger.
bool can_be_jumped_to(std::string_view label) {
  return !label.starts_with(".L") || std::isupper(label[2]) == 0;
}

bool is_prefix(std::string_view word) {
  return std::ranges::count(std::array{"lock", "rep", "repe", "repz", "xacquire", "xrelease"}, word) > 0;
}

bool is_on_stack(std::string_view operand) { return operand.find("%rsp") != std::string_view::npos; }

// The compiler emits these for intrinsics such as _mm_mfence, and in functions that the sanitizer leaves out.
bool synchronizes_without_hook(const X86Instruction& instruction) {
  return instruction.mnemonic == "lock" || instruction.step(false) >= AssemblyStep::modify ||
         (instruction.mnemonic == "rep" && instruction.operands == std::vector<std::string_view>{"nop"});
}

// A compare-and-swap passes twice as many arguments as the other hooks.
int hooks_in_call_of(std::string_view callee) {
  if (!callee.starts_with("__tsan_")) return 0;
  return callee.find("compare_exchange") != std::string_view::npos ? 2 : 1;
}

// String instructions, which have no operands or a prefix in place of a mnemonic, use %rdi without naming it.
bool may_change_argument(const X86Instruction& instruction) {
  const auto names_it = [](std::string_view operand) { return operand.find("di") != std::string_view::npos; };
  return instruction.is_call() || instruction.operands.empty() || instruction.mnemonic.starts_with("rep") ||
         std::ranges::any_of(instruction.operands, names_it);
}

// Whether it makes the address of a global variable, or of one on the stack, the argument of the next call.
bool passes_private_data(const X86Instruction& instruction) {
  if (instruction.operands.size() != 2 || instruction.operands[1] != "%rdi") return false;
  const std::string_view source = instruction.operands[0];
  if (instruction.mnemonic == "leaq") return source.ends_with("(%rip)") || source.ends_with("(%rsp)");
  return instruction.mnemonic == "movq" && (source == "%rsp" || source.ends_with("@GOTPCREL(%rip)"));
}

class Instrumenter {
 public:
  explicit Instrumenter(Sharing sharing) : sharing_(sharing) {}

  std::string run(std::string_view assembly) {
    for (std::size_t start = 0; start < assembly.size();) {
      const std::size_t end = std::min(assembly.find('\n', start), assembly.size());
      take_line(assembly.substr(start, end - start));
      start = end + 1;
    }
    close_block();
    std::string output;
    std::size_t copied = 0;
    for (const Count& count : counts_) {
      output.append(text_, copied, count.at - copied).append(addition(count));
      copied = count.at;
    }
    output.append(text_, copied)
        .append("\t.comm contend_instructions, 8, 8\n\t.hidden contend_instructions\n");
    return calls_ == 0 ? output : output + register_saver(assembly);
  }

 private:
  // A block of instructions that run together, and the place in text_ at which they are counted.
  struct Count {
    std::size_t at = std::string::npos;
    int instructions = 0;
    int hooks = 0;
    bool may_change_flags = false;
  };

  // Where every access calls a hook anyway, an exact count at each call adds little to the cost.
  bool is_exact() const { return sharing_ == Sharing::everything; }

  static std::string addition(const Count& count) {
    if (count.may_change_flags)
      return fmt::format("\taddq ${}, contend_instructions(%rip)\n", count.instructions);
    return fmt::format(
        "{}\tpushq %rax\n\tmovq contend_instructions(%rip), %rax\n\tleaq {}(%rax), %rax\n"
        "\tmovq %rax, contend_instructions(%rip)\n\tpopq %rax\n{}",
        kSkipRedZone, count.instructions, kReturnToRedZone);
  }

  void take_line(std::string_view line) {
    const std::string_view text = trim(line);
    if (text == "#APP" || text == "#NO_APP") is_inline_ = text == "#APP";
    const bool is_code = !text.empty() && text[0] != '#' && (text[0] != '.' || text.back() == ':');
    const bool has_string = text.find('"') < std::min(text.find('#'), text.find("/*")) && !is_in_comment_;
    if (is_inline_) {
      if (!text.starts_with('#') && !has_string) return take_inline(text);
    } else if (is_code && text.back() == ':') {
      if (can_be_jumped_to(text)) close_block();
    } else if (is_code) {
      const X86Instruction instruction(text);
      if (synchronizes_without_hook(instruction)) return take_inline(text);
      if (!take_instruction(instruction)) return;
    }
    text_.append(line).push_back('\n');
  }

  // Returns whether the instruction stays.
  bool take_instruction(const X86Instruction& instruction) {
    const std::string_view callee = instruction.is_call() ? instruction.operands.at(0) : "";
    const bool is_access = callee.starts_with("__tsan_") && !callee.starts_with("__tsan_atomic");
    const bool is_needless = is_access && argument_is_private_ && sharing_ == Sharing::only_mappings &&
                             !callee.starts_with("__tsan_volatile");
    if (may_change_argument(instruction)) argument_is_private_ = passes_private_data(instruction);
    ++block_.instructions;
    block_.hooks += hooks_in_call_of(callee);
    if (instruction.mnemonic != "endbr64") offer_place(instruction.discards_flags());
    if (instruction.leaves_block() || (is_exact() && instruction.is_call())) close_block();
    return !is_needless;
  }

  // The block is counted before its first instruction that discards the flags, or else at its start.
  void offer_place(bool discards_flags) {
    if (block_.may_change_flags || (block_.at != std::string::npos && !discards_flags)) return;
    block_.at = text_.size();
    block_.may_change_flags = discards_flags;
  }

  // Counting without touching the flags costs more than a short block itself, so the block before counts
  // that, unless the count must be exact.
  void close_block() {
    constexpr int kShortBlock = 2;
    Count block = std::exchange(block_, {});
    argument_is_private_ = false;
    if (block.at == std::string::npos) return;
    block.instructions =
        std::max(1, block.instructions - static_cast<int>(std::lround(kInstructionsOfHook * block.hooks)));
    if (is_exact() || block.may_change_flags || block.instructions > kShortBlock || counts_.empty()) {
      counts_.push_back(block);
    } else {
      counts_.back().instructions += block.instructions;
    }
  }

  std::string without_comments(std::string_view line) {
    std::string code;
    for (std::size_t at = 0; at < line.size() && (is_in_comment_ || line[at] != '#'); ++at) {
      if (line.substr(at).starts_with(is_in_comment_ ? "*/" : "/*")) {
        is_in_comment_ = !is_in_comment_;
        ++at;
      } else if (!is_in_comment_) {
        code.push_back(line[at]);
      }
    }
    return code;
  }

  // A line of inline assembly may hold several statements, and a prefix may stand on a line of its own.
  void take_inline(std::string_view line) {
    argument_is_private_ = false;
    for (const std::string& statement : split(without_comments(line), ';')) {
      std::string_view rest = statement;
      for (std::size_t colon = 0; (colon = rest.find(':')) < rest.find_first_of(" \t%");) {
        if (is_exact() && can_be_jumped_to(rest)) close_block();
        text_.append(rest.substr(0, colon + 1)).push_back('\n');
        rest = trim(rest.substr(colon + 1));
      }
      for (std::string word; is_prefix(word = to_lower(X86Instruction(rest).mnemonic));) {
        prefixes_ += word + ' ';
        rest = trim(rest.substr(word.size()));
      }
      if (rest.starts_with('.') || rest.find('=') != std::string_view::npos) {
        if (is_exact()) close_block();  // The directive may repeat what follows, or move it elsewhere.
        text_ += fmt::format("\t{}\n", rest);
      } else if (!rest.empty()) {
        const std::string mnemonic = to_lower(X86Instruction(rest).mnemonic);
        take_inline_instruction(mnemonic + std::string(rest.substr(mnemonic.size())));
      }
    }
  }

  void take_inline_instruction(std::string_view text) {
    const std::string prefixes = std::exchange(prefixes_, "");
    const X86Instruction instruction(prefixes.starts_with("rep") && text == "nop" ? "pause" : text);
    std::optional<AssemblyStep> step = instruction.step(prefixes.find("lock") != std::string::npos);
    if (step && sharing_ == Sharing::only_mappings && is_on_stack(instruction.memory_operand()))
      step = *step >= AssemblyStep::modify ? std::optional(AssemblyStep::fence) : std::nullopt;
    ++block_.instructions;
    // Code that was written by hand may pass flags to a function, or back from one.
    if (is_exact())
      offer_place(instruction.discards_flags() && !instruction.is_call() && !instruction.leaves_block());
    if (step)
      call(*step, *step <= AssemblyStep::modify ? instruction.memory_operand() : "",
           instruction.access_size());
    text_ += fmt::format("\t{}{}\n", prefixes, text);
    if (is_exact() && (step || instruction.is_call() || instruction.leaves_block())) close_block();
    if (step != AssemblyStep::modify || !instruction.mnemonic.starts_with("cmpxchg")) return;
    // A label that is a number may be defined many times, as it is under .rept.
    text_ += "\tje 770077f\n";
    call(AssemblyStep::failed_cas, "", 0);
    text_ += "770077:\n";
  }

  void call(AssemblyStep step, std::string_view address, int size) {
    ++calls_;
    text_ += fmt::format(
        "{}\tpushq %rdi\n\tpushq %rsi\n\tleaq {}, %rdi\n{}\tmovl ${}, %esi\n\tcall .Lcontend_saver\n"
        "\tpopq %rsi\n\tpopq %rdi\n{}",
        kSkipRedZone, address.empty() ? "0" : address, is_on_stack(address) ? kUndoStackShift : "",
        static_cast<int>(step) | size << 8, kReturnToRedZone);
  }

  Sharing sharing_;
  std::string text_;  // the output so far, without the counts
  std::vector<Count> counts_;
  Count block_;
  bool is_inline_ = false;
  bool is_in_comment_ = false;
  std::string prefixes_;  // of the next instruction of inline assembly
  int calls_ = 0;
  bool argument_is_private_ = false;  // see passes_private_data
};

}  // namespace

std::string instrument_assembly(std::string_view assembly, Sharing sharing) {
  return Instrumenter(sharing).run(assembly);
}

}  // namespace contend::instrument
