// The write-ahead log, and the `wal` axis: how backends get their records into its buffers.
//
// Always: flushed <= written <= fully copied <= reserved, and none of them goes back.
#pragma once

#include "engine/lwlock/lwlock.hpp"
#include "engine/storage/wal_reader.hpp"
#include "engine/wal/ring.hpp"
#include "machine/waiting/spinlock.hpp"

namespace contend::ON_MACHINE {

class Wal;

class WalVariant : public Pluggable<WalVariant, Wal> {
 public:
  static constexpr const char* kAxis = "wal";

  // Copies the record into the log. Returns nothing, and inserts nothing, if Wal::needs_image is true under
  // the variant's lock.
  virtual std::optional<Reservation> insert(Backend& me, const WalRecord& record) = 0;

  // Logs `record` and leaves the rest of the segment unused. Returns nothing at a segment's start.
  virtual std::optional<Reservation> switch_segment(Backend& me, const WalRecord& record) = 0;

  // Calls Wal::set_redo with the end of the log, while nobody inserts.
  virtual void start_checkpoint(Backend& me) = 0;

  // Returns a point below which every record is fully copied: `upto`, or a later one if that needs no
  // waiting. It does not block if `upto` was returned before. Otherwise the caller must not hold
  // WALWriteLock, which inserters may need.
  virtual Lsn wait_for_insertions(Backend& me, Lsn upto) = 0;

  // The WAL writer's chance to prepare pages ahead of the inserters.
  virtual void prepare_ahead(Backend& /*me*/) {}

  // Whether backends read the written and flushed positions without info_lck, as from PostgreSQL 17.
  virtual bool has_atomic_positions() const { return false; }

  // At rest. Checks the variant's locks and returns the end of the log.
  virtual Lsn audit() const = 0;
};

// The end of the reserved space, for the variants that keep it under a lock.
class InsertPosition {
 public:
  // In usable bytes. Turning them into LSNs divides, and is best done after unlocking.
  struct Span {
    std::uint64_t start;
    std::uint64_t end;
    std::uint64_t previous;  // 0 before the first record

    Reservation in(const WalGeometry& geometry) const {
      return {geometry.start_lsn(start), geometry.end_lsn(end),
              previous == 0 ? Lsn{} : geometry.start_lsn(previous)};
    }
  };

  void start_at(std::uint64_t position) { positions_.set({position, 0}); }
  std::uint64_t current() const { return positions_.get().current; }

  Span reserve(std::uint64_t size) {
    const auto [start, previous] = positions_.get();
    positions_.set({start + size, start});
    return {start, start + size, previous};
  }

 private:
  // A processor reads both at once, and writes both at once.
  struct Positions {
    std::uint64_t current;
    std::uint64_t previous;
  };

  Plain<Positions> positions_{"CurrBytePos"};
};

class Wal {
 public:
  // A page that a record changes, as it is after the change.
  struct ChangedPage {
    Lsn last_change;
    std::span<const std::byte> image;
  };

  // `count_writers` says how many other backends are in a transaction that has written, for commit_delay.
  Wal(Core& engine_core, std::function<int(Backend&)> count_writers);

  // Returns the record's end. The first change to a page after a checkpoint brings an image of the page.
  Lsn insert(Backend& me, RecordType type, std::span<const std::byte> payload,
             std::optional<ChangedPage> page = {});

  // Group commit: returns once the log is durable up to `lsn`, whoever wrote it.
  void flush(Backend& me, Lsn lsn);

  // An asynchronous commit: leaves the log up to `lsn` to the WAL writer, and wakes the writer if at least
  // wal_writer_wake_after is unflushed.
  void request_write(Backend& me, Lsn lsn);

  void switch_segment(Backend& me);
  void start_checkpoint(Backend& me);

  // The WAL writer: makes a round whenever it is woken or wal_writer_delay has passed, until the run ends.
  void run_writer(Backend& me);

  // One such round. It does nothing unless a completed page or an asynchronous commit is unflushed.
  void write_in_background(Backend& me);

  // Whether the log is really synced up to `lsn`. Only assertions may use this.
  bool is_durable(Lsn lsn) const { return lsn <= durable_.get(); }

  // At rest: flushes what is left, reads the log back and checks it against the backends' counts.
  LogContents audit();

  // ---- For the variants

  // Whether a checkpoint has begun that the record did not know of, and its page needs an image after all.
  // The caller holds a lock that excludes set_redo.
  bool needs_image(Backend& me, const WalRecord& record) const {
    me.redo = redo_.lsn.get();
    return record.unimaged_page && *record.unimaged_page <= me.redo;
  }

  void set_redo(Lsn lsn) { redo_.lsn.set(lsn); }

  // Returns whether the log is written up to `lsn`, refreshing the backend's cached position if need be. If
  // it is not, requests the write.
  bool check_written(Backend& me, Lsn lsn);

  // Writes the log up to `lsn` so that a WAL buffer can be reused. It syncs only at the end of a segment.
  // Everything below `lsn` must be fully copied.
  void write(Backend& me, Lsn lsn);

  Lsn first_lsn() const { return geometry.end_lsn(geometry.first_position()); }

  Core& core;
  const WalGeometry geometry;
  const WalRing ring;

 private:
  struct Positions {
    SpinLock<"info_lck"> lock;
    Plain<Lsn> requested{"LogwrtRqst"};
    // These two change only under WALWriteLock. Up to PostgreSQL 16 they change under this lock too, and a
    // reader holds one of the two.
    Atomic<Lsn> written{"LogwrtResult.Write"};
    Atomic<Lsn> flushed{"LogwrtResult.Flush"};
  };

  // It starts set, so nobody wakes a WAL writer that is not running.
  struct WriterLatch {
    Atomic<bool> is_set{"is_set", true};
  };

  struct Redo {
    Plain<Lsn> lsn{"RedoRecPtr"};
  };

  enum class Sync { no, yes };

  static WalRecord assemble(Backend& me, RecordType type, std::span<const std::byte> payload,
                            std::span<const std::byte> image);
  void account(Backend& me, const WalRecord& record, const Reservation& space);

  // Refreshes the backend's cached positions. Returns the request, raised to `wanted` first.
  Lsn exchange_positions(Backend& me, Lsn wanted);

  void look_at_results(Backend& me) const;
  void publish_results(Backend& me);
  void write_locked(Backend& me, Lsn upto, Sync sync);
  void sync_written(Backend& me);

  const WalConfig& config_;
  std::function<int(Backend&)> count_writers_;
  Positions& positions_;
  Redo& redo_;
  WriterLatch& writer_latch_;
  LWLock write_lock_;
  LogStore store_;
  std::unique_ptr<WalVariant> variant_;
  const bool atomic_positions_;
  const std::uint64_t wake_after_pages_;
  alignas(2 * kLineSize) Gauge<Lsn> durable_;
};

}  // namespace contend::ON_MACHINE
