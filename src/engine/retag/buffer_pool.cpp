// Finding a page, and the steps of replacing one.
#include "engine/retag/buffer_pool.hpp"

namespace contend::ON_MACHINE {
namespace {

const Setting kChecksums(
    "data_checksums", OnOff{}, false,
    "whether pages have checksums, so that reading a page's LSN locks the buffer's header");
const Setting kAtomicLsn("atomic_page_lsn", OnOff{}, false,
                         "whether a page's LSN is read without the header lock even with data_checksums");

TableShape mapping_shape(const EngineConfig& config) {
  // Each partition may hold one entry too many, because `two-lock` inserts before it deletes.
  const std::uint32_t capacity = config.buffers + config.buffer_partitions;
  return {
      "SharedBufHash", "SharedBufHash.buckets",  "SharedBufHash.freeList",    capacity,
      capacity,        config.buffer_partitions, config.costs.mapping_lookup, config.costs.mapping_change};
}

}  // namespace

BufferPool::BufferPool(Core& core, const Schema& schema, Disk& disk, Wal& wal, const WarmPool& warm)
    : core_(core),
      schema_(schema),
      wal_(wal),
      lsn_needs_header_lock_(core.config[kChecksums] && !core.config[kAtomicLsn]),
      buffers_(core),
      io_sleepers_(core.arena.zeroed_array<IoSleepers>("BufferIOCVArray", core.config.buffers)),
      pages_(core.machine, disk, core.config.buffers),
      partitions_(core, "BufferMapping", core.config.buffer_partitions),
      mapping_(core, mapping_shape(core.config)),
      search_(core, buffers_, static_cast<std::uint32_t>(warm.size())),
      clock_(core.make_variant<ClockVariant>(search_)),
      retag_(core.make_variant<RetagVariant>(*this)) {
  restore(warm);
}

void BufferPool::restore(const WarmPool& warm) {
  Backend& me = core_.startup();
  for (std::size_t i = buffers_.count(); i-- > 0;) {
    const auto buffer = static_cast<BufferId>(i);
    if (i >= warm.size()) {
      clock_->add_free(me, buffer);
      continue;
    }
    if (i >= HashChains::kLookAhead)
      mapping_.prefetch_bucket(key_of(warm[i - HashChains::kLookAhead].page).hash);
    const PageKey key = key_of(warm[i].page);
    map(me, key, buffer);
    pages_.restore(i, warm[i].page, schema_.shape(warm[i].page));
    set_tag(buffer, key);
    buffers_.set_bits(me, buffer,
                      BufferState::kValid | BufferState::kTagValid | warm[i].usage * BufferState::kOneUsage);
  }
}

void BufferPool::set_tag(BufferId buffer, const PageKey& page) {
  buffers_[buffer].tag.set(page.key);
  buffers_[buffer].tag_hash.store(short_hash(page), Order::relaxed);
}

// With checksums, PostgreSQL WAL-logs hint bits. That changes a page's LSN under only a shared content lock
// and the header lock, so a reader needs the header lock too.
Lsn BufferPool::page_lsn(Backend& me, BufferId buffer) {
  if (!lsn_needs_header_lock_) return Lsn{pages_.head(index_of(buffer)).lsn};
  const Scope scope("BufferGetLSNAtomic");
  const BufferState state = buffers_.lock_header(me, buffer);
  const Lsn lsn{pages_.head(index_of(buffer)).lsn};
  buffers_.unlock_header(buffer, state);
  return lsn;
}

BufferId BufferPool::get(Backend& me, PageId page, Contents contents) {
  const Scope scope("ReadBuffer");
  ++me.counts[Count::buffer_accesses];
  const PageKey key = key_of(page);
  BufferId buffer = retag_->pin_without_lookup(me, key);
  if (buffer != BufferId::none) return buffer;
  {
    HeldLock partition(me, partition_lock(key), Mode::shared);
    if (const Mapped* mapped = mapping_.find(key)) {
      buffer = mapped->buffer.get();
      retag_->looked_up(me, key, buffer);
      if (fault("BUF-3")) partition.release();
      buffers_.look_at(me, buffer);
      // Pin before unlocking: from then on only the pin keeps the buffer from being retagged.
      if (buffers_.pin(me, buffer)) {
        partition.release();
        buffers_.look_at(me, buffer);
        return buffer;
      }
    }
  }
  if (buffer == BufferId::none) {
    const Scope replacing("BufferAlloc");
    buffer = retag_->install(me, key);
  }
  fill(me, buffer, page, contents);
  return buffer;
}

Victim BufferPool::clean_victim(Backend& me) {
  for (;;) {
    const auto [buffer, state] = [&] {
      const Scope scope("StrategyGetBuffer");
      return clock_->take_victim(me);
    }();
    if (state.has(BufferState::kDirty)) {
      // Waiting for this lock could deadlock: its holder may be waiting for one that our caller holds.
      const LWLock content = buffers_.content_lock(buffer);
      if (!content.try_acquire(me, buffers_.mode_for_writing())) {
        buffers_.unpin(me, buffer);
        continue;
      }
      write_back(me, buffer);
      content.release(me, buffers_.mode_for_writing());
    }
    if (!state.has(BufferState::kTagValid)) return {buffer, std::nullopt};
    return {buffer, key_of(buffers_[buffer].tag.get().page)};
  }
}

void BufferPool::give_back(Backend& me, BufferId buffer) {
  buffers_.unpin(me, buffer);
  clock_->add_free(me, buffer);
}

std::optional<BufferId> BufferPool::map(Backend& me, const PageKey& page, BufferId buffer,
                                        UnlinkedEntry spare) {
  const auto slot = mapping_.insert(me, page, spare);
  if (!slot.is_new && !fault("BUF-4")) return slot.value.buffer.get();
  slot.value.buffer.set(buffer);
  return std::nullopt;
}

bool BufferPool::retag_if_unused(Backend& me, BufferId victim, const std::optional<PageKey>& page) {
  const BufferState state = buffers_.lock_header(me, victim);
  if ((state.pins() != 1 || state.has(BufferState::kDirty)) && !fault("BUF-2")) {
    buffers_.unlock_header(victim, state);
    return false;
  }
  set_tag(victim, page.value_or(PageKey{}));
  buffers_.unlock_header(victim, state.only_pins().with(page ? BufferState::kNewlyTagged : 0));
  return true;
}

void BufferPool::tag_under_header_lock(Backend& me, BufferId victim, const PageKey& page) {
  const BufferState state = buffers_.lock_header(me, victim);
  set_tag(victim, page);
  buffers_.unlock_header(victim, state.with(BufferState::kNewlyTagged));
}

// No header lock is needed: nobody reads the tag of an untagged buffer, and no lookup can find this one until
// the partition lock is released.
void BufferPool::tag_without_header_lock(Backend& me, BufferId victim, const PageKey& page) {
  set_tag(victim, page);
  buffers_.set_bits(me, victim, BufferState::kNewlyTagged);
}

}  // namespace contend::ON_MACHINE
