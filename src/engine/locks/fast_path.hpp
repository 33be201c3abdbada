// The slots in which each backend notes weak relation locks, to keep them out of the shared tables.
//
// The slots come in groups of 16, and a relation may use only the group that its id hashes to, so a search
// costs the same however many slots there are. Up to PostgreSQL 17 there is one group, inside PGPROC. From 18
// the groups of all backends lie in one array, without padding.
#pragma once

#include "engine/locks/lock_table.hpp"
#include "engine/storage/schema.hpp"

namespace contend::ON_MACHINE {

class FastPaths {
 public:
  static constexpr std::uint32_t kGroupSize = 16;

  explicit FastPaths(Core& core);

  std::uint32_t groups() const { return groups_; }
  std::uint32_t group_of(RelationId relation) const { return relation * 49157 & (groups_ - 1); }

  // Returns the lock that protects the owner's slots. The methods below require it.
  LWLock lock(ProcNo owner) const { return records_.lock(owner); }

  void set_in_transaction(ProcNo owner, bool value) const { records_[owner].in_transaction.set(value); }

  struct Grant {
    std::uint32_t slot;
    bool took_slot;  // otherwise the relation had it already, for another mode
  };

  // The relation's group must have a free slot.
  Grant grant(ProcNo owner, RelationId relation, LockMode mode) const;

  // Returns false if the slot no longer has this lock, because a strong locker has taken it.
  bool release(ProcNo owner, std::uint32_t slot, RelationId relation, LockMode mode) const;

  // Frees the relation's slot, and returns a bit for each mode that it held.
  std::uint8_t take(ProcNo owner, RelationId relation) const;

  void audit(const Core& core) const;

 private:
  struct Modes {
    Plain<std::uint64_t> bits{"fpLockBits"};  // three for each slot; a slot without any is free
  };

  struct Slot {
    Plain<RelationId> relation{"fpRelId"};
  };

  struct Record {
    Plain<bool> in_transaction{"fpVXIDLock"};
    Modes modes;
    std::array<Slot, kGroupSize> slots;
  };

  Strided<std::byte> allocate_groups(Core& core) const;
  Plain<std::uint64_t>& modes_of(ProcNo owner, std::uint32_t group) const;
  Plain<RelationId>& relation_in(ProcNo owner, std::uint32_t slot) const;
  std::optional<std::uint32_t> find(ProcNo owner, std::uint32_t group, std::uint64_t modes,
                                    RelationId relation) const;

  std::uint32_t groups_;
  LockedRecords<Record> records_;
  Strided<std::byte> memory_;  // for each backend, the Modes of all its groups and then all its Slots
};

}  // namespace contend::ON_MACHINE
