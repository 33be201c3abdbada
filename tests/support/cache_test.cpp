#include "support/cache.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <thread>
#include <vector>

#include "support/duration.hpp"
#include "support/files.hpp"
#include "support/scratch.hpp"
#include "support/sha256.hpp"

namespace contend {
namespace {

namespace fs = std::filesystem;

class CacheTest : public testing::Test {
 protected:
  Cache open(std::uint64_t limit = 250) const { return {scratch_.path("cache"), limit}; }

  // Uses an entry in a command of its own, and lets an hour pass for every entry.
  void use(const std::string& key, std::size_t bytes = 100) const {
    open().text("entry", key, [&] { return std::string(bytes, 'x'); });
    for (const fs::path& entry : fs::directory_iterator(scratch_.path("cache")))
      fs::last_write_time(entry / "size", fs::last_write_time(entry / "size") - 1h);
  }

  std::string kept() const {
    std::string keys;
    for (const char* key : {"a", "b", "c", "d"}) keys += open(1000).has("entry", key) ? key : "";
    return keys;
  }

  Scratch scratch_;
};

TEST_F(CacheTest, EvictsTheLeastRecentlyUsed) {
  for (const char* key : {"a", "b", "a", "c"}) use(key);
  EXPECT_EQ(kept(), "ac");
}

TEST_F(CacheTest, KeepsWhatAnotherCommandIsUsing) {
  Cache running = open();
  running.text("entry", "a", [] { return std::string(100, 'x'); });
  for (const char* key : {"b", "c", "d"}) use(key);
  EXPECT_EQ(kept(), "ad");
}

TEST_F(CacheTest, AnEntryThatCannotFitPushesNothingOut) {
  use("a");
  use("b", 300);
  EXPECT_EQ(kept(), "a");
}

TEST_F(CacheTest, MakesAnInterruptedEntryAgainFromNothing) {
  Cache cache = open();
  const auto interrupt = [](const fs::path& folder) {
    write_bytes(folder / "half", "x");
    throw Interrupted();
  };
  EXPECT_THROW(cache.get("entry", "a", interrupt), Interrupted);
  const fs::path folder =
      cache.get("entry", "a", [](const fs::path& empty) { write_bytes(empty / "whole", "x"); });
  EXPECT_THAT(std::vector<fs::path>(fs::directory_iterator(folder), {}),
              testing::ElementsAre(folder / "whole"));
}

TEST_F(CacheTest, CommandsTakeTurnsWhileOthersEvict) {
  constexpr int kCommands = 4;
  constexpr int kRounds = 25;
  Cache keeper = open();
  const fs::path counter = keeper.lock("counter", "a")->folder() / "count";
  std::atomic<int> wrong = 0;
  std::vector<std::jthread> commands;
  commands.reserve(kCommands);
  for (int command = 0; command < kCommands; ++command) {
    commands.emplace_back([&] {
      for (int round = 0; round < kRounds; ++round) {
        Cache cache = open(0);
        if (cache.text("entry", "a", [] { return "whole"; }) != "whole") ++wrong;
        const auto locked = cache.lock("counter", "a");
        write_bytes(counter, read_bytes(counter) + "x");
      }
    });
  }
  commands.clear();
  EXPECT_EQ(wrong, 0);
  EXPECT_EQ(read_bytes(counter).size(), kCommands * kRounds);
}

TEST(Sha256, AgreesWithTheStandardsExampleAndKeepsPartsApart) {
  const Scratch scratch;
  const std::string million = "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0";
  EXPECT_EQ(sha256(std::string(1000000, 'a')), million);
  EXPECT_EQ(sha256_of_file(scratch.write("file", std::string(1000000, 'a'))), million);
  EXPECT_THROW(sha256_of_file(scratch.path("missing")), HostError);
  EXPECT_NE(key_of({"ab", "c"}), key_of({"a", "bc"}));
}

}  // namespace
}  // namespace contend
