// Gets its victims before it takes the extension lock: PostgreSQL from 16, after Andres Freund's patches.
//
//  1. Get a victim for one page, and one more for each waiter, up to 64. Free each from its old page.
//  2. Under the lock: read the file's length, map each victim to its new block and mark it as in I/O, and
//     make the file longer in one call.
//  3. Without the lock: make the pages valid. Keep the first, and enter the others in the free space map.
//
// A victim is pinned and has no tag between steps 1 and 2, so nobody finds it and no sweep takes it. The
// length is read and changed under the lock, so each block has one owner. Writing dirty victims and flushing
// the WAL for them now happens in parallel. The price: a waiter never asks the map again, so pages may be
// added that are not needed, and a backend pins many buffers at once.
#include "engine/extend/extend.hpp"

namespace contend::ON_MACHINE {
namespace {

constexpr std::uint32_t kMaxPages = 64;

class VictimsFirst final : public ExtendVariant {
 public:
  // All clients together must not pin the whole pool.
  explicit VictimsFirst(const Extender& extender)
      : pool_(extender.pool),
        schema_(extender.schema),
        max_pages_(std::clamp(pool_.buffers().count() / (extender.core.config.clients + 1), 1U, kMaxPages)) {}

  TargetPage extend(Backend& me, const GrowingTable& table) override {
    std::array<Backend::Pin, kMaxPages> room{};
    const auto victims = std::span(room).first(std::min(max_pages_, 1 + table.count_waiters(me)));
    for (Backend::Pin& victim : victims) victim = set_pin_aside(me, take_victim(me));

    const std::uint32_t first = add_blocks(me, table, victims);

    for (std::uint32_t i = 0; i < victims.size(); ++i) {
      me.pins.add(victims[i]);
      make_valid(me, victims[i].buffer, {table.relation, first + i});
      if (i > 0) pool_.buffers().unpin(me, victims[i].buffer);
    }
    for (std::uint32_t i = 1; i < victims.size(); ++i) table.free_space.add(me, first + i);
    return {me, pool_, first, victims.front().buffer};
  }

 private:
  // Returns a pinned buffer that has no page.
  BufferId take_victim(Backend& me) {
    const Scope scope("GetVictimBuffer");
    Victim victim = pool_.clean_victim(me);
    while (victim.page && !evict(me, victim.buffer, *victim.page)) {
      pool_.buffers().unpin(me, victim.buffer);
      victim = pool_.clean_victim(me);
    }
    return victim.buffer;
  }

  // Fails if another backend has pinned or dirtied the victim meanwhile.
  bool evict(Backend& me, BufferId victim, const PageKey& page) {
    const HeldLock partition(me, pool_.partition_lock(page), Mode::exclusive);
    const bool is_unused = pool_.retag_if_unused(me, victim, std::nullopt);
    if (is_unused) pool_.unmap(me, page);
    return is_unused;
  }

  // Takes the pin off the backend's short list of pins until it is needed. The buffer stays pinned.
  static Backend::Pin set_pin_aside(Backend& me, BufferId buffer) {
    Backend::Pin& listed = *me.pins.find(buffer);
    const Backend::Pin pin = listed;
    me.pins.remove(listed);
    return pin;
  }

  // Returns the first new block.
  std::uint32_t add_blocks(Backend& me, const GrowingTable& table, std::span<const Backend::Pin> victims) {
    const std::uint32_t too_early = fault("EXT-1") ? table.length() : 0;
    const ExtensionLock held(me, table);
    const std::uint32_t first = fault("EXT-1") ? too_early : table.length();
    std::uint32_t end = first;
    for (const Backend::Pin& victim : victims) {
      const PageKey page = key_of({table.relation, end++});
      const HeldLock partition(me, pool_.partition_lock(page), Mode::exclusive);
      expect(!pool_.map(me, page, victim.buffer), "a block of a table was handed out twice");
      pool_.tag_under_header_lock(me, victim.buffer, page);
      const BufferState state = pool_.buffers().lock_header(me, victim.buffer);
      pool_.buffers().unlock_header(victim.buffer, state.with(BufferState::kIoInProgress));
    }
    table.grow_file(me, first, end - first);
    return first;
  }

  // Nobody knows the block's number yet, so nobody waits for this I/O.
  void make_valid(Backend& me, BufferId buffer, PageId page) {
    pool_.pages().format(index_of(buffer), page, schema_.shape(page));
    const BufferState state = pool_.buffers().lock_header(me, buffer);
    expect(!state.has(BufferState::kIoAwaited), "a backend asked for a new page before it was handed out");
    pool_.buffers().unlock_header(buffer,
                                  state.without(BufferState::kIoInProgress).with(BufferState::kValid));
  }

  BufferPool& pool_;
  const Schema& schema_;
  std::uint32_t max_pages_;
};

const Register<VictimsFirst> kVictimsFirstVariant(
    {.name = "victims-first",
     .summary = "finds victims before the lock, and adds up to 64 pages at once (16)"});

}  // namespace
}  // namespace contend::ON_MACHINE
