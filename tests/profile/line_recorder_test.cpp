// Which transfers count as false sharing.
#include "profiler/line_recorder.hpp"

#include <gtest/gtest.h>

namespace contend::profiler {
namespace {

class LineRecorderTest : public testing::Test {
 protected:
  // Records of two words, four to a line.
  LineRecorderTest() : records(arena.allocate("records", 8, 16)) {
    arena.name_field(&records[0], 8, "lock");
    arena.name_field(&records[0] + 8, 8, "data");
    window.open(0ns);
  }

  void write(TaskId task, int record, int field, bool transferred = true) {
    lines.accessed(
        {&records[record] + 8 * field, task, true, transferred, false, transferred ? 100ns : 0ns, false});
  }

  void scan(TaskId task) { lines.accessed({&records[0], task, false, true, false, 100ns, true}); }

  template <class Round>
  HotLine hottest_after(Round round) {
    for (int i = 0; i < 50; ++i) round();
    return lines.hottest(1e5).at(0);
  }

  Arena arena{1 << 20};
  Strided<std::byte> records;
  Window window;
  LineRecorder lines{arena, window, 0.1};
};

TEST_F(LineRecorderTest, NeighboursInAnArrayShareFalsely) {
  const HotLine line = hottest_after([&] { write(0, 4, 0), write(1, 5, 0); });
  EXPECT_EQ(line.name, "records[4..7]");
  EXPECT_EQ(line.fields, std::vector<std::string>{"lock"});
  EXPECT_EQ(line.transfers, 100);
  EXPECT_EQ(line.false_transfers, 99);
  EXPECT_NEAR(line.stalled_share, 0.1, 1e-9);
}

TEST_F(LineRecorderTest, OneWordIsSharedTruly) {
  EXPECT_EQ(hottest_after([&] { write(0, 0, 0), write(1, 0, 0); }).false_transfers, 0);
}

TEST_F(LineRecorderTest, FieldsThatNobodyUsesTogetherShareFalsely) {
  EXPECT_TRUE(hottest_after([&] { write(0, 0, 0), write(1, 0, 1); }).is_falsely_shared());
}

TEST_F(LineRecorderTest, ALockAndItsDataBelongTogether) {
  EXPECT_FALSE(hottest_after([&] { write(0, 0, 0), write(1, 0, 0), write(0, 0, 1); }).is_falsely_shared());
}

TEST_F(LineRecorderTest, ALoopThatGoesOnToTheWrittenElementNeededTheTransfer) {
  EXPECT_EQ(hottest_after([&] { write(0, 2, 0), write(1, 0, 0), write(1, 2, 0, false); }).false_transfers, 0);
}

TEST_F(LineRecorderTest, AScanUsesEveryElement) {
  EXPECT_EQ(hottest_after([&] { write(0, 1, 1), scan(2), write(1, 2, 1), scan(2); }).false_transfers, 0);
}

}  // namespace
}  // namespace contend::profiler
