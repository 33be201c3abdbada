#include "engine/freelist/hash_table.hpp"

#include "engine/audit.hpp"

namespace contend::ON_MACHINE {

HashChains::HashChains(Core& core, const TableShape& shape, Strided<EntryHeader> entries)
    : store_(core, shape, entries),
      freelist_(core.make_variant<FreelistVariant>(store_)),
      buckets_(core.arena.zeroed_array<Bucket>(shape.buckets_name,
                                               std::bit_ceil(std::max(shape.capacity, shape.partitions)))) {}

std::vector<EntryId> HashChains::audit() const {
  const char* name = store_.shape.name;
  std::vector<bool> seen(store_.issued() + 1);
  const auto meet = [&](EntryId entry) {
    const auto id = static_cast<std::size_t>(entry);
    audit_that(id < seen.size() && !seen[id], "{}: entry {} is in two places", name, id);
    seen[id] = true;
  };

  for (std::size_t i = 0; i < buckets_.size(); ++i) {
    if (const EntryId later = buckets_[(i + kLookAhead) & (buckets_.size() - 1)].head.get();
        later != EntryId::none)
      __builtin_prefetch(&store_.header(later));
    for (EntryId entry = buckets_[i].head.get(); entry != EntryId::none;
         entry = store_.header(entry).link.get()) {
      meet(entry);
      audit_that(&bucket(store_.header(entry).hash.get()) == &buckets_[i].head,
                 "{}: an entry is in the wrong chain", name);
    }
  }
  std::vector<EntryId> chained;  // in the order of memory, which the caller's checks then follow
  for (std::size_t id = 1; id < seen.size(); ++id) {
    if (seen[id]) chained.push_back(EntryId{id});
  }
  const FreelistVariant::Census census = freelist_->census();
  for (const EntryId entry : census.unused) meet(entry);
  const std::size_t lost = store_.issued() - chained.size() - census.unused.size();
  audit_that(lost == 0, "{}: {} entries are in no chain and no free list", name, lost);
  audit_that(!census.counts_negative, "{}: a free list counts fewer than no entries in use", name);
  audit_that(census.in_use == std::ssize(chained), "{}: the free lists count {} entries in use, but {} are",
             name, census.in_use, chained.size());
  return chained;
}

}  // namespace contend::ON_MACHINE
