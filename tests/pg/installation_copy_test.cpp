#include "postgres/installation_copy.hpp"

#include <gtest/gtest.h>

namespace contend::postgres {
namespace {

using namespace std::string_literals;

TEST(InstallationCopy, MovesOnlyWholePathsThatHaveThePadding) {
  std::string program =
      "\0/pg/share\0\0\0\0\0/pg/lib\0\0\0x\0--prefix=/pg/\0\0\0\0\0/pgx/bin\0\0\0\0\0/pg/bin"s;
  move_padded_prefix(program, "/pg", "/to");
  EXPECT_EQ(program, "\0/to/pg/share\0\0/pg/lib\0\0\0x\0--prefix=/pg/\0\0\0\0\0/pgx/bin\0\0\0\0\0/pg/bin"s);
}

}  // namespace
}  // namespace contend::postgres
