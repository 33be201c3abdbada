#include "import/vocabulary.hpp"

#include <algorithm>
#include <map>

#include "import/numbers.hpp"
#include "import/pasted_text.hpp"
#include "support/text.hpp"

namespace contend::importer {
namespace {

// Matches whole words in what words_of returns. A hyphen does not end a word, so "wal-time" is only a name.
Pattern any_word(const std::string& words) { return Pattern("(?:^| )(?:" + words + ")(?: |$)"); }

// Separates the words of a heading with single spaces. "scale=10" and "slots:clients" are left out.
std::string words_of(std::string_view heading) {
  static const Pattern kHump("(?-i)(?<=[^ ][a-z])(?=[A-Z])"), kWord(R"([^ _()\[\].,:#*"'（）]+)");
  std::string words;
  for (std::string token : split(heading.substr(0, 200), ' ')) {
    if (token.size() > 1 && token.find_first_of("=:") < token.size() - 1) continue;
    while (kHump.find(token)) token = kHump.blank_out(token);
    for (Match word; (word = kWord.find(token)); token.erase(0, word.end)) words.append(" ").append(word[0]);
  }
  return std::string(trim(words));
}

const Pattern kRunNumber(R"(\(?(?<![a-z])(?:(?:run|try|trial|round|pass|iter(?:ation)?|rep(?:eat|etition)?)"
                         R"(|attempt|sample)[ _#.-]*\d+|(?:\d(?:st|nd|rd|th)|first|second|third) (?:run|try))"
                         R"(|(?<!\d)\d(?:st|nd|rd|th)$|#\d\d?(?!\d))\)?)");

bool has_digit(const std::string& text) { return std::ranges::any_of(text, is_digit); }

bool some_label_spans_counts(const std::vector<std::string>& labels, const std::vector<int>& clients) {
  std::map<std::string, int> first_count;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (first_count.try_emplace(labels[i], clients[i]).first->second != clients[i]) return true;
  }
  return false;
}

// Removes from the name of a run or its log the extension, the client count and the number of the repeat.
std::string stem_of(const std::string& label, int clients) {
  static const Pattern kExtension(R"(\.[a-z]{2,4}$)"), kLastDigit(R"((?<![\dv.])\d[ _/-]*$)");
  std::string stem = kExtension.blank_out(label);
  const bool is_file = stem != label;
  const Match labelled = find_client_label(stem, /*or_threads=*/true);
  const std::string count = std::to_string(clients);
  const std::size_t at = stem.rfind(count);
  if (count_in(labelled) == clients) {
    stem.replace(labelled.begin, labelled.end - labelled.begin, " ");
  } else if (is_file && at != stem.npos && !is_digit(stem[at + count.size()]) &&
             (at == 0 || !(is_digit(stem[at - 1]) || is_letter(stem[at - 1])))) {
    stem.replace(at, count.size(), " ");
  }
  stem = bare_title(is_file || labelled ? kLastDigit.blank_out(stem) : stem);
  return stem.substr(0, stem.find_last_not_of("/. _-") + 1);
}

}  // namespace

bool is_among(const std::string& heading, const std::vector<std::string>& names) {
  return std::ranges::any_of(names, [&](auto& name) { return to_lower(name) == to_lower(heading); });
}

Meaning meaning_of(std::string_view heading) {
  static const Pattern kDerived = any_word(
      "ratio|diff(?:erence)?|delta|Δ|change|gain|speed-?up|improvement|increase|regression|vs|pct|relative"
      "|percent(?:age)?|std?dev|std|sd|deviation|variance|cv|ci|±|\\+/-|efficiency|tps/(?:client|conn)|client"
      "|[kmg]i? ?b/s(?:ec)?|[mg]bps|iops|bandwidth|(?:abort|error|failure|retry|hit|miss) rate");
  static const Pattern kLatency =
      any_word("latenc(?:y|ies|ia|e)|lat|[muµ]s|msec|latenz|latência|p(?:50|75|9\\d+)|9\\dth");
  static const Pattern kOther = any_word(
      "time|duration|elapsed|seconds|failed|failures|errors|retries|cpu|memory|transactions|processed|bytes"
      "|(?<!\\d )[mg]b|^(?:date|timestamp|status|notes?|comments?|remarks|origin|error|x|factor)$");
  static const Pattern kRepeat(
      "^(?:(?:run|repeat|rep|repetition|iter|iteration|trial|try|round|pass|attempt|sample)"
      "(?: (?:no|nr|id|num|number))?|no|nr|id|index|seed)$");
  static const Pattern kParameter = any_word(
      "scale|scaling|sf|threads|jobs|-?j|-s|buffers|partitions|cores|idle|version|size|max conn\\w*");
  static const Pattern kSeconds(R"([(\[](?:s|secs?)[)\]])"), kThroughput = any_word("throughput");
  const std::string words = words_of(heading);
  if (heading.find('%') != heading.npos || kDerived.find(words)) return Meaning::other;
  if (unit_in(heading).kind.value_or(Unit::other_rate) != Unit::other_rate || kThroughput.find(words))
    return Meaning::throughput;
  if (kLatency.find(words)) return Meaning::latency;
  if (heading == "#" || kRepeat.find(words)) return Meaning::repeat;
  if (kOther.find(words) || kSeconds.find(heading)) return Meaning::other;
  // "patched 64 partitions" names a series, but "partitions" and "scale factor" name a parameter.
  const bool brief = std::ranges::count(words, ' ') < 2 && std::ranges::none_of(heading, is_digit);
  return brief && kParameter.find(words) ? Meaning::parameter : Meaning::name;
}

std::optional<int> client_rank(std::string_view heading) {
  static const Pattern kKinds[] = {
      any_word("(?:n|num)?clients?|clientes|client-count|clients/(?:threads|jobs)|threads/clients|клиенты"),
      any_word("n?conns?|connections?|concurrency|sessions|backends|users|vus?|terminals|-c"),
      any_word("n?threads?|jobs|workers|processes"), Pattern("^(?:c|n|cl|c/j|cli)$")};
  static const Pattern kUnrelated = any_word("time|ms|per|idle|tps|latency|cpu|(?:in|ex)cl\\w*|with(?:out)?");
  static const Pattern kSetting = any_word("max(?:imum)?|min|pool|limit|reserved|parallel|autovacuum|io");
  static const Pattern kAny("c|n|thread|job|worker|vu|user|к");  // quickly rules out most other text
  if (heading.size() > 40 || !kAny.find(heading) || read_client_count(heading)) return std::nullopt;
  // A corner cell such as "scale \ clients" means that the client counts run along the top.
  static const Pattern kCorner(R"((?<!threads)[\\/] *client)");
  if (kCorner.find(heading)) return std::nullopt;
  const std::string words = words_of(heading);
  for (int kind = 0; kind < 4 && std::ranges::count(words, ' ') < 5; ++kind) {
    if (!kKinds[kind].find(words) || kUnrelated.find(words)) continue;
    return (kSetting.find(words) ? 8 : 0) + 2 * kind + (words.find(' ') == words.npos ? 0 : 1);
  }
  return std::nullopt;
}

Unit unit_in(std::string_view heading_or_title) {
  static const Pattern kKinds[] = {
      any_word("[km]?tps|k?(?:tx|txns?|xacts?|trans|transactions)(?: ?/ ?| per )s(?:ec|econd)?"),
      any_word("k?tpm|k?(?:tx|txns?|xacts?|trans|transactions)(?: ?/ ?| per )min(?:ute)?"),
      any_word("nopm|tpm ?c"), any_word("[km]?qps|k?ops/s(?:ec)?|queries/s(?:ec)?|per sec(?:ond)?"),
      any_word("\\S+/s(?:ec)?")};
  // A number before the word makes it an amount, as in "10k tps" or "2 million transactions".
  static const Pattern kMultiplier(
      R"((?<![\w.]|\d )(?:(k ?(?:[tq]p[sm]|tx|ops)|\(k\)|[x×] ?(?:1[, ]?000|10\^3)(?![\d,])|1,?000s? (?:of )?tp[sm]\))"
      R"(|(?:in |\()(?:thousands|1,?000s)(?! of (?!t[prx]|q))|thousands? (?:of )?(?:t[prx]|q))|m ?[tq]ps)"
      R"(|(?:in |\()millions(?! of (?!t[prx]|q))|millions? (?:of )?(?:t[prx]|q))|(?<=tps[ _])(k)\b|(?<=_)(k_?tps))"
      R"(|(?<=tps ?)(\((?:k|thousands)\)))");
  Unit unit;
  const std::string words = words_of(heading_or_title);
  const auto* kind =
      std::ranges::find_if(kKinds, [&](const Pattern& form) { return form.find(words).found; });
  if (kind != std::end(kKinds)) unit.kind = static_cast<Unit::Kind>(kind - kKinds);
  if (const Match match = kMultiplier.find(heading_or_title))
    unit.multiplier = std::ranges::count(match.groups, match[0]) > 1 ? 1e3 : 1e6;
  return unit;
}

bool announces_other_quantity(std::string_view title, bool small) {
  static const Pattern kSure(
      R"((?:lower|less|smaller) is (?:better|faster)|(?:[(\[]|\bin |, )(?:[muµn]s|(?:milli|micro)?sec(?:ond)?s?)"
      R"(|minutes|[kmg]i?b(?:/s)?)(?:[)\]:,.]|$)|(?<![a-z])[(\[]s[)\]]|\bin s\b)");
  static const Pattern kTime(
      R"(latenc|(?:^\W*|\b(?:execution|response|run|elapsed|total|query|wall|average|mean) ?))"
      R"((?:times?|durations?|elapsed)\b(?![\w ]{0,10}\W{0,3}\d))");
  static const Pattern kRatio(
      R"(\b(?:ratios?|speed-?ups?|improvements?|gains?|change)\b(?!\W*\d)|relative|normali[sz]ed)"
      R"(|(?<![\d ]) ?(?:percent|%))");
  const bool brief = bare_title(title).size() <= 60;  // A sentence may mention latency in passing.
  return (small && kRatio.find(title)) ||
         (meaning_of(title) != Meaning::throughput && (kSure.find(title) || (brief && kTime.find(title))));
}

std::vector<Statistic> statistics_in(const std::vector<std::string>& headings) {
  static const Pattern kSummary(
      R"(\(?(?<![a-z])(?:(median)|(mean|average|avg\.?)|min|max|best|worst|^total$|^sum$))"
      R"((?: of \w+(?: runs)?)?(?![a-z])\)?)");
  static const Pattern kNumbered(R"(^(.*?)[ _(-]*(r?)([1-9])\)?$)"),
      kOnlyUnit(R"(^[\W_]*(?:tps|throughput)?[\W_]*$)");
  const auto subject = [](std::string_view rest) { return kOnlyUnit.find(rest) ? "" : bare_title(rest); };
  std::vector<Statistic> all;
  std::map<std::string, std::string> numbers;  // of each subject, such as "123"
  bool summarized = false;
  for (const std::string& heading : headings) {
    const Match summary = kSummary.find(heading);
    const auto kind = !summary[1].empty()   ? Statistic::median
                      : !summary[2].empty() ? Statistic::mean
                                            : Statistic::other;
    all.push_back(kRunNumber.find(heading) ? Statistic{Statistic::run, subject(kRunNumber.blank_out(heading))}
                  : summary                ? Statistic{kind, subject(kSummary.blank_out(heading))}
                                           : Statistic{Statistic::plain, subject(heading)});
    summarized = summarized || kind != Statistic::other;
    if (const Match numbered = kNumbered.find(heading)) numbers[subject(numbered[1])] += numbered[3];
  }
  // "a 1, a 2, a 3" may be three builds. They are runs if there is an average of them, or no other name.
  for (std::size_t i = 0; i < headings.size(); ++i) {
    const Match numbered = kNumbered.find(headings[i]);
    const std::string name = subject(numbered[1]);
    const std::size_t needed = summarized || !numbered[2].empty() ? 2 : name.empty() ? 3 : 10;
    if (numbered && all[i].kind == Statistic::plain && numbers[name].size() >= needed &&
        std::string_view("123456789").starts_with(numbers[name]))
      all[i] = {Statistic::run, name};
  }
  return all;
}

bool includes_connecting(std::string_view heading, const std::vector<std::string>& headings) {
  static const Pattern kWith = any_word("inc|incl|includ\\w+|inclusive|(?:with|w/) conn\\w*");
  static const Pattern kWithout =
      any_word("ex|exc|excl|exclud\\w+|exclusive|(?:without|w/o|no) (?:init|conn)\\w*");
  return kWith.find(words_of(heading)) &&
         std::ranges::any_of(headings, [](auto& other) { return kWithout.find(words_of(other)).found; });
}

bool is_summary_label(std::string_view cell) {
  static const Pattern kLabel(
      R"(^\W*(?:(?:\S+ )?\(?(?:(?:sub)?totals?|sum|average|avg|(?:geo)?mean|median)(?: \S+){0,2})"
      R"(|overall|min(?:imum)?|max(?:imum)?|std?dev|summe|gesamt\w*|mittelwert)\W*$)");
  return !cell.empty() && !is_digit(cell[0]) && kLabel.find(cell);
}

std::vector<std::string> series_of_labels(std::vector<std::string> labels, const std::vector<int>& clients) {
  for (std::string& label : labels) {
    if (kRunNumber.find(label)) label = bare_title(kRunNumber.blank_out(label));
  }
  if (some_label_spans_counts(labels, clients)) return labels;
  for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = stem_of(labels[i], clients[i]);
  // Serial numbers, dates and hashes have digits. With a single client count they cannot be told from builds.
  const bool identifiers = differ(clients) && !some_label_spans_counts(labels, clients) &&
                           2 * std::ranges::count_if(labels, has_digit) > std::ssize(labels);
  return identifiers ? std::vector<std::string>(labels.size()) : labels;
}

std::string_view other_tool_in(std::string_view line) {
  static const std::pair<std::string_view, Pattern> kTools[] = {
      {"sysbench", Pattern(R"(sysbench|(?:SQL|OLTP test|General) statistics:|\] thds: \d|Threads fairness)")},
      {"HammerDB", Pattern(R"(hammerdb|^Vuser \d+:|System achieved \d+)")},
      {"YCSB", Pattern(R"(ycsb|\[OVERALL\], )")},
      {"BenchmarkSQL", Pattern("benchmarksql|jTPCC|Measured tpmC")},
      {"BenchBase", Pattern("benchbase|oltpbench|Rate limited reqs/s")},
      {"mysqlslap", Pattern("mysqlslap|seconds to run all queries")},
      {"pg_test_fsync", Pattern("pg_test_fsync|Compare file sync methods")},
      {"redis-benchmark", Pattern(R"(redis-benchmark|\d+ parallel clients)")},
      {"ApacheBench", Pattern("apachebench|Concurrency Level:")},
      {"wrk", Pattern(R"(\bwrk\b|Thread Stats +Avg)")},
      {"fio", Pattern(R"(\bfio\b|: IOPS=\d)")}};
  const auto* tool = std::ranges::find_if(kTools, [&](auto& entry) { return entry.second.find(line).found; });
  return tool == std::end(kTools) ? "" : tool->first;
}

}  // namespace contend::importer
