#include "instrument/rewriting.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "instrument/assembly.hpp"
#include "instrument/checked_assembly.hpp"
#include "instrument/coverage.hpp"
#include "instrument/preprocessed.hpp"
#include "support/embedded_file.hpp"
#include "support/sha256.hpp"

namespace contend {

std::span<const EmbeddedFile> rewriter_source_files();

namespace instrument {
namespace {

// A compiler barrier, `asm("" ::: "memory")`, leaves no trace in the assembly.
bool has_barrier_or_sync_builtin(const Passage& passage) {
  if (is_library_file(passage.files.back()) || passage.files.back().find("/boost/") != std::string::npos)
    return false;
  std::string code(passage.text);
  std::erase_if(code, [](char letter) { return letter == ' ' || letter == '\t' || letter == '\n'; });
  return code.find("(\"\":::\"memory\")") != std::string::npos ||
         passage.text.find("__sync_") != std::string::npos;
}

std::string exported_pointer(const char* name, const char* target) {
  return fmt::format(".section .data.rel.ro, \"aw\"\n.balign 8\n.globl {0}\n{0}:\n.quad {1}\n", name, target);
}

}  // namespace

std::string rewriting_version() {
  std::string sources;
  for (const EmbeddedFile& source : rewriter_source_files()) sources += source.text;
  return sha256(sources);
}

Rewriting::Rewriting(Purpose purpose) : purpose_(purpose) {
  if (purpose == Purpose::checking && kRewritesAssembly) coverage_ = std::make_shared<Coverage>();
}

void Rewriting::add_unit(const std::string& assembly, std::string_view preprocessed) {
  has_main_ |= assembly.find("\nmain:") != std::string::npos;
  if (!kRewritesAssembly) return units_.push_back(assembly);
  if (purpose_ == Purpose::simulating)
    return units_.push_back(instrument_assembly(assembly, Sharing::everything));
  CheckedAssembly checked = prepare_for_checking(coverage_->add_marks(assembly));
  units_.push_back(std::move(checked.code));
  has_assembly_ |= checked.synchronizes;
  predates_atomics_ |=
      checked.synchronizes || std::ranges::any_of(passages_of(preprocessed), has_barrier_or_sync_builtin);
}

std::vector<std::string> Rewriting::finish(CompiledFile& file) {
  bool has_volatile = false;
  for (std::string& unit : units_) has_volatile |= predates_atomics_ && make_volatile_atomic(unit);
  if (has_assembly_) std::ranges::for_each(units_, let_plain_stores_unlock);
  if (has_volatile || has_assembly_)
    file.remarks.push_back(fmt::format(
        "{} were checked with the order that x86-64 gives them, and other processors give less.",
        has_volatile ? has_assembly_ ? "Inline assembly and volatile accesses" : "Volatile accesses"
                     : "The accesses of inline assembly"));
  std::string exports =
      fmt::format(".text\n.globl {0}\n.hidden {0}\n{0}:\n{1}\n.section .note.GNU-stack, \"\", %progbits\n",
                  "__wrap_pthread_create",
                  kRewritesAssembly ? "jmp contend_pthread_create@PLT" : "b contend_pthread_create");
  if (purpose_ == Purpose::checking && has_main_) exports += exported_pointer(kMainSymbol, "main");
  if (purpose_ == Purpose::simulating && kRewritesAssembly)
    exports += exported_pointer(kCounterSymbol, "contend_instructions");
  // The linker puts .lbss behind all other variables.
  if (coverage_ != nullptr)
    exports += exported_pointer(kMarksSymbol, "contend_marks") +
               fmt::format(
                   ".section .lbss, \"awl\", @nobits\n.globl contend_marks\n.hidden "
                   "contend_marks\ncontend_marks:\n.zero {}\n",
                   coverage_->marks() + 1);
  file.coverage = coverage_;
  units_.push_back(exports);
  return std::move(units_);
}

}  // namespace instrument
}  // namespace contend
