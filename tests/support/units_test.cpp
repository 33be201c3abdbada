#include "support/units.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "support/errors.hpp"
#include "support/names.hpp"
#include "support/text.hpp"

namespace contend {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Units, ReadsEveryFormOfCounts) {
  EXPECT_THAT(parse_counts("c", "4,1,2,2", 1, 99), ElementsAre(1, 2, 4));
  EXPECT_THAT(parse_counts("c", "1..3,8..70*2", 1, 99), ElementsAre(1, 2, 3, 8, 16, 32, 64));
  EXPECT_THAT(parse_counts("c", "10..35+10", 1, 99), ElementsAre(10, 20, 30));
}

TEST(Units, RefusesBadCounts) {
  for (const char* text :
       {"", "0", "-1", "1,", "8..1", "1..8*1", "1..8+0", "1..", "x", "100", "1e1", "99999999999999999999"}) {
    EXPECT_THROW(parse_counts("c", text, 1, 99), InputError) << text;
  }
}

TEST(Units, RefusesBadDurations) {
  for (const char* text : {"", "5", "-1s", "nan", "infs", "1e999s", "2h", "s"}) {
    EXPECT_THROW(parse_duration("d", text, 0s, 1h), InputError) << text;
  }
  EXPECT_THAT([] { parse_bytes("b", "1GiB", 0, 1ULL << 40); },
              ThrowsMessage<InputError>(HasSubstr("mean 'GB'")));
}

RC_GTEST_PROP(Units, FormattedValuesReadBack, (std::uint32_t amount)) {
  RC_ASSERT(parse_bytes("b", format_bytes(amount), 0, 1ULL << 40) == amount);
  RC_ASSERT(parse_duration("d", format_duration(Duration(amount)), 0s, 1h).count() == amount);
}

TEST(Names, SuggestsTheNearest) {
  EXPECT_THAT(
      [] {
        choose_name("variant", "one-lok", {"two-lock", "one-lock"});
      },
      ThrowsMessage<InputError>(HasSubstr("did you mean 'one-lock'?")));
}

TEST(Text, QuotesForTheShell) {
  EXPECT_EQ(shell_line({"a=1,2", "1..8*2", "it's", ""}), "a=1,2 '1..8*2' 'it'\\''s' ''");
}

TEST(Text, LeavesPasswordsOutOfACommandThatMayBePosted) {
  EXPECT_EQ(public_shell_line({"--source=a=https://me:s@cret@example.org/pg.git@master",
                               "https://example.org/pg@v1", "git@example.org:pg@v1"}),
            "--source=a=https://example.org/pg.git@master https://example.org/pg@v1 git@example.org:pg@v1");
}

}  // namespace
}  // namespace contend
