// The scenarios of the `wal` axis: pages of 128 bytes in a ring of two or three.
#include "engine/audit.hpp"
#include "engine/engine.hpp"
#include "engine/testing/scenario.hpp"

namespace contend::checking {
namespace {

// The model is the list of records whose insertion has returned. At rest the log is read back as recovery
// would read it, and must hold just those, each where its inserter was told.
class SmallLog final : public Scenario {
 public:
  enum class Kind { inserters, maintained, lapping };

  SmallLog(Harness& harness, Kind kind)
      : kind_(kind),
        core_(harness.machine, configure(harness, kind)),
        wal_(core_, [](Backend& /*me*/) { return 0; }) {
    const bool maintained = kind == Kind::maintained;
    // A lapping log has three records and no flush, so that the search spends its steps on preparing pages.
    const bool brief = kind == Kind::lapping;
    // The second checksum is that of the first record's header, so its inserter often falls behind once it
    // has its space.
    if (brief) harness.machine.checksums_until_long_step = 2;
    for (int earlier = brief ? 0 : harness.inputs.between(0, kMaxEarlier); earlier > 0; --earlier)
      insert(core_.startup(), harness.inputs);
    for (int i = maintained ? 1 : 0; i < core_.config.clients; ++i) {
      harness.spawn(core_, "inserter", [this, brief](Backend& me, Inputs& inputs) {
        for (int records = brief ? 1 : inputs.between(1, kMaxEach); records > 0; --records) {
          const Lsn end = insert(me, inputs);
          if (!brief && inputs.one_in(2)) flush(me, end);
        }
      });
    }
    if (maintained)
      harness.spawn(core_, "checkpointer", [this](Backend& me, Inputs& inputs) { maintain(me, inputs); });
  }

  void audit() override {
    const LogContents log = wal_.audit();
    audit_backends(core_);
    Backend& me = core_.startup();
    wal_.needs_image(me, {});  // which tells it the redo pointer
    audit_that(me.redo >= least_redo_, "a checkpoint's redo pointer lies before a record that came first");
    for (const Inserted& record : std::span(records_).first(inserted_)) {
      const auto matches = [&](const LogContents::Commit& found) {
        return found.xid == record.xid && found.end == record.end;
      };
      audit_that(std::any_of(log.commits.begin(), log.commits.end(), matches),
                 "record {} is not in the log where it was said to end", number_of(record.xid));
      audit_that(!record.lacks_image || me.redo == Lsn{} || record.end <= me.redo,
                 "record {} is a page's first change after a checkpoint, and has no image",
                 number_of(record.xid));
    }
  }

 private:
  static constexpr int kMaxEarlier = 3;
  static constexpr int kMaxEach = 2;
  static constexpr int kClients = 3;

  struct Inserted {
    Xid xid;
    Lsn end;
    bool lacks_image;
  };

  static const EngineConfig& configure(Harness& harness, Kind kind) {
    WalConfig& wal = harness.config.wal;
    wal.segment_size = harness.inputs.one_of({512, 1024});
    wal.ring_pages = kind == Kind::lapping ? 2 : harness.inputs.one_of({2, 2, 3});
    wal.commit_delay = harness.inputs.one_in(2) ? 1us : 0us;
    wal.commit_siblings = 0;
    return harness.config_for(kClients);
  }

  // The sizes make records that end with their page, cross it inside their header, and outgrow the ring. In a
  // lapping log, the first record goes once round the ring and the second ends that page, so the third starts
  // more than a lap ahead of the first.
  std::size_t draw_size(Inputs& inputs) const {
    if (kind_ == Kind::lapping) return std::array{200, 48, 0}[begun_];
    return inputs.one_of({0, 0, 5, 16, 40, 64, 80, 80, 130, 220});
  }

  Lsn insert(Backend& me, Inputs& inputs) {
    static constexpr std::array<std::byte, 256> kBytes = [] {
      std::array<std::byte, 256> bytes{};
      bytes.fill(std::byte{0xA5});
      return bytes;
    }();
    const std::size_t size = draw_size(inputs);
    std::optional<Wal::ChangedPage> page;
    if (inputs.one_in(2)) page = {Lsn{1}, std::span(kBytes).first(8)};
    me.xid = Xid{++begun_};
    trace_note("XLogInsert of record {}, with {} bytes of data", number_of(me.xid), size);
    const std::uint64_t images_before = me.counts[Count::wal_image_bytes];
    const Lsn end = wal_.insert(me, RecordType::commit, std::span(kBytes).first(size), page);
    records_[inserted_++] = {me.xid, end, page && me.counts[Count::wal_image_bytes] == images_before};
    furthest_ = std::max(furthest_, end);
    return end;
  }

  void flush(Backend& me, Lsn end) {
    trace_note("XLogFlush up to {}", offset_of(end));
    wal_.flush(me, end);
    expect(wal_.is_durable(end), "a flush returned before the log was durable that far");
    expect(end <= me.flushed && me.flushed <= me.written, "the log is flushed further than it is written");
  }

  void maintain(Backend& me, Inputs& inputs) {
    const bool checkpoints = inputs.one_in(2);
    if (checkpoints) {
      trace_note("starts a checkpoint");
      least_redo_ = furthest_;
      wal_.start_checkpoint(me);
    }
    // Some variants change something only in the second of two quiet rounds.
    for (int rounds = inputs.one_of({0, 0, 0, 1, 2, 3}); rounds > 0; --rounds) {
      trace_note("makes a round of the WAL writer");
      wal_.write_in_background(me);
    }
    if (checkpoints && inputs.one_in(2)) return;
    trace_note("switches to a new segment");
    wal_.switch_segment(me);
  }

  Kind kind_;
  Core core_;
  Wal wal_;
  std::array<Inserted, kMaxEarlier + kClients * kMaxEach> records_{};
  std::size_t inserted_ = 0;
  std::uint32_t begun_ = 0;
  Lsn furthest_{};
  Lsn least_redo_{};
};

const RegisterScenario<SmallLog, SmallLog::Kind::inserters> kRing(
    {"ring", "three backends insert and flush through 2 or 3 WAL buffers", {"wal", "lwlock"}, {}, 60});
const RegisterScenario<SmallLog, SmallLog::Kind::lapping> kLapping(
    {"lap", "an inserter starts more than a lap of 2 WAL buffers ahead of another", {"wal"}, {"lwlock"}, 60});
const RegisterScenario<SmallLog, SmallLog::Kind::maintained> kSwitch(
    {"switch",
     "a checkpoint, the WAL writer and a segment switch beside two inserters",
     {"wal", "lwlock"},
     {},
     40});

}  // namespace
}  // namespace contend::checking
