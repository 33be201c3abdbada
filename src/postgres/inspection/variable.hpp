// A typed place in a process of the server, as a debugger sees it.
//
// A step that leads nowhere, such as to a member that this release lacks or through a null pointer, gives an
// empty variable. Its steps do too, and its value is 0.
#pragma once

#include "postgres/inspection/symbols.hpp"

namespace contend::postgres {

class Variable {
 public:
  Variable() = default;
  Variable(const Symbols& symbols, const Inspector& process, std::optional<Dwarf_Die> type,
           std::uint64_t address)
      : symbols_(&symbols),
        process_(&process),
        type_(address != 0 ? type : std::nullopt),
        address_(address) {}

  static Variable global(const Symbols& symbols, const Inspector& process, std::string_view name);

  explicit operator bool() const { return type_.has_value(); }

  // A member of a structure, or of the one that this points to.
  Variable operator[](std::string_view member) const;

  // An element of an array, or of the one that this points to.
  Variable element(std::uint64_t index = 0) const;

  // The structure of that name at an address of the same process.
  Variable structure_at(std::string_view name, std::uint64_t address) const;

  std::uint64_t address() const { return type_ ? address_ : 0; }
  std::uint64_t size() const { return instrument::size_of(type_); }
  std::optional<Dwarf_Die> type() const { return type_; }

  // The value of a pointer, or of an integer that is not negative.
  std::uint64_t number() const;

  // The string in an array of characters, or that this points to.
  std::string text(std::size_t max_length = 256) const;

  // For an HTAB: the addresses of its segments of buckets, and of the elements in those. An element begins
  // with a HASHELEMENT.
  std::vector<std::uint64_t> hash_segments() const;
  std::vector<std::uint64_t> hash_elements(bool with_free_ones = false) const;

 private:
  int tag() const;

  const Symbols* symbols_ = nullptr;
  const Inspector* process_ = nullptr;
  std::optional<Dwarf_Die> type_;
  std::uint64_t address_ = 0;
};

// Empty if this build has no such structure or member.
std::optional<std::uint64_t> offset_of(const Symbols& symbols, const Inspector& process,
                                       std::string_view structure, std::string_view member);

inline constexpr std::uint64_t kHashElementHeader = 16;

}  // namespace contend::postgres
