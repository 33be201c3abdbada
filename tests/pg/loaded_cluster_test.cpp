#include "postgres/loaded_cluster.hpp"

#include <gtest/gtest.h>

namespace contend::postgres {
namespace {

TEST(OutsideDependence, FindsFilesProgramsAndTheClock) {
  for (const auto& [sql, word] :
       NamedList<std::string>{{"\\i other.sql", "\\i"},
                              {"SELECT 1; \\include_relative a.sql", "\\include_relative"},
                              {"\\copy t from stdin", "\\copy"},
                              {"\\!make rows", "\\!"},
                              {"\\set n `cat n`", "`"},
                              {"Copy t (a, b)\n  From '/rows.csv';", "COPY FROM"},
                              {"DO $$ BEGIN EXECUTE 'COPY t FROM ' || f; END $$", "COPY FROM"},
                              {"SELECT pg_read_binary_file('f')", "pg_read_binary_file"},
                              {"CREATE TABLESPACE s LOCATION '/s'", "tablespace"},
                              {"CREATE FUNCTION f() AS '/f.so' LANGUAGE C", "LANGUAGE C"},
                              {"INSERT INTO t VALUES (NOW())", "now"},
                              {"SELECT CURRENT_TIMESTAMP", "current_timestamp"}}) {
    EXPECT_EQ(outside_dependence(sql), word) << sql;
  }
}

TEST(OutsideDependence, AcceptsSqlThatHoldsItsOwnData) {
  for (const char* sql :
       {"", "\\set n 10\nCREATE TABLE known AS SELECT random() FROM generate_series(1, :n);",
        "COPY t (a, b) FROM stdin;\n1\t\\N\n\\.\nSELECT * FROM t; \\"}) {
    EXPECT_EQ(outside_dependence(sql), "") << sql;
  }
}

}  // namespace
}  // namespace contend::postgres
