#include "engine/freelist/freelist.hpp"

#include "engine/freelist/axis.hpp"

namespace contend::ON_MACHINE {
namespace {

constexpr std::uint64_t kAllocatedTogether = 32;

}  // namespace

std::size_t EntryStore::max_entries(const Core& core, const TableShape& shape) {
  return std::size_t{shape.capacity} + (core.config.hash_growth ? core.config[kHashSpareEntries] : 0);
}

EntryStore::EntryStore(Core& engine_core, const TableShape& table_shape, Strided<EntryHeader> entries)
    : core(engine_core),
      shape(table_shape),
      entries_(entries),
      spare_(core.arena.make<Spare>("ShmemSegHdr")) {}

EntryStore::Batch EntryStore::link(std::uint64_t after, std::uint64_t count) const {
  if (count == 0) return {};
  for (std::uint64_t id = after + 1; id < after + count; ++id) header(EntryId{id}).link.set(EntryId{id + 1});
  return {EntryId{after + 1}, EntryId{after + count}};
}

EntryStore::Batch EntryStore::distribute(std::uint32_t list, std::uint32_t lists) {
  const std::uint64_t filled = core.config.hash_growth ? shape.filled : shape.capacity;
  const std::uint64_t remainder = list < filled % lists && !fault("HASH-1") ? 1 : 0;
  const std::uint64_t count = filled / lists + remainder;
  return link(spare_.issued.add(count) - count, count);
}

EntryStore::Batch EntryStore::allocate(Backend& me) {
  if (!core.config.hash_growth) return {};
  spare_.lock.lock(me);
  const std::uint64_t issued = spare_.issued.get();
  const std::uint64_t count = std::min(kAllocatedTogether, entries_.size() - issued);
  spare_.issued.set(issued + count);
  spare_.lock.unlock();
  return link(issued, count);
}

void EntryStore::list(EntryId first, std::vector<EntryId>& entries) const {
  for (EntryId entry = first; entry != EntryId::none && entries.size() <= issued();
       entry = header(entry).link.get()) {
    entries.push_back(entry);
  }
}

}  // namespace contend::ON_MACHINE
