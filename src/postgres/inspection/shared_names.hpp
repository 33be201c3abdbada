// Names the places in a server's shared memory, in the words of its source.
#pragma once

#include "postgres/inspection/shared_arrays.hpp"

namespace contend::postgres {

class SharedNames {
 public:
  // The server must have started. Entries that its hash tables allocate later have no name.
  SharedNames(const Symbols& symbols, const Inspector& postmaster);

  // Such as "BufferDescriptors[12].state", "XLogCtl.Insert.insertpos_lck" or "LWLock:BufferMapping[5].state".
  // Without `indexes`, each is a star, so that the same field of all elements has one name.
  std::string name_of(std::uint64_t address, bool indexes = true);

  // Such as "LWLock:BufferMapping[5]" or "LWLock:BufferContent at BufferDescriptors[12].content_lock". Any
  // process that has mapped the lock will do.
  std::string name_of_lwlock(std::uint64_t address, const Inspector& process);

  // An array inside a single structure counts as one of its own if it is longer than a cache line. Memory
  // that has no name comes in pages.
  const SharedArray& array_at(std::uint64_t address);

  // Each path is that of a scalar or of an array.
  std::vector<Member> fields_of(const SharedArray& array) const;

 private:
  std::optional<Member> member_at(Dwarf_Die type, std::uint64_t offset) const;
  std::string path_to(Dwarf_Die type, std::uint64_t offset, bool indexes) const;
  void add_fields(const Member& outer, std::vector<Member>& fields) const;

  const Symbols& symbols_;
  std::map<std::uint64_t, SharedArray> arrays_;
  std::map<std::uint64_t, SharedArray> inner_arrays_;
};

}  // namespace contend::postgres
