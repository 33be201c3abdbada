#include "import/pgbench_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "import/numbers.hpp"
#include "result/statistics.hpp"
#include "support/text.hpp"

namespace contend::importer {
namespace {

// By Little's law this is the client count, unless a rate limit keeps clients idle. Returns 0 if unknown.
double busy_clients(const PgbenchOutput& output, std::optional<double> latency_ms,
                    std::optional<double> tps) {
  if (output.rate_limited) return 0;
  return output.tps_with_connecting.value_or(tps.value_or(0)) * latency_ms.value_or(0) / 1000;
}

std::optional<double> seconds_lasted(const PgbenchOutput& output) {
  const double tps = output.tps_with_connecting.value_or(output.tps.value_or(0));
  return output.processed && tps > 0 ? std::optional(*output.processed / tps) : std::nullopt;
}

bool seems_cut_short(const PgbenchOutput& output) {
  const std::optional<double> lasted = seconds_lasted(output);
  return lasted && output.seconds && !output.rate_limited && *lasted < 0.8 * *output.seconds;
}

std::string failure_of(const PgbenchOutput& output, bool others_have_summaries) {
  if (output.failed > 0.0) return fmt::format("{} transactions failed", *output.failed);
  if (!output.trouble.empty()) return output.trouble;
  if (output.processed == 0.0) return "it was aborted before any transaction was processed";
  if (output.expected && *output.processed + output.skipped.value_or(0) < *output.expected)
    return fmt::format("it was aborted after {} of {} transactions", *output.processed, *output.expected);
  if (!output.has_tps() && (output.has_summary() || others_have_summaries))
    return "it has no 'tps =' line: it was aborted, or the output is cut off";
  // pgbench reports an abort on standard error, which is often not saved. A run also counts as aborted if it
  // is too short for its duration while its tps and latency agree with its client count.
  const double busy = busy_clients(output, output.latency_ms, output.tps);
  if (seems_cut_short(output) && output.clients && std::abs(busy / *output.clients - 1) < 0.15)
    return fmt::format("it was aborted: it lasted {:.1f} s of {} s", *seconds_lasted(output),
                       *output.seconds);
  return "";
}

// Computes the throughput from the progress lines, each of which covers the time since the one before. Lines
// may be missing, so no line counts for more than the median interval.
void read_progress(PgbenchRun& judged, const std::vector<PgbenchProgress>& progress) {
  std::vector<double> gaps;
  for (std::size_t i = 1; i < progress.size(); ++i) gaps.push_back(progress[i].time - progress[i - 1].time);
  const double usual = gaps.empty() ? 1 : estimate(gaps, Stat::median);
  double seconds = 0, transactions = 0, waited_ms = 0;
  for (std::size_t i = 0; i < progress.size(); ++i) {
    const double span = i == 0 ? usual : std::min(gaps[i - 1], usual);
    seconds += span;
    transactions += progress[i].tps * span;
    waited_ms += progress[i].tps * span * progress[i].latency_ms.value_or(0);
  }
  judged.run.tps = transactions / seconds;
  if (waited_ms > 0) judged.run.details.latency_ms["mean"] = waited_ms / transactions;
  judged.doubts.emplace_back("there is no summary, so the throughput is the mean of the progress lines");
}

void read_summary(PgbenchRun& judged, const PgbenchOutput& output) {
  Run& run = judged.run;
  run.tps = output.tps ? output.tps : output.tps_with_connecting;
  run.seconds = std::min(output.seconds.value_or(seconds_lasted(output).value_or(0)), 1e9);
  double processed = output.processed.value_or(0);
  const bool is_9_6_or_10 = output.late_without_total && !output.latency_after_colon;
  if (is_9_6_or_10 && output.skipped > 0.0 && processed >= output.skipped) {
    run.printed_tps = run.tps;
    *run.tps *= 1 - *output.skipped / processed;
    processed -= *output.skipped;
    judged.doubts.emplace_back("this pgbench counts skipped transactions as processed; they are subtracted");
  }
  run.transactions = static_cast<std::uint64_t>(std::min(processed, 1e18));
  // pgbench 9.5 may wrongly print a latency of 0.
  if (output.latency_ms > 0.0) run.details.latency_ms["mean"] = output.latency_ms;
  if (output.latency_stddev_ms) run.details.latency_ms["stddev"] = output.latency_stddev_ms;
  if (!output.tps) judged.doubts.emplace_back("only the tps including connection time is given, and is used");
  if (output.tps && output.tps_with_connecting && *output.tps_with_connecting < 0.75 * *output.tps)
    judged.doubts.emplace_back("connecting took over a quarter of the time, as with -C; the tps excludes it");
  if (seems_cut_short(output))
    judged.doubts.emplace_back("the transactions processed are too few for the duration and the tps");
}

PgbenchRun judge(const PgbenchOutput& output, bool others_have_summaries) {
  PgbenchRun judged;
  Run& run = judged.run;
  run.failure = failure_of(output, others_have_summaries);
  if (!run.failure.empty()) return judged;
  output.has_tps() ? read_summary(judged, output) : read_progress(judged, output.progress);
  if (!(*run.tps > 0 && *run.tps <= kMaxThroughput)) run.failure = "its tps is zero, absurd or not a number";
  run.pgbench = output.version;
  run.rate_limited = output.rate_limited;
  run.reconnecting = output.reconnects;
  for (const PgbenchProgress& sample : output.progress) run.progress.push_back({sample.time, sample.tps});
  if (!output.script.empty()) judged.settings["script"] = output.script;
  if (!output.query_mode.empty()) judged.settings["query_mode"] = output.query_mode;
  if (output.scale) judged.settings["scale"] = fmt::format("{}", *output.scale);
  return judged;
}

// Reads what people and grep wrote before a run. Returns the client count, if a label gives one.
std::optional<int> read_preamble(PgbenchRun& judged, const std::vector<PastedLine>& lines, std::size_t from,
                                 const PgbenchOutput& output) {
  static const Pattern kNoTitle(
      R"(pgbench|password|\$|vacuum|latenc|number of|\\set|^\s*(?:- |weight|\d.*  )|^[^a-z]*$)");
  static const Pattern kFile(R"(^\s*([^:]+):(?:\d+:)?\s*tps ?=)");
  judged.file = kFile.find(lines[output.tps_line].text)[1];
  std::optional<int> clients;
  for (std::size_t at = std::max(from + 20, output.first_line) - 20; at <= output.first_line; ++at) {
    std::string_view text = lines[at].text;
    if (at == output.first_line) text = text.substr(0, text.size() < 400 ? text.find("tps") : 0);
    if (const std::optional<int> labelled = count_in(find_client_label(text))) {
      clients = labelled;
    } else if (at < output.first_line && bare_title(text).size() <= 60 && !kNoTitle.find(text)) {
      judged.titles.emplace_back(trim(text));
    }
  }
  return clients;
}

std::optional<double> guess_clients(PgbenchRun& judged, const PgbenchOutput& output, int labelled,
                                    int previous) {
  const double busy = busy_clients(output, metric(judged.run.details.latency_ms, "mean"), judged.run.tps);
  const auto fits = [&](int clients) {
    return clients > 0 && (busy == 0 || std::abs(std::log(busy / clients)) <= 0.25);
  };
  const auto take = [&](double clients, std::string_view how) {
    judged.doubts.push_back(
        fmt::format("no client count is stated: took {}, {}; --clients N sets another", clients, how));
    return clients;
  };
  if (fits(labelled)) return take(labelled, "from the label before it");
  if (fits(previous)) return take(previous, "inherited from the run before");
  if (busy > 0) return take(std::max(1.0, std::round(busy)), "estimated as tps times latency");
  return std::nullopt;
}

}  // namespace

std::vector<PgbenchRun> read_pgbench_runs(const std::vector<PastedLine>& lines, const std::string& source,
                                          std::optional<int> assumed_clients) {
  const std::vector<PgbenchOutput> outputs = scan_pgbench(lines, source);
  const bool summaries = std::ranges::any_of(outputs, &PgbenchOutput::has_tps);
  std::vector<PgbenchRun> runs;
  std::map<std::pair<double, int>, int> first_depth;  // of quotation, for each throughput and client count
  std::size_t next_line = 0;
  int previous_clients = 0;
  for (const PgbenchOutput& output : outputs) {
    PgbenchRun& judged = runs.emplace_back(judge(output, summaries));
    const PastedLine& line = lines[output.tps_line];
    judged.line = line.number;
    const std::optional<int> labelled =
        read_preamble(judged, lines, std::exchange(next_line, output.last_line + 1), output);
    std::optional<double> clients = output.clients;
    if (!clients && output.expected && output.each_client > 0.0)
      clients = *output.expected / *output.each_client;
    if (!clients) clients = output.commanded_clients;
    if (!clients) clients = assumed_clients;
    if (!clients && judged.run.failure.empty())
      clients = guess_clients(judged, output, labelled.value_or(0), previous_clients);
    if (clients >= 1.0 && clients <= kMaxResultClients)
      previous_clients = judged.clients = static_cast<int>(*clients);
    if (!judged.run.failure.empty()) continue;
    if (judged.clients == 0) {
      judged.run.failure =
          fmt::format("its client count is unknown ({}); give it with --clients N", line.cited());
    } else if (first_depth.try_emplace({*judged.run.tps, judged.clients}, line.quote_depth).first->second !=
               line.quote_depth) {
      runs.pop_back();  // A reply quotes a run that the text already had.
    }
  }
  return runs;
}

}  // namespace contend::importer
