// When the WAL is written and synced, and by whom.
#include <gtest/gtest.h>

#include "engine/small_config.hpp"
#include "engine/storage/page.hpp"
#include "engine/wal/wal.hpp"
#include "machine/native/native_machine.hpp"

namespace contend::native {
namespace {

constexpr std::array<std::byte, 1000> kPayload{};

struct SmallWal {
  explicit SmallWal(const EngineConfig& config) : core(machine, config) {}

  Lsn insert_pages(int pages) {
    const Lsn until = wal.first_lsn() + pages * kPageSize;
    Lsn end{};
    while (end <= until) end = wal.insert(me, RecordType::insert, kPayload);
    return end;
  }

  Host host;
  NativeMachine machine{host, 64 << 20, 1};
  Core core;
  Wal wal{core, [](Backend& /*me*/) { return 0; }};
  Backend& me = core.backend(0);
};

TEST(WalWriter, SkipsARoundUntilAPageIsComplete) {
  SmallWal log(small_config());
  Backend& writer = log.core.backend(1);
  log.insert_pages(0);
  log.wal.write_in_background(writer);
  EXPECT_EQ(writer.counts[Count::lwlock_acquisitions], 0U);
  EXPECT_FALSE(log.wal.ring.holds(log.wal.first_lsn() + kPageSize));

  log.insert_pages(1);
  log.wal.write_in_background(writer);
  EXPECT_TRUE(log.wal.is_durable(log.wal.first_lsn() + kPageSize));
  EXPECT_TRUE(log.wal.ring.holds(log.wal.first_lsn() + 3 * kPageSize));
}

TEST(WalWrite, SyncsASegmentWhenItsLastPageIsWritten) {
  const EngineConfig config = small_config();
  SmallWal log(config);
  const Lsn segment_end = log.wal.first_lsn() + config.wal.segment_size;
  log.insert_pages(static_cast<int>(config.wal.segment_size / kPageSize + 2 * config.wal.ring_pages));
  EXPECT_EQ(log.me.counts[Count::wal_flushes], 1U);
  EXPECT_TRUE(log.wal.is_durable(segment_end));
  EXPECT_FALSE(log.wal.is_durable(segment_end + 1));
}

// Whether an asynchronous commit after that many pages has become durable, with the writer's timer out of
// reach.
bool is_flushed_after(int pages, const std::string& wake_after, Duration patience) {
  EngineConfig config = small_config();
  config.clients = 1;
  config.wal.ring_pages = 16;
  config.wal.writer_delay = 1h;
  Settings settings;
  settings.parse("wal_writer_wake_after", wake_after);
  settings.apply_to(config);
  SmallWal log(config);
  const Lsn end = log.insert_pages(pages);
  const auto commit = [&] {
    for (; !log.wal.is_durable(end); machine::sleep_for(1ms)) log.wal.request_write(log.me, end);
    log.machine.end_rests();
  };
  log.machine.spawn(commit, 0, nullptr);
  log.machine.spawn([&] { log.wal.run_writer(log.core.backend(config.wal_writer())); }, 1, nullptr);
  log.machine.run_for(patience);
  log.machine.halt();
  return log.wal.is_durable(end);
}

TEST(WalWriter, IsWokenOnceEnoughIsUnflushed) {
  EXPECT_FALSE(is_flushed_after(0, "8kB", 30ms));
  EXPECT_TRUE(is_flushed_after(1, "8kB", 60s));
  EXPECT_FALSE(is_flushed_after(3, "32kB", 30ms));
  EXPECT_TRUE(is_flushed_after(4, "32kB", 60s));
}

}  // namespace
}  // namespace contend::native
