// Damaged input is read into a sound result or refused with an InputError, and nothing else happens.
#include <gtest/gtest.h>

#include <cstdlib>

#include "cli/result_output.hpp"
#include "import/import.hpp"
#include "support/encoding.hpp"
#include "support/errors.hpp"
#include "support/random.hpp"
#include "view/comparison.hpp"

namespace contend {
namespace {

const std::vector<std::string> kSoundInputs{
    "$ pgbench -c 4 -R 100 db\npgbench (17.2)\nprogress: 1.0 s, 99.0 tps, lat 1.5 ms stddev 0.1, 0 failed, "
    "lag 0.1 ms\n"
    "transaction type: a.sql\nnumber of clients: 4\nnumber of transactions per client: 25\n"
    "number of transactions actually processed: 100/100\nlatency average = 1.5 ms\ntps = 99.5 (without "
    "initial connection time)\n",
    "Host: a\nnumber of clients: 2\nduration: 10 s\nnumber of transactions actually processed: 1000\nnumber "
    "of transactions skipped: 5 (0.5 %)\n"
    "number of transactions above the 1.0 ms latency limit: 7 (1 %)\ntps = 100.1 (including connections "
    "establishing)\ntps = 100.2 (excluding connections establishing)\n",
    "progress: 1.0 s, 900.0 tps, lat 4.4 ms stddev 0.1\nprogress: 2.0 s, 910.0 tps, lat 4.4 ms stddev 0.1\n",
    "> conns | a | b 1G | b 1G / a\n> ------+---+---+---\n> 1 | 100 | 2,730 | 1.1 [1.0, 1.2] ~\n> 2 | "
    "**200** | | \n",
    "| clients | tps | lat (ms) |\n|--|--|--|\n| 1 | 1.436 | 0.70 |\n| 4 | 5.082 | 0.79 |\n",
    "Title\nclients   master   patched v2\n      1     12.5k    100 (+3%)\n      8                  900\n",
    "\"clients\";\"build\";\"tps\"\n1;a;10,5\n1;b;11,5\n2;a;1.020,5\n",
    "clients\t1\t2\t4\nmaster\t10\t20\t30\n",
    R"({"format": "contend-result", "version": 1, "origin": "native", "settings": {"scale": 1}, "columns": ["clients", "a", "b"],
        "baselines": {"b": "a"}, "rows": [[1, 10, 11]], "notes": ["n"], "host": {"cpu": "x"}, "points": [
        {"column": "a", "clients": 1, "ci": [9, 11], "counters": {"cycles": null}, "runs": [{"tps": 9, "seed": 1}, {"tps": 11, "repeat": 1}]},
        {"column": "b", "clients": 1, "runs": [{"tps": 10}, {"tps": 12, "transactions": 5}, {"failure": "x"}]}]})"};

std::string damaged(std::string text, Random& random) {
  static const std::vector<std::string> splinters{"\n",
                                                  "|",
                                                  ",",
                                                  ";",
                                                  "\t",
                                                  " ",
                                                  "\"",
                                                  "\\",
                                                  "-1",
                                                  "0",
                                                  "1e308",
                                                  "1e-320",
                                                  "99999999999999999999",
                                                  "nan",
                                                  ".",
                                                  "null",
                                                  "[]",
                                                  "{}",
                                                  "(",
                                                  "\033[",
                                                  "=3D",
                                                  "=20\n",
                                                  "\xFF",
                                                  "\xE2\x94",
                                                  "*",
                                                  ">",
                                                  "clients",
                                                  "tps = ",
                                                  "/"};
  for (auto edits = random.below(4) + 1; edits > 0; --edits) {
    const std::size_t at = random.below(text.size() + 1);
    const std::string& other = kSoundInputs[random.below(kSoundInputs.size())];
    const std::size_t digits = std::min(text.find_first_not_of("0123456789.", at), text.size()) - at;
    switch (random.below(6)) {
      case 0:
        text.erase(at, random.below(12));
        break;
      case 1:
        text.insert(at, other.substr(random.below(other.size()), random.below(80)));
        break;
      case 2:
        text.resize(std::max(at, random.below(text.size() + 1)));
        break;
      default:
        text.replace(at, digits, splinters[random.below(splinters.size())]);
    }
  }
  return text;
}

void use_every_way(const Result& result) {
  for (const Format format : {Format::table, Format::markdown, Format::csv})
    EXPECT_FALSE(cli::result_text(result, format, true).empty());
  const std::string text = to_json_text(result);
  EXPECT_NO_THROW(parse_result(text, "f")) << text;
  render_comparison(compare({{"a", result}, {"b", result}}, {.fail_below = 0.9}), Format::json);
}

// CONTEND_FUZZ_ROUNDS asks for a longer search.
TEST(Fuzz, ReadersReadOrRefuse) {
  const char* wanted = std::getenv("CONTEND_FUZZ_ROUNDS");
  const long rounds = wanted != nullptr ? std::atol(wanted) : 4000;
  Random random(1);
  long accepted = 0;
  for (long round = 0; round < rounds && !HasFailure(); ++round) {
    const std::string text = decode_text(damaged(kSoundInputs[random.below(kSoundInputs.size())], random));
    SCOPED_TRACE(text);
    try {
      use_every_way(text.starts_with('{') ? parse_result(text, "f")
                                          : import_sources({{"f", text}}, {.split = round % 2 == 0}).result);
      ++accepted;
    } catch (const InputError& error) {
      EXPECT_STRNE(error.what(), "");
    } catch (const std::exception& error) {
      ADD_FAILURE() << error.what();
    }
  }
  EXPECT_GT(accepted, rounds / 4);
}

}  // namespace
}  // namespace contend
