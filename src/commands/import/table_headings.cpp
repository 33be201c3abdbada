#include "commands/import/table_headings.hpp"

#include <algorithm>
#include <set>

#include "commands/import/pasted_text.hpp"
#include "support/text.hpp"

namespace contend {
namespace {

using Vocabulary = std::set<std::string, std::less<>>;

// In lower case. A setting or a variant with an argument, such as "scale=10" or "slots:clients", is no word.
std::vector<std::string> heading_words(std::string_view heading) {
  std::string spaced;
  for (std::size_t at = 0; at < heading.size(); ++at) {
    const bool hump = at > 1 && heading[at] >= 'A' && heading[at] <= 'Z' && heading[at - 1] >= 'a' &&
                      heading[at - 2] != ' ';
    if (hump && heading.find('=') == std::string_view::npos) spaced += '_';
    spaced += heading[at];
  }
  std::vector<std::string> words;
  for (std::string token : split(to_lower(spaced), ' ')) {
    if (token.size() > 1 && token.find_first_of("=:") < token.size() - 1) continue;
    std::replace_if(
        token.begin(), token.end(),
        [](char c) { return std::string_view("_()[].,:#*\"'").find(c) != std::string_view::npos; }, ' ');
    for (std::string& word : split(token, ' ')) {
      if (!word.empty()) words.push_back(std::move(word));
    }
  }
  return words;
}

bool has_word(const std::vector<std::string>& words, const Vocabulary& vocabulary) {
  return std::any_of(words.begin(), words.end(),
                     [&](const std::string& word) { return vocabulary.contains(word); });
}

bool is_percentile(const std::string& word) {
  static const Vocabulary percentiles{"p50", "p75", "p90", "p95", "p99", "p999", "95th", "99th"};
  return percentiles.contains(word);
}

// Lower is likelier; a table may have both clients and threads.
std::optional<int> rank_as_client_heading(std::string_view heading) {
  static const std::vector<Vocabulary> ranks{
      {"clients", "client", "nclients", "nclient", "numclients", "clientes", "client-count",
       "clients/threads", "clients/jobs", "threads/clients", "клиенты"},
      {"conns", "conn", "connections", "connection", "nconns", "concurrency", "sessions", "backends", "users",
       "vus", "vu", "terminals", "-c"},
      {"threads", "thread", "nthreads", "jobs", "workers", "processes"}};
  static const Vocabulary letters{"c", "n", "cl", "c/j", "cli"};
  static const Vocabulary unrelated{"time", "ms", "per", "idle", "tps", "latency", "cpu"};
  if (heading.size() > 40) return std::nullopt;
  const std::vector<std::string> words = heading_words(heading);
  if (words.size() > 5 || has_word(words, unrelated)) return std::nullopt;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    if (has_word(words, ranks[rank])) return static_cast<int>(rank);
  }
  return words.size() == 1 && has_word(words, letters) ? std::optional(3) : std::nullopt;
}

}  // namespace

HeadingKind kind_of_heading(std::string_view heading) {
  static const Vocabulary derived{"ratio", "diff",    "difference", "delta",       "Δ",          "change",
                                  "gain",  "speedup", "speed-up",   "improvement", "increase",   "regression",
                                  "vs",    "pct",     "percent",    "percentage",  "relative",   "stddev",
                                  "stdev", "std",     "sd",         "deviation",   "variance",   "cv",
                                  "ci",    "±",       "+/-",        "efficiency",  "tps/client", "tps/conn",
                                  "client"};
  static const Vocabulary rates{"tps",     "ktps",           "qps",
                                "tpm",     "nopm",           "throughput",
                                "tx/s",    "txn/s",          "txns/s",
                                "xact/s",  "trans/s",        "tx/sec",
                                "txn/sec", "transactions/s", "transactions/sec",
                                "ops/s",   "ops/sec",        "second",
                                "sec"};
  static const Vocabulary latencies{"latency", "latencies", "lat",      "ms",       "us",     "µs",
                                    "msec",    "latenz",    "latência", "latencia", "latence"};
  static const Vocabulary parameters{"scale", "scaling", "sf",         "threads", "jobs", "j",       "-j",
                                     "-s",    "buffers", "partitions", "cores",   "idle", "version", "size"};
  static const Vocabulary others{"time",         "duration",  "elapsed", "seconds", "failed",
                                 "failures",     "errors",    "retries", "cpu",     "memory",
                                 "transactions", "processed", "bytes",   "mb",      "gb"};
  static const Vocabulary alone{"run",     "repeat",   "iteration", "iter",      "trial",  "no",   "id",
                                "index",   "seed",     "date",      "timestamp", "status", "note", "notes",
                                "comment", "comments", "remarks",   "origin",    "error",  "x",    "factor"};
  std::vector<std::string> words = heading_words(heading);
  if (heading.find('%') != std::string_view::npos || has_word(words, derived) || heading == "#")
    return HeadingKind::other;
  const bool per = std::find(words.begin(), words.end(), "per") != words.end() ||
                   heading.find('/') != std::string_view::npos;
  if (!per) std::erase_if(words, [](const std::string& word) { return word == "second" || word == "sec"; });
  if (has_word(words, rates)) return HeadingKind::throughput;
  if (has_word(words, latencies) || std::any_of(words.begin(), words.end(), is_percentile))
    return HeadingKind::latency;
  if (has_word(words, others) || (words.size() == 1 && has_word(words, alone))) return HeadingKind::other;
  // "patched 64 partitions" names a contender; "partitions" and "scale factor" name a parameter.
  const bool plain = words.size() <= 2 && std::none_of(heading.begin(), heading.end(), is_digit);
  return plain && has_word(words, parameters) ? HeadingKind::parameter : HeadingKind::name;
}

double scale_of_heading(std::string_view heading) {
  const std::vector<std::string> words = heading_words(heading);
  if (has_word(words, {"tpm", "nopm"})) return 1.0 / 60;
  const bool thousands =
      has_word(words, {"k", "thousands", "x1000"}) && has_word(words, {"tps", "throughput"});
  return thousands || has_word(words, {"ktps"}) ? 1000 : 1;
}

std::optional<std::size_t> find_client_heading(const Cells& headings, const std::string& wanted) {
  std::optional<std::size_t> found;
  int best = 0;
  for (std::size_t at = 0; at < headings.size(); ++at) {
    if (!wanted.empty() && to_lower(headings[at].text) == to_lower(wanted)) return at;
    const std::optional<int> rank = wanted.empty() ? rank_as_client_heading(headings[at].text) : std::nullopt;
    if (rank && (!found || *rank < best)) {
      found = at;
      best = *rank;
    }
  }
  return found;
}

std::optional<std::pair<std::string, std::string>> sides_of_ratio(const std::string& heading,
                                                                  const std::vector<std::string>& earlier) {
  const auto known = [&](const std::string& name) {
    return std::find(earlier.begin(), earlier.end(), name) != earlier.end();
  };
  for (std::size_t slash = heading.find('/'); slash < 500; slash = heading.find('/', slash + 1)) {
    const std::string above(trim(std::string_view(heading).substr(0, slash)));
    const std::string below(trim(std::string_view(heading).substr(slash + 1)));
    if (!known(below)) continue;
    const std::string with_tail = above + below.substr(std::min(below.find(' '), below.size()));
    if (known(with_tail)) return std::pair(with_tail, below);
    if (known(above)) return std::pair(above, below);
  }
  return std::nullopt;
}

}  // namespace contend
