#include "engine/audit.hpp"
#include "engine/retag/buffer_pool.hpp"

namespace contend::ON_MACHINE {

void BufferPool::audit() const {
  partitions_.audit(core_);
  std::vector<bool> mapped(buffers_.count());
  for (const EntryId entry : mapping_.audit()) {
    const BufferId buffer = mapping_.value_of(entry).buffer.get();
    const BufferTag tag = mapping_.key_of(entry);
    audit_that(mapping_.is_first_with_its_key(entry), "page {}/{} has two entries", tag.page.relation,
               tag.page.block);
    audit_that(buffers_.inspect(buffer).has(BufferState::kTagValid) && buffers_[buffer].tag.get() == tag,
               "page {}/{} is mapped to buffer {}, which does not carry its tag", tag.page.relation,
               tag.page.block, index_of(buffer));
    mapped[index_of(buffer)] = true;
  }
  for (std::size_t i = 0; i < buffers_.count(); ++i) {
    const auto buffer = static_cast<BufferId>(i);
    const BufferState state = buffers_.inspect(buffer);
    audit_that(state.pins() == 0, "buffer {} is left with {} pins", i, state.pins());
    audit_that(!state.has(BufferState::kLocked | BufferState::kIoInProgress),
               "buffer {} is left locked or in I/O", i);
    audit_that(!state.has(BufferState::kPinCountWaiter),
               "buffer {} is left with a waiter for its cleanup lock", i);
    audit_that(state.usage() <= kMaxUsage, "buffer {} has a usage count of {}", i, state.usage());
    audit_that(state.has(BufferState::kTagValid) == mapped[i],
               "buffer {} has a tag but no entry in the mapping", i);
    audit_that(state.has(BufferState::kValid) == mapped[i] &&
                   (!mapped[i] || pages_.page(i) == buffers_[buffer].tag.get().page),
               "buffer {} does not hold the page of its tag", i);
    buffers_.content_lock(buffer).audit(core_);
  }
  const std::uint64_t taken = core_.total(Count::clock_ticks);
  audit_that(taken % buffers_.count() == clock_->ticks() % buffers_.count(),
             "the backends took {} ticks, but the clock hand has moved {}", taken, clock_->ticks());
}

}  // namespace contend::ON_MACHINE
