#include "support/key_value.hpp"

#include <gtest/gtest.h>

namespace contend {
namespace {

TEST(KeyValue, SplitsAtTheFirstEqualsSignAndTrimsOnlyTheKey) {
  EXPECT_EQ(split_key_value(" options =a=b ").key, "options");
  EXPECT_EQ(split_key_value(" options =a=b ").value, "a=b ");
  EXPECT_EQ(split_key_value("scale=").value, "");
  EXPECT_EQ(split_key_value("scale").key, "scale");
  EXPECT_EQ(split_key_value("scale").value, std::nullopt);
}

}  // namespace
}  // namespace contend
