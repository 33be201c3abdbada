#include <gtest/gtest.h>

#include "postgres/sources/installations.hpp"
#include "support/scratch.hpp"

namespace contend::postgres {
namespace {

namespace fs = std::filesystem;

TEST(Toolchain, CompilesInATreeOfItsOwnUnderANameThatNoCachePathIsPartOf) {
  const Scratch scratch;
  for (const char* folder : {"source/src", "source/contrib"}) fs::create_directories(scratch.path(folder));
  scratch.write("source/configure",
                "# PostgreSQL\nPACKAGE_VERSION='19devel'\ncp GNUmakefile.in GNUmakefile\n");
  scratch.write("source/contrib/Makefile", "install:\n");
  scratch.write(
      "source/src/main.c",
      "#include <stdio.h>\nint main() { printf(\"(PostgreSQL) 19devel %s %d\", NAME, __OPTIMIZE__); }\n");
  scratch.write("source/GNUmakefile.in", R"make(CC = gcc
install: server
	install -D server $(DESTDIR)/usr/local/pgsql/bin/postgres
	install -D server $(DESTDIR)/usr/local/pgsql/bin/initdb
server: src/main.c
	$(CC) -O -DNAME='"$(CC)"' $< -o $@
)make");
  const std::string wrapper =
      scratch.write("it's a wrapper", "#!/bin/sh\nexec gcc \"$@\" -U__OPTIMIZE__ -D__OPTIMIZE__=7\n");
  fs::permissions(wrapper, fs::perms::owner_all);

  const Workspace workspace(std::nullopt);
  Cache cache(scratch.path("cache"), cache_limit());
  SourceStore store(cache, workspace);
  const std::vector<SourceColumn> columns =
      plan_source_columns({.sources = {scratch.path("source")}}, {}, store, cache);
  const Build plain = install_columns(columns, {}, store, cache).front();
  const Build wrapped = install_columns(columns, {"wrapped", wrapper}, store, cache).front();

  EXPECT_EQ(plain.name, "pg19");
  EXPECT_EQ(plain.version, "(PostgreSQL) 19devel gcc 1");
  EXPECT_EQ(wrapped.version, "(PostgreSQL) 19devel contend-cc 7");
  EXPECT_NE(plain.key, wrapped.key);
}

}  // namespace
}  // namespace contend::postgres
