// Describes a server's shared memory to the recorder of cache lines, as the engine's arena describes itself.
#pragma once

#include "machine/arena.hpp"
#include "postgres/inspection/relation_names.hpp"
#include "postgres/inspection/shared_names.hpp"
#include "profiler/profile.hpp"

namespace contend::postgres {

class SharedRegions {
 public:
  SharedRegions(SharedNames& places, RelationNames& relations, Inspector postmaster)
      : places_(places), relations_(relations), postmaster_(std::move(postmaster)) {}

  // The buffers and their descriptors make one region for each relation.
  const Arena::Region* at(std::uint64_t address);

  // Adds the line's first field to its name, and puts the page in place of a buffer's number. The first
  // of the backends that knows its relation names it.
  void complete_name(profiler::HotLine& line, std::span<const Inspector> backends);

 private:
  SharedNames& places_;
  RelationNames& relations_;
  const Inspector postmaster_;
  std::map<std::pair<const SharedArray*, std::uint64_t>, Arena::Region> regions_;  // by array and file
};

}  // namespace contend::postgres
