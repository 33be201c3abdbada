// A shared hash table with chained buckets that is never resized: PostgreSQL's partitioned dynahash.
//
// Bucket and partition both come from the low bits of the hash, so a chain lies inside one partition. The
// caller holds that partition's lock: shared to find, exclusive to change.
#pragma once

#include <bit>

#include "engine/freelist/freelist.hpp"

namespace contend::ON_MACHINE {

template <class Key>
struct Hashed {
  Key key;
  std::uint32_t hash;
};

// An entry that has left its chain, and is in no free list either.
struct UnlinkedEntry {
  EntryId id = EntryId::none;
  std::uint32_t hash = 0;
};

// What does not depend on the types of key and value.
class HashChains {
 public:
  std::uint32_t partition_of(std::uint32_t hash) const { return hash & (store_.shape.partitions - 1); }

  // Checks that each entry is in one chain or one free list, and returns those in chains.
  std::vector<EntryId> audit() const;

  // Filling or auditing a large table is dominated by cache misses, so both prefetch this many steps ahead.
  static constexpr std::size_t kLookAhead = 16;
  void prefetch_bucket(std::uint32_t hash) const { __builtin_prefetch(&bucket(hash)); }

 protected:
  HashChains(Core& core, const TableShape& shape, Strided<EntryHeader> entries);

  Plain<EntryId>& bucket(std::uint32_t hash) const { return buckets_[hash & (buckets_.size() - 1)].head; }

  EntryStore store_;
  std::unique_ptr<FreelistVariant> freelist_;

 private:
  struct Bucket {
    Plain<EntryId> head{"head"};
  };

  Strided<Bucket> buckets_;
};

// A Value holds its fields as Plain. All zeroes must be a valid Value. The value of a newly inserted entry is
// not initialized.
template <class Key, class Value>
class HashTable : public HashChains {
 public:
  struct Slot {
    Value& value;
    bool is_new;
  };

  HashTable(Core& core, const TableShape& shape) : HashChains(core, shape, allocate(core, shape)) {}

  Value* find(const Hashed<Key>& wanted) const {
    machine::work(store_.shape.lookup_work);
    const EntryId found = search(wanted).entry;
    return found == EntryId::none ? nullptr : &entry(found).value;
  }

  // Finds the key or adds it, in the `spare` entry if there is one. An unused spare goes to a free list.
  Slot insert(Backend& me, const Hashed<Key>& wanted, UnlinkedEntry spare = {}) {
    const Scope scope("hash_insert");
    machine::work(store_.shape.change_work);
    const Place place = search(wanted);
    if (spare.id != EntryId::none) freelist_->recount(me, spare.hash, wanted.hash);
    if (place.entry != EntryId::none) {
      if (spare.id != EntryId::none) freelist_->give(me, wanted.hash, spare.id);
      return {entry(place.entry).value, false};
    }

    const EntryId id = spare.id != EntryId::none ? spare.id : freelist_->take(me, wanted.hash);
    expect(id != EntryId::none,
           "out of shared memory: a hash table found no entry for an insert within its capacity");
    Entry& added = entry(id);
    added.header.link.set(EntryId::none);
    added.header.hash.set(wanted.hash);
    added.key.set(wanted.key);
    place.link->set(id);
    return {added.value, true};
  }

  // The key must be there.
  UnlinkedEntry unlink(const Hashed<Key>& unwanted) {
    machine::work(store_.shape.change_work);
    const Place place = search(unwanted);
    expect(place.entry != EntryId::none, "a hash table has lost an entry that was to be deleted");
    place.link->set(entry(place.entry).header.link.get());
    return {place.entry, unwanted.hash};
  }

  void erase(Backend& me, const Hashed<Key>& unwanted) {
    const Scope scope("hash_delete");
    freelist_->give(me, unwanted.hash, unlink(unwanted).id);
  }

  // For audits.
  Key key_of(EntryId id) const { return entry(id).key.get(); }
  const Value& value_of(EntryId id) const { return entry(id).value; }
  bool is_first_with_its_key(EntryId id) const {
    return search({key_of(id), entry(id).header.hash.get()}).entry == id;
  }

 private:
  struct Entry {
    EntryHeader header;
    Plain<Key> key{"key"};
    Value value;
  };

  // The entry, and the link that leads to it; without an entry, the last link of the chain.
  struct Place {
    Plain<EntryId>* link;
    EntryId entry;
  };

  static Strided<EntryHeader> allocate(Core& core, const TableShape& shape) {
    const Strided<Entry> entries =
        core.arena.zeroed_array<Entry>(shape.name, EntryStore::max_entries(core, shape));
    return {reinterpret_cast<std::byte*>(&entries[0]), entries.size(), entries.stride()};
  }

  Entry& entry(EntryId id) const { return reinterpret_cast<Entry&>(store_.header(id)); }

  Place search(const Hashed<Key>& wanted) const {
    Plain<EntryId>* link = &bucket(wanted.hash);
    for (;;) {
      const EntryId id = link->get();
      if (id == EntryId::none) return {link, id};
      Entry& candidate = entry(id);
      if (candidate.header.hash.get() == wanted.hash && candidate.key.get() == wanted.key) return {link, id};
      link = &candidate.header.link;
    }
  }
};

}  // namespace contend::ON_MACHINE
