// Whatever is printed or written is read back.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>

#include "cli/result_output.hpp"
#include "import/import.hpp"
#include "result/statistics.hpp"
#include "support/text.hpp"

namespace contend {
namespace {

int pick_between(int least, int most) { return *rc::gen::resize(100, rc::gen::inRange(least, most + 1)); }

template <class Item>
Item pick_from(const std::vector<Item>& items) {
  return items[static_cast<std::size_t>(pick_between(0, static_cast<int>(items.size()) - 1))];
}

std::string pick_name() {
  static const std::vector<std::string> pieces{"two-lock",
                                               "slots:8",
                                               "slots:clients",
                                               " shared_buffers=1GB",
                                               " work=5us",
                                               "latency",
                                               "tps",
                                               "ratio",
                                               " ",
                                               "|",
                                               ",",
                                               ";",
                                               "\"",
                                               "*",
                                               "_",
                                               "`",
                                               "\\",
                                               "<b>",
                                               "=1+1",
                                               "-",
                                               "%",
                                               "µ",
                                               "16",
                                               "9.6",
                                               "'",
                                               "&amp;",
                                               "#2",
                                               "[a](b)",
                                               "~"};
  std::string name;
  for (int count = pick_between(1, 3); count > 0; --count) name += pick_from(pieces);
  return trim(name).empty() ? "x" : std::string(trim(name));
}

Point pick_point(const std::string& column, int clients, double magnitude, int repeats) {
  Point point{column, clients};
  for (int repeat = pick_between(0, 9) == 0 ? repeats : 0; repeat < repeats; ++repeat) {
    point.runs.push_back({.repeat = repeat,
                          .seed = 7,
                          .tps = magnitude * pick_between(1000, 9999) / 1000,
                          .seconds = 0.1,
                          .details = {.latency_ms = {{"p99", 1.5}}, .per_transaction = {{"snapshots", 2}}},
                          .unknown_keys = {R"({"own":1})"}});
  }
  if (pick_between(0, 19) == 0) point.runs = {{.failure = "a pin was left"}};
  if (!point.runs.empty() && pick_between(0, 19) == 0)
    point.runs[0].details.counters = {{"cycles", 5e4}, {"misses", std::nullopt}};
  summarize(point, Stat::median);
  point.unknown_keys = {R"({"own":[1,2]})"};
  return point;
}

Result pick_result() {
  Result result{"retag",
                pick_from<std::string>({"simulated", "native", "published"}),
                "xeon",
                {{"scale", "100"}, {"work", "020"}}};
  for (int count = pick_between(1, 4); count > 0; --count) {
    const std::string name = pick_name();
    if (std::count(result.columns.begin(), result.columns.end(), name) == 0) result.columns.push_back(name);
  }
  const double magnitude = std::pow(10, pick_between(-1, 7));
  const int repeats = pick_between(1, 3);
  for (int rows = pick_between(1, 5), clients = 0; rows > 0; --rows) {
    clients += pick_between(1, 700);
    for (const std::string& column : result.columns)
      result.points.push_back(pick_point(column, clients, magnitude, repeats));
  }
  result.notes = {"2 cores are too few to show the effect."};
  return result;
}

RC_GTEST_PROP(RoundTrip, TheDocumentKeepsEveryByte, ()) {
  const std::string text = to_json_text(pick_result());
  RC_ASSERT(to_json_text(parse_result(text, "f")) == text);
}

void check_import_of(Format format) {
  const Result shown = pick_result();
  RC_PRE(std::any_of(shown.points.begin(), shown.points.end(),
                     [](const Point& point) { return point.tps.has_value(); }));
  const std::string table = cli::result_text(shown, format, pick_between(0, 1) == 1);
  const std::string quoting = pick_from<std::string>({"", "> ", "> > "});
  std::string mail = quoting;
  for (const char c : table) mail += c == '\n' ? "\n" + quoting : std::string(1, c);
  RC_LOG(mail);
  const Result read = import_sources({{"-", mail}}, {}).result;
  RC_ASSERT(read.columns == shown.columns);
  RC_ASSERT(read.client_counts() == shown.client_counts());
  RC_ASSERT(read.is_simulated() == shown.is_simulated());
  for (const Point& point : shown.points) {
    const std::optional<double> figure = read.find(point.column, point.clients)->tps;
    RC_ASSERT(figure.has_value() == point.tps.has_value());
    if (figure) RC_ASSERT(std::abs(*figure / *point.tps - 1) <= (format == Format::csv ? 0 : 0.00051));
  }
}

RC_GTEST_PROP(RoundTrip, ImportReadsTheTable, ()) { check_import_of(Format::table); }
RC_GTEST_PROP(RoundTrip, ImportReadsMarkdown, ()) { check_import_of(Format::markdown); }
RC_GTEST_PROP(RoundTrip, ImportReadsCsv, ()) { check_import_of(Format::csv); }

}  // namespace
}  // namespace contend
