// The debug information of a running server: of its program, and of the libraries that its processes load.
#pragma once

#include <map>
#include <memory>

#include "instrument/dwarf.hpp"
#include "postgres/inspection/inspector.hpp"
#include "support/descriptor.hpp"

namespace contend::postgres {

using instrument::SourceFrame;

// Only one thread may use it.
class Symbols {
 public:
  // The variables and types are those of the modules that this process has loaded.
  explicit Symbols(const Inspector& postmaster);

  // The source of the call that returns to this address in that process, the innermost inlined function
  // first. It is empty for code without debug information, such as the hooks. Equal code gives the same
  // object.
  const std::vector<SourceFrame>& frames_at(std::uint64_t return_address, const Inspector& process);

  // The same for a whole stack.
  std::vector<SourceFrame> frames_of(std::span<const std::uint64_t> stack, const Inspector& process);

  struct Global {
    std::uint64_t address;
    Dwarf_Die entry;
  };

  // With the static variables of each file.
  const std::multimap<std::string_view, Global>& globals() const { return globals_; }

  // A structure, by its own name or by a typedef's.
  std::optional<Dwarf_Die> type_named(std::string_view name) const;

  // The type of a variable, a member, an array's element or a pointer's target, with all its members.
  std::optional<Dwarf_Die> type_of(Dwarf_Die entry) const;

  // From the program's table of symbols, or 0.
  std::uint64_t address_of_function(std::string_view name) const;

 private:
  struct Module {
    explicit Module(const std::string& path);

    Descriptor file;
    std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf;
    std::unordered_map<std::uint64_t, std::vector<SourceFrame>> frames;  // by offset
  };

  struct Loaded {
    std::uint64_t base;
    std::uint64_t end;
    Module* module;
  };

  std::vector<Loaded> load(const Inspector& process);
  void index(const Loaded& loaded);

  std::map<std::string, Module> modules_;
  std::vector<Loaded> inherited_;
  std::unordered_map<int, std::vector<Loaded>> loaded_by_;
  std::multimap<std::string_view, Global> globals_;
  std::unordered_map<std::string_view, Dwarf_Die> types_;
};

}  // namespace contend::postgres
