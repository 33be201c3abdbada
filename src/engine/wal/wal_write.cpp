// Getting the log from its buffers to the device.
#include "engine/audit.hpp"
#include "engine/wal/wal.hpp"

namespace contend::ON_MACHINE {

// `flushed` is stored last and loaded first, so a reader without a lock never sees it ahead of `written`.
// Acquiring `written` keeps the reuse of a WAL buffer behind the write of its old page.
void Wal::look_at_results(Backend& me) const {
  me.flushed = positions_.flushed.load(Order::acquire);
  me.written = positions_.written.load(Order::acquire);
}

// PostgreSQL 17 still takes info_lck here, to update the request, but stores the results after releasing it.
void Wal::publish_results(Backend& me) {
  positions_.lock.lock(me);
  if (atomic_positions_) positions_.lock.unlock();
  positions_.written.store(me.written, Order::release);
  positions_.flushed.store(me.flushed, Order::release);
  if (!atomic_positions_) positions_.lock.unlock();
}

Lsn Wal::exchange_positions(Backend& me, Lsn wanted) {
  Lsn requested{};
  {
    const SpinGuard guard(me, positions_.lock);
    if (!atomic_positions_) look_at_results(me);
    requested = positions_.requested.get();
    if (wanted > requested) positions_.requested.set(requested = wanted);
  }
  if (atomic_positions_) look_at_results(me);
  return requested;
}

void Wal::request_write(Backend& me, Lsn lsn) {
  const Scope scope("XLogSetAsyncXactLSN");
  exchange_positions(me, lsn);
  if (geometry.page_number(lsn) < geometry.page_number(me.flushed) + wake_after_pages_) return;
  // The writer resets the latch before it takes info_lck, so either we find it reset or it finds our request.
  if (writer_latch_.is_set.load(Order::relaxed)) return;
  writer_latch_.is_set.store(true, Order::relaxed);
  machine::interrupt_rest(core.config.wal_writer());
}

bool Wal::check_written(Backend& me, Lsn lsn) {
  if (lsn > me.written) exchange_positions(me, lsn);
  return lsn <= me.written;
}

void Wal::write(Backend& me, Lsn lsn) {
  const HeldLock writing(me, write_lock_, Mode::exclusive);
  look_at_results(me);
  if (lsn > me.written) write_locked(me, lsn, Sync::no);
}

void Wal::flush(Backend& me, Lsn lsn) {
  if (lsn <= me.flushed) return;
  const Scope scope("XLogFlush");
  Lsn safe{};
  do {
    if (atomic_positions_) look_at_results(me);
    if (lsn <= me.flushed) return;
    // Take along whatever others have asked for.
    const Lsn target = std::max(lsn, exchange_positions(me, Lsn{}));
    if (lsn <= me.flushed) return;
    safe = fault("WAL-3") ? target : variant_->wait_for_insertions(me, target);
    // Whoever holds the lock now has probably flushed our record too when it releases it, so look again.
  } while (!write_lock_.acquire_or_wait(me));

  if (fault("WAL-3")) safe = variant_->wait_for_insertions(me, safe);
  look_at_results(me);
  if (lsn > me.flushed) {
    if (config_.commit_delay > 0ns && count_writers_(me) >= config_.commit_siblings) {
      const Waiting delay(Wait::io, {"CommitDelay", &positions_});
      machine::wait_for_io(config_.commit_delay);
      safe = variant_->wait_for_insertions(me, safe);
    }
    write_locked(me, std::max(safe, me.written), Sync::yes);
  }
  write_lock_.release(me, Mode::exclusive);
}

// PostgreSQL writes whole pages, with whatever is being copied beyond `upto`. Stopping there keeps this free
// of races.
void Wal::write_locked(Backend& me, Lsn upto, Sync sync) {
  const Scope scope("XLogWrite");
  while (me.written < upto) {
    const Lsn segment_end{round_up(offset_of(me.written) + 1, config_.segment_size)};
    const Lsn end = std::min(upto, segment_end);
    const std::uint64_t whole_pages = round_up(end - geometry.page_start(me.written), geometry.page_size());
    machine::work(me.costs.file_write * static_cast<std::int64_t>(whole_pages / geometry.page_size()));
    ring.read(me.written, end, [&](Lsn at, std::span<const std::byte> bytes) {
      expect(store_.write(offset_of(at), bytes), "the host could not write the WAL file; is its disk full?");
    });
    me.written = end;
    // A finished segment is synced at once, so that no later flush has to open it again.
    if (end == segment_end) sync_written(me);
  }
  if (sync == Sync::yes && me.flushed < me.written) sync_written(me);
  publish_results(me);
}

void Wal::sync_written(Backend& me) {
  const std::uint64_t bytes = me.written - geometry.page_start(me.flushed);
  ++me.counts[Count::wal_flushes];
  const Waiting waiting(Wait::io, {"WALSync", &positions_});
  expect(store_.sync(), "the host could not sync the WAL file");
  Duration time = config_.sync_latency;
  if (config_.bytes_per_second > 0) {
    const auto whole_pages = static_cast<double>(round_up(bytes, geometry.page_size()));
    time += Duration(
        static_cast<std::int64_t>(whole_pages * 1e9 / static_cast<double>(config_.bytes_per_second)));
  }
  if (time > 0ns) machine::wait_for_io(time);
  me.flushed = me.written;
  durable_.set(me.flushed);
}

void Wal::run_writer(Backend& me) {
  writer_latch_.is_set.store(false, Order::relaxed);
  while (machine::rest(config_.writer_delay)) {
    writer_latch_.is_set.store(false, Order::relaxed);
    write_in_background(me);
  }
}

void Wal::write_in_background(Backend& me) {
  const Scope scope("XLogBackgroundFlush");
  const Lsn requested = exchange_positions(me, Lsn{});
  if (requested <= me.flushed) return;
  flush(me, requested);
  variant_->prepare_ahead(me);
}

LogContents Wal::audit() {
  write_lock_.audit(core);
  const Lsn end = variant_->audit();
  const std::uint64_t inserted = core.total(Count::wal_bytes);
  audit_that(end - first_lsn() == inserted, "the log is {} bytes long, but the backends inserted {}",
             end - first_lsn(), inserted);
  flush(core.startup(), end);
  LogContents contents = read_log(store_, geometry, end);
  const std::uint64_t records = core.total(Count::wal_records);
  audit_that(!contents.whole || contents.records == records,
             "the log has {} records, but the backends inserted {}", contents.records, records);
  return contents;
}

}  // namespace contend::ON_MACHINE
