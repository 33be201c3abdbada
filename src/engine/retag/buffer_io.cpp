// Reading and writing pages. A buffer has one I/O at a time, and no partition lock is held during it.
#include "engine/retag/buffer_pool.hpp"
#include "engine/sleepers.hpp"
#include "engine/wal/wal.hpp"

namespace contend::ON_MACHINE {

// Returns false if another backend has done this I/O meanwhile.
bool BufferPool::start_io(Backend& me, BufferId buffer, Io io) {
  Plain<ProcNo>& sleepers = io_sleepers_[index_of(buffer)].first;
  BufferState state = buffers_.lock_header(me, buffer);
  while (state.has(BufferState::kIoInProgress)) {
    prepare_to_sleep(me, state.has(BufferState::kIoAwaited) ? sleepers.get() : kNoProc);
    sleepers.set(me.number);
    buffers_.unlock_header(buffer, state.with(BufferState::kIoAwaited));
    sleep_until_woken(me, Wait::io, {"BufferIO", &sleepers});
    state = buffers_.lock_header(me, buffer);
  }
  const bool needed = io == Io::input ? !state.has(BufferState::kValid) : state.has(BufferState::kDirty);
  buffers_.unlock_header(
      buffer, needed ? state.with(BufferState::kIoInProgress).without(BufferState::kJustDirtied) : state);
  return needed;
}

void BufferPool::finish_io(Backend& me, BufferId buffer, Io io) {
  BufferState state = buffers_.lock_header(me, buffer).without(BufferState::kIoInProgress);
  if (io == Io::input) state = state.with(BufferState::kValid);
  if (io == Io::output && !state.has(BufferState::kJustDirtied)) state = state.without(BufferState::kDirty);
  const ProcNo sleepers =
      state.has(BufferState::kIoAwaited) ? io_sleepers_[index_of(buffer)].first.get() : kNoProc;
  buffers_.unlock_header(buffer, state.without(BufferState::kIoAwaited));
  wake_sleepers(me, sleepers);
}

void BufferPool::fill(Backend& me, BufferId buffer, PageId page, Contents contents) {
  if (!start_io(me, buffer, Io::input)) return;
  const Scope scope("smgrread");
  if (contents == Contents::empty) {
    machine::work(me.costs.file_write);
    pages_.format(index_of(buffer), page, schema_.shape(page));
  } else {
    machine::work(me.costs.file_call);
    ++me.counts[Count::buffer_misses];
    pages_.read(index_of(buffer), page, schema_.shape(page));
  }
  finish_io(me, buffer, Io::input);
}

// The caller has a pin and the content lock.
void BufferPool::write_back(Backend& me, BufferId buffer) {
  const Scope scope("FlushBuffer");
  if (!start_io(me, buffer, Io::output)) return;
  const Lsn last_change{pages_.head(index_of(buffer)).lsn};
  wal_.flush(me, last_change);
  expect(wal_.is_durable(last_change), "a page was about to be written ahead of its WAL");
  machine::work(me.costs.file_write);
  pages_.write(index_of(buffer));
  ++me.counts[Count::buffer_writes];
  finish_io(me, buffer, Io::output);
}

void BufferPool::checkpoint(Backend& me) {
  const Scope scope("BufferSync");
  for (std::uint32_t i = 0; i < buffers_.count(); ++i) {
    const auto buffer = static_cast<BufferId>(i);
    const BufferState state = buffers_.lock_header(me, buffer);
    if (!state.has(BufferState::kDirty)) {
      buffers_.unlock_header(buffer, state);
      continue;
    }
    buffers_.pin_and_unlock_header(me, buffer, state);
    {
      const HeldLock content(me, buffers_.content_lock(buffer), buffers_.mode_for_writing());
      write_back(me, buffer);
    }
    buffers_.unpin(me, buffer);
  }
}

}  // namespace contend::ON_MACHINE
