#include "engine/extend/extend.hpp"

#include "engine/audit.hpp"

namespace contend::ON_MACHINE {
namespace {

// PostgreSQL writes zeroes for up to this many pages, and has the file system allocate more without writing.
constexpr std::uint32_t kMaxWrittenPages = 8;

}  // namespace

GrowingTable::GrowingTable(const Extender& extender, RelationId table)
    : relation(table),
      free_space(extender.pool, table),
      pool_(extender.pool),
      locks_(extender.locks.table()),
      zero_page_(extender.zero_page),
      key_(lock_key(LockTag::Kind::extension, table)),
      file_(extender.core.arena.make<File>("relation file")) {}

void GrowingTable::set_length(std::uint32_t first, std::uint32_t pages) const {
  expect(file_.blocks.exchange(first + pages) == first, "a block of a table was handed out twice");
}

TargetPage GrowingTable::add_page(Backend& me) const {
  const std::uint32_t block = length();
  const BufferId buffer = pool_.extend(me, {relation, block});
  machine::read_range(zero_page_);
  set_length(block, 1);
  return {me, pool_, block, buffer};
}

void GrowingTable::grow_file(Backend& me, std::uint32_t first, std::uint32_t pages) const {
  const Scope scope("smgrzeroextend");
  machine::work(me.costs.file_call);
  for (std::uint32_t i = 0; pages <= kMaxWrittenPages && i < pages; ++i) machine::read_range(zero_page_);
  set_length(first, pages);
}

Extender::Extender(Core& engine_core, const Schema& tables, BufferPool& buffer_pool,
                   LockManager& lock_manager)
    : core(engine_core),
      schema(tables),
      pool(buffer_pool),
      locks(lock_manager),
      zero_page(&core.arena.allocate("zero page", 1, kPageSize)[0], kPageSize),
      variant_(core.make_variant<ExtendVariant>(*this)) {
  tables_.reserve(schema.append_tables().size());
  for (const AppendTable& table : schema.append_tables()) tables_.emplace_back(*this, table.heap);
}

const GrowingTable* Extender::find(RelationId relation) const {
  const auto found = std::ranges::find(tables_, relation, &GrowingTable::relation);
  return found == tables_.end() ? nullptr : &*found;
}

TargetPage Extender::next_target(Backend& me, RelationId relation, std::uint32_t full) const {
  const GrowingTable& table = *find(relation);
  if (const std::optional<std::uint32_t> block = table.free_space.replace(me, full))
    return TargetPage(*block);
  const Scope scope("RelationAddBlocks");
  return variant_->extend(me, table);
}

void Extender::audit() const {
  for (std::uint32_t i = 0; !tables_.empty() && i < pool.buffers().count(); ++i) {
    const PageId page = pool.buffers()[static_cast<BufferId>(i)].tag.get().page;
    const GrowingTable* table = find(page.relation);
    audit_that(table == nullptr || page.block < table->length() || page.block == FreeSpaceMap::kOwnBlock,
               "page {}/{} is in the pool, but beyond the end of its file", page.relation, page.block);
  }
}

}  // namespace contend::ON_MACHINE
