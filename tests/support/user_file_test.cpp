#include "support/user_file.hpp"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include "support/encoding.hpp"
#include "support/json_text.hpp"
#include "support/scratch.hpp"

namespace contend {
namespace {

using testing::HasSubstr;
using namespace std::string_literals;

TEST(UserFile, EveryEncodingGivesTheSameText) {
  for (const std::string& bytes :
       {"\xC2\xB5s\nx\n"s, "\xEF\xBB\xBF\xC2\xB5s\r\nx\r\n"s, "\xB5s\rx\r"s, "\xB5s\r\r\nx\n\x1A"s,
        "\xFF\xFE\xB5\0s\0\r\0\n\0x\0\n\0"s, "\xFE\xFF\0\xB5\0s\0\n\0x\0\n"s, "\xB5\0s\0\n\0x\0\n\0"s}) {
    EXPECT_EQ(decode_text(bytes), "µs\nx\n");
  }
}

TEST(UserFile, OneLatin1ByteDoesNotSpoilUtf8) {
  EXPECT_EQ(decode_text("5 \xC2\xB5s, caf\xE9, \x80 3, \xE2\x94\x82"), "5 µs, café, € 3, │");
  EXPECT_EQ(decode_text("1;2\xA0"
                        "345\n\xE9"),
            "1;2\u00A0345\né");
}

TEST(UserFile, RefusesWhatIsNotAFileOfText) {
  const Scratch scratch;
  EXPECT_THAT(message_of([&] { read_user_text(scratch.path("none")); }), HasSubstr("No such file"));
  EXPECT_THAT(message_of([&] { read_user_text(scratch.path("")); }), HasSubstr("directory"));
  EXPECT_THAT(message_of([&] { read_user_text(scratch.write("a", "\177ELF\0\0\0\0\1"s)); }),
              HasSubstr("binary"));
  std::filesystem::resize_file(scratch.path("a"), kMaxUserFileBytes + 1);
  EXPECT_THAT(message_of([&] { read_user_text(scratch.path("a")); }), HasSubstr("256MB"));
}

TEST(UserJson, KeepsValuesAndTheOrderOfKeys) {
  const char* text = R"({"z": [1, -2, 3.5, {"a": null, "b": [[], {}]}], "a": "\u00b5", "t": true})";
  EXPECT_EQ(json_line(parse_user_json(text, "f")),
            R"({"z":[1,-2,3.5,{"a":null,"b":[[],{}]}],"a":"µ","t":true})");
}

TEST(UserJson, NamesTheFault) {
  const auto fault = [](const std::string& text) { return message_of([&] { parse_user_json(text, "f"); }); };
  EXPECT_THAT(fault(" \n"), HasSubstr("f is empty"));
  EXPECT_THAT(fault("{\"a\": [1, 2"), HasSubstr("truncated"));
  EXPECT_THAT(fault("{\"a\": \"te"), HasSubstr("truncated"));
  EXPECT_THAT(fault("{\n\"a\": 1;\n}"), HasSubstr("line 2, column 7: \"a\": 1;"));
  EXPECT_THAT(fault("[1e999]"), HasSubstr("too large"));
  EXPECT_THAT(fault("{\"a\": 1, \"a\": 2}"), HasSubstr("twice"));
  EXPECT_THAT(fault(std::string(100000, '[')), HasSubstr("limit of 64"));
  EXPECT_THAT(fault(R"({"a": [{"b": 1}, {"b": {"b": 1}, "c": 1, "c": 2}]})"), HasSubstr("\"c\" twice"));
  std::string wide = "{";
  for (std::size_t key = 0; key <= kMaxJsonKeys; ++key) wide += '"' + std::to_string(key) + "\": 1,";
  EXPECT_THAT(fault(wide), HasSubstr("more keys"));
}

TEST(UserFile, ChecksAPathWithoutTouchingIt) {
  const Scratch scratch;
  require_writable(scratch.path("new"), false);
  EXPECT_EQ(scratch.file_count(), 0);
  require_writable(scratch.write("old", "kept"), true);
  EXPECT_THAT(message_of([&] { require_writable(scratch.path("old"), false); }), HasSubstr("--force"));
  EXPECT_THAT(message_of([&] { require_writable(scratch.path("no/new"), true); }), HasSubstr("directory"));
  EXPECT_EQ(scratch.read("old"), "kept");
}

TEST(UserFile, WritesThroughALink) {
  const Scratch scratch;
  std::filesystem::create_symlink("real", scratch.path("link"));
  write_atomically(scratch.path("link"), "new");
  EXPECT_EQ(scratch.read("real"), "new");
}

TEST(UserFile, AFailedWriteKeepsTheOldContents) {
  const Scratch scratch;
  const std::string path = scratch.write("a", "old");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{100, usual.rlim_max};
  setrlimit(RLIMIT_FSIZE, &tight);
  const std::string message = message_of<HostError>([&] { write_atomically(path, std::string(1000, 'x')); });
  setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_THAT(message, HasSubstr("cannot write"));
  EXPECT_EQ(scratch.read("a"), "old");
  EXPECT_EQ(scratch.file_count(), 1);
}

}  // namespace
}  // namespace contend
