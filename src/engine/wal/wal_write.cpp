// Getting the log from its buffers to the device.
#include "engine/audit.hpp"
#include "engine/wal/wal.hpp"

namespace contend::ON_MACHINE {

void Wal::look_at_results(Backend& me) const {
  me.written = positions_.written.get();
  me.flushed = positions_.flushed.get();
}

Lsn Wal::exchange_positions(Backend& me, Lsn wanted) {
  const SpinGuard guard(me, positions_.lock);
  look_at_results(me);
  const Lsn requested = positions_.requested.get();
  if (wanted <= requested) return requested;
  positions_.requested.set(wanted);
  return wanted;
}

void Wal::request_write(Backend& me, Lsn lsn) { exchange_positions(me, lsn); }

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
    // Take along whatever others have asked for.
    const Lsn target = std::max(lsn, exchange_positions(me, Lsn{}));
    if (lsn <= me.flushed) return;
    safe = fault("WAL-3") ? target : variant_->wait_for_insertions(me, target);
    // Whoever holds the lock now has probably flushed our record too by the time it lets go, so look again.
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
  machine::work(me.costs.file_call);
  ring.read(me.written, upto, [&](Lsn at, std::span<const std::byte> bytes) {
    expect(store_.write(offset_of(at), bytes), "the host could not write the WAL file; is its disk full?");
  });
  me.written = upto;
  if (sync == Sync::yes) {
    wait_for_device(me, upto - geometry.page_start(me.flushed));
    me.flushed = upto;
    durable_.set(upto);
  }
  const SpinGuard guard(me, positions_.lock);
  positions_.written.set(me.written);
  positions_.flushed.set(me.flushed);
}

void Wal::wait_for_device(Backend& me, std::uint64_t bytes) {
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
}

void Wal::write_in_background(Backend& me) {
  const Scope scope("XLogBackgroundFlush");
  flush(me, exchange_positions(me, Lsn{}));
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
