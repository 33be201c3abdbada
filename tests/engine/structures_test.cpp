// The engine's structures against simple models, and its audits against planted damage.
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <map>
#include <set>

#include "engine/common/histogram.hpp"
#include "engine/engine.hpp"
#include "engine/small_config.hpp"
#include "machine/native/native_machine.hpp"
#include "support/errors.hpp"

namespace contend::native {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Host& test_host() {
  static Host host;
  return host;
}

struct SmallEngine {
  NativeMachine machine{test_host(), 128 << 20, 1};
  Schema schema;
  const Table& table = schema.table("t", 100000, true);
  Engine engine{machine, small_config(), schema, {.writes = true}, {}};
  Backend& me = engine.core.startup();
};

RC_GTEST_PROP(RecentXids, AgreesWithASetAcrossWraparound, (const std::set<std::uint8_t>& ages)) {
  std::array<std::uint32_t, 4> storage{~0U, ~0U, ~0U, ~0U};
  const auto xid_of = [](std::uint32_t age) { return Xid{50 - age}; };
  RecentXids recent;
  recent.keep_in(storage);
  recent.clear(xid_of(0));
  std::vector<Xid> kept, listed(ages.size());
  for (const std::uint8_t age : ages) {
    RC_ASSERT(recent.add(xid_of(age)) == (age < 128));
    if (age < 128) kept.push_back(xid_of(age));
  }
  for (std::uint32_t age = 0; age < 256; ++age)
    RC_ASSERT(recent.contains(xid_of(age)) == (age < 128 && ages.contains(age)));
  listed.resize(recent.copy_to(listed.data()) - listed.data());
  RC_ASSERT(listed == kept);
}

TEST(WalFormat, MapsPositionsToLsns) {
  const WalGeometry geometry(8192, 16 << 20);
  const auto ends = [&](std::uint64_t position) {
    return std::pair(offset_of(geometry.start_lsn(position)), offset_of(geometry.end_lsn(position)));
  };
  EXPECT_THAT(ends(0), testing::Pair(40, 0));
  EXPECT_THAT(ends(8151), testing::Pair(8191, 8191));
  EXPECT_THAT(ends(8152), testing::Pair(8216, 8192));
  EXPECT_THAT(ends(16728048), testing::Pair(16777256, 16777216));
}

TEST(WalFormat, ChecksumIsCrc32c) {
  Crc32c crc;
  crc.add(bytes_of("1234", 4));
  crc.add(bytes_of("56789", 5));
  EXPECT_EQ(crc.value(), 0xE3069283);
}

RC_GTEST_PROP(Wal, AnyRecordsAndSwitchesReadBack, (const std::vector<std::uint16_t>& sizes)) {
  SmallEngine small;
  const std::vector<std::byte> payload(1 << 16, std::byte{7});
  for (const std::uint16_t size : sizes) {
    small.engine.wal.insert(small.me, RecordType::insert, std::span(payload).first(size));
    if (size % 7 == 0) small.engine.wal.switch_segment(small.me);
  }
  const LogContents log = small.engine.wal.audit();
  RC_ASSERT(log.whole);
  RC_ASSERT(log.records >= sizes.size());
}

TEST(Audit, FindsADamagedWalRecord) {
  SmallEngine small;
  Wal& wal = small.engine.wal;
  const Lsn end = wal.insert(small.me, RecordType::insert, bytes_of(std::uint64_t{1}));
  wal.ring.cell(wal.geometry.page_start(end))[wal.geometry.inside_page(end) - 1] ^= std::byte{1};
  EXPECT_THAT([&] { small.engine.audit(); }, ThrowsMessage<Finding>(HasSubstr("checksum")));
}

TEST(Audit, FindsACommitThatWasNeverLogged) {
  SmallEngine small;
  small.engine.acknowledged[small.me].commits = 1;
  EXPECT_THAT([&] { small.engine.audit(); }, ThrowsMessage<Finding>(HasSubstr("acknowledged")));
}

TEST(Audit, FindsALeakedPinAndALostEntry) {
  SmallEngine small;
  BufferPool& pool = small.engine.pool;
  const BufferId buffer = pool.read(small.me, {small.table.heap, 5});
  EXPECT_THAT([&] { pool.audit(); }, ThrowsMessage<Finding>(HasSubstr("pins")));
  pool.buffers().unpin(small.me, buffer);
  EXPECT_NO_THROW(small.engine.audit());
  pool.unmap_keeping_entry(key_of({small.table.heap, 5}));
  EXPECT_THAT([&] { pool.audit(); }, ThrowsMessage<Finding>(HasSubstr("no chain and no free list")));
}

TEST(Stall, NamesWhoHoldsAndWhoAwaits) {
  SmallEngine small;
  const LWLockArray locks(small.engine.core, "Test", 2);
  Gauge<bool> holds[2];
  for (const ProcNo number : {0, 1}) {
    small.machine.spawn(
        [&, number] {
          Backend& me = small.engine.core.backend(number);
          locks[number].acquire(me, Mode::exclusive);
          holds[number].set(true);
          while (!holds[1 - number].get()) machine::yield();
          locks[1 - number].acquire(me, Mode::shared);
        },
        number, nullptr);
  }
  EXPECT_EQ(small.machine.run_for(10ms), Machine::State::running);
  small.machine.halt();
  EXPECT_THAT(describe_waits(small.engine.core),
              HasSubstr("Test[0]: held by client 0 (exclusive); awaited by client 1"));
}

TEST(HashTable, FollowsAMapWithEveryFreeList) {
  struct Value {
    Plain<int> number;
  };
  constexpr std::uint32_t kCapacity = 100;
  for (const VariantInfo& variant : axis_named("freelist").variants) {
    EngineConfig config = small_config();
    config.variants["freelist"] = {variant.name, variant.default_parameter};
    config.hash_growth = !variant.unsafe.empty();
    NativeMachine machine(test_host(), 8 << 20, 1);
    Core core(machine, config);
    HashTable<std::uint32_t, Value> table(core,
                                          {"t", "t.buckets", "t.free", kCapacity, kCapacity, 4, 0ns, 0ns});
    std::map<std::uint32_t, int> model;
    Random random;
    for (int step = 0; step < 5000; ++step) {
      const auto key = static_cast<std::uint32_t>(random.below(250));
      const Hashed<std::uint32_t> hashed{key, key / 3};
      Backend& me = core.backend(step % 3);
      const Value* found = table.find(hashed);
      ASSERT_EQ(found != nullptr, model.contains(key)) << variant.name;
      if (found != nullptr) {
        EXPECT_EQ(found->number.get(), model.extract(key).mapped()) << variant.name;
        table.erase(me, hashed);
      } else if (model.size() < kCapacity) {
        table.insert(me, hashed).value.number.set(model[key] = step);
      }
    }
    EXPECT_EQ(table.audit().size(), model.size()) << variant.name;
  }
}

TEST(Schema, HasPgbenchsSizes) {
  Schema schema;
  const Table& table = schema.table("accounts", 100'000'000, true);
  std::vector<std::uint32_t> pages;
  pages.reserve(table.levels.size());
  for (const Table::Level& level : table.levels) pages.push_back(level.pages);
  EXPECT_THAT(pages, testing::ElementsAre(1, 4, 963, 273225));
  EXPECT_EQ(table.heap_pages(), 1639345U);
}

TEST(Histogram, QuantilesAreWithinABucket) {
  Histogram histogram;
  for (int i = 1; i <= 100000; ++i) histogram.add(i * 1us);
  EXPECT_NEAR(to_seconds(histogram.quantile(0.5)), 0.05, 0.001);
  EXPECT_NEAR(to_seconds(histogram.quantile(0.99)), 0.099, 0.002);
  EXPECT_EQ(histogram.longest(), 100ms);
}

}  // namespace
}  // namespace contend::native
