// Finds out what lies where in a server's main segment of shared memory.
//
//  1. The server's own index gives the bounds of its named allocations.
//  2. A global variable that points into the segment gives a name and a type, and so does a pointer in a
//     structure that was found that way. What it points to is taken to reach up to the next thing found.
//  3. The buckets and the entries of hash tables are found by walking them.
//
// So a structure that a patch or an extension adds is found like any other.
#pragma once

#include "postgres/inspection/variable.hpp"

namespace contend::postgres {

// A single structure is an array of one.
struct SharedArray {
  std::string name;  // "BufferDescriptors", "ProcGlobal.xids", "SharedBufHash.entries"
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t stride = 0;
  std::optional<Dwarf_Die> type{};  // of an element, if it is known
  std::uint64_t header = 0;         // the bytes of an element that come before that type

  std::uint64_t count() const { return (end - start + stride - 1) / stride; }
};

// By start. They do not overlap.
std::map<std::uint64_t, SharedArray> find_shared_arrays(const Symbols& symbols, const Inspector& postmaster);

struct Member {
  std::string path;  // ".state", or empty for the only member of a structure and for the first of a union
  std::uint64_t offset;
  Dwarf_Die type;
};

// Empty unless the type is a structure or a union. A union's other members are taken for padding.
std::vector<Member> members_of(const Symbols& symbols, Dwarf_Die type);

inline bool is_array(Dwarf_Die type) { return dwarf_tag(&type) == DW_TAG_array_type; }

}  // namespace contend::postgres
