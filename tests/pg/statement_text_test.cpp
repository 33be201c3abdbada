#include <gtest/gtest.h>

#include "postgres/profiled/wait_subjects.hpp"

namespace contend::postgres {
namespace {

TEST(WithoutConstants, LeavesNamesAndParameters) {
  EXPECT_EQ(without_constants("UPDATE t1 SET \"a 2\" = a + -42.5,\n  b = $1 WHERE c$3 = 7;"),
            "UPDATE t1 SET \"a 2\" = a + ?, b = $1 WHERE c$3 = ?");
}

TEST(WithoutConstants, KeepsASubtraction) {
  EXPECT_EQ(without_constants("UPDATE t SET n=n-1, m=(m)-2 WHERE k=-3"),
            "UPDATE t SET n=n-?, m=(m)-? WHERE k=?");
}

TEST(WithoutConstants, HidesEveryKindOfStringAndComment) {
  EXPECT_EQ(without_constants("SELECT 'it''s', E'a\\'b', $x$ 'c $x$, $$d$$ /* e */ FROM t -- f"),
            "SELECT ?, ?, ?, ? FROM t");
}

TEST(WithoutConstants, TakesTextThatWasCutOff) {
  for (const char* sql : {"SELECT 'abc", "SELECT $$abc", "SELECT E'abc\\"})
    EXPECT_EQ(without_constants(sql), "SELECT ?");
}

}  // namespace
}  // namespace contend::postgres
