// Assembling records and handing them to the variant.
#include "engine/wal/axis.hpp"
#include "engine/wal/wal.hpp"

namespace contend::ON_MACHINE {

Wal::Wal(Core& engine_core, std::function<int(Backend&)> count_writers)
    : core(engine_core),
      geometry(core.config.wal.page_size, core.config.wal.segment_size),
      ring(core, geometry),
      config_(core.config.wal),
      count_writers_(std::move(count_writers)),
      positions_(core.arena.make<Positions>("XLogCtl")),
      redo_(core.arena.make<Redo>("XLogCtlInsert")),
      writer_latch_(core.arena.make<WriterLatch>("walwriterLatch")),
      write_lock_(make_lwlock(core, "WALWrite")),
      store_(core.arena, config_.retained_bytes, config_.directory),
      variant_(core.make_variant<WalVariant>(*this)),
      atomic_positions_(variant_->has_atomic_positions()),
      wake_after_pages_(core.config[kWalWriterWakeAfter]) {
  positions_.requested.set(first_lsn());
  positions_.written.store(first_lsn(), Order::relaxed);
  positions_.flushed.store(first_lsn(), Order::relaxed);
  durable_.set(first_lsn());
}

WalRecord Wal::assemble(Backend& me, RecordType type, std::span<const std::byte> payload,
                        std::span<const std::byte> image) {
  machine::work(me.costs.wal_assembly);
  const auto length = static_cast<std::uint32_t>(sizeof(RecordHeader) + payload.size() + image.size());
  WalRecord record{{.length = length, .xid = me.xid, .type = type}, payload, image};
  if (!payload.empty()) machine::checksum(record.crc, payload);
  if (!image.empty()) machine::checksum(record.crc, image);
  return record;
}

void Wal::account(Backend& me, const WalRecord& record, const Reservation& space) {
  ++me.counts[Count::wal_records];
  me.counts[Count::wal_bytes] += space.end - geometry.before_header(space.start);
  me.counts[Count::wal_image_bytes] += record.image.size();
  const Lsn completed = geometry.page_start(space.end);
  if (completed > space.start) exchange_positions(me, completed);
}

Lsn Wal::insert(Backend& me, RecordType type, std::span<const std::byte> payload,
                std::optional<ChangedPage> page) {
  const Scope scope("XLogInsert");
  if (!config_.full_page_writes) page.reset();
  for (;;) {
    const bool imaged = page && page->last_change <= me.redo;
    WalRecord record = assemble(me, type, payload, imaged ? page->image : std::span<const std::byte>());
    if (page && !imaged) record.unimaged_page = page->last_change;
    if (const std::optional<Reservation> space = variant_->insert(me, record)) {
      account(me, record, *space);
      return space->end;
    }
  }
}

void Wal::switch_segment(Backend& me) {
  const Scope scope("RequestXLogSwitch");
  const WalRecord record = assemble(me, RecordType::segment_switch, {}, {});
  if (const std::optional<Reservation> space = variant_->switch_segment(me, record)) {
    account(me, record, *space);
    flush(me, space->end);
  }
}

void Wal::start_checkpoint(Backend& me) {
  const Scope scope("CreateCheckPoint");
  variant_->start_checkpoint(me);
}

}  // namespace contend::ON_MACHINE
