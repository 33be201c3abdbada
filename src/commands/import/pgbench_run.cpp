#include "commands/import/pgbench_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "commands/import/pasted_number.hpp"
#include "commands/import/pgbench_scanner.hpp"
#include "result/statistics.hpp"
#include "support/text.hpp"

namespace contend {
namespace {

// 9.6 and 10 count a skipped transaction as processed.
bool counts_skipped(const PgbenchOutput& output) {
  return output.skipped > 0.0 && output.processed >= output.skipped && output.late_without_total &&
         !output.latency_after_colon;
}

// Little's law: each client always has one transaction under way, unless a rate limit idles it.
std::optional<double> clients_at_work(const PgbenchOutput& output, std::optional<double> latency_ms,
                                      double tps) {
  if (!(latency_ms > 0.0) || output.rate_limited) return std::nullopt;
  return output.tps_with_connecting.value_or(tps) * *latency_ms / 1000;
}

std::optional<double> seconds_lasted(const PgbenchOutput& output) {
  const double tps = output.tps_with_connecting.value_or(output.tps.value_or(0));
  return output.processed && tps > 0 ? std::optional(*output.processed / tps) : std::nullopt;
}

bool seems_cut_short(const PgbenchOutput& output) {
  const std::optional<double> lasted = seconds_lasted(output);
  return lasted && output.seconds && !output.rate_limited && *lasted < 0.8 * *output.seconds;
}

// The messages of an abortion go to standard error, which is often not kept. The figures still show it, if
// they agree with each other.
bool was_cut_short(const PgbenchOutput& output) {
  const std::optional<double> working = clients_at_work(output, output.latency_ms, output.tps.value_or(0));
  return seems_cut_short(output) && working && output.clients &&
         std::abs(*working / *output.clients - 1) < 0.15;
}

std::string failure_of(const PgbenchOutput& output, bool others_have_summaries) {
  if (output.failed > 0.0) return fmt::format("{} transactions failed", *output.failed);
  if (!output.trouble.empty()) return output.trouble;
  if (output.processed == 0.0) return "it was aborted before any transaction was processed";
  if (output.expected && *output.processed + output.skipped.value_or(0) < *output.expected) {
    return fmt::format("it was aborted after {} of {} transactions", *output.processed, *output.expected);
  }
  if (!output.has_figure() && (output.has_summary() || others_have_summaries)) {
    return "it has no 'tps =' line: it was aborted, or the output is cut off";
  }
  if (was_cut_short(output)) {
    return fmt::format("it was aborted: it lasted {:.1f} s of {} s", *seconds_lasted(output),
                       *output.seconds);
  }
  return "";
}

// Each line stands for the time since the one before. Lines may have been left out, so a gap counts as usual.
void take_figure_from_progress(PgbenchRun& judged, const std::vector<PgbenchProgress>& progress) {
  std::vector<double> gaps;
  for (std::size_t i = 1; i < progress.size(); ++i) gaps.push_back(progress[i].time - progress[i - 1].time);
  const double usual = gaps.empty() ? 1 : estimate(gaps, Stat::median);
  double seconds = 0;
  double transactions = 0;
  double waited_ms = 0;
  for (std::size_t i = 0; i < progress.size(); ++i) {
    const double span = i == 0 ? usual : std::min(gaps[i - 1], usual);
    seconds += span;
    transactions += progress[i].tps * span;
    waited_ms += progress[i].tps * span * progress[i].latency_ms.value_or(0);
  }
  judged.run.tps = transactions / seconds;
  if (waited_ms > 0) judged.run.details.latency_ms["mean"] = waited_ms / transactions;
  judged.doubts.emplace_back("there is no summary, so the figure is the mean of the progress lines");
}

void take_figure_from_summary(PgbenchRun& judged, const PgbenchOutput& output) {
  Run& run = judged.run;
  run.tps = output.tps ? output.tps : output.tps_with_connecting;
  run.seconds = std::min(output.seconds.value_or(seconds_lasted(output).value_or(0)), 1e9);
  double processed = output.processed.value_or(0);
  if (counts_skipped(output)) {
    run.printed_tps = run.tps;
    *run.tps *= 1 - *output.skipped / processed;
    processed -= *output.skipped;
    judged.doubts.emplace_back(
        "this pgbench counts skipped transactions as processed; they are taken out of the figure");
  }
  run.transactions = static_cast<std::uint64_t>(std::min(processed, 1e18));
  // With -t, 9.4 and 9.5 print a latency of 0.
  if (output.latency_ms > 0.0) run.details.latency_ms["mean"] = output.latency_ms;
  if (output.latency_stddev_ms) run.details.latency_ms["stddev"] = output.latency_stddev_ms;
  if (!output.tps)
    judged.doubts.emplace_back("only the figure including connection time is given, and is used");
  if (output.tps && output.tps_with_connecting && *output.tps_with_connecting < 0.75 * *output.tps) {
    judged.doubts.emplace_back(
        "connecting took over a quarter of the time, as with reconnection (-C); "
        "the figure excludes that time");
  }
  if (seems_cut_short(output))
    judged.doubts.emplace_back("the transactions processed are too few for the duration and the tps");
}

PgbenchRun judge(const PgbenchOutput& output, bool others_have_summaries) {
  PgbenchRun judged;
  Run& run = judged.run;
  run.failure = failure_of(output, others_have_summaries);
  if (!run.failure.empty()) return judged;
  if (output.has_figure()) {
    take_figure_from_summary(judged, output);
  } else {
    take_figure_from_progress(judged, output.progress);
  }
  if (!(*run.tps > 0 && *run.tps <= kMaxThroughput)) run.failure = "its tps is zero, absurd or not a number";
  run.pgbench = output.version;
  run.rate_limited = output.rate_limited;
  run.reconnecting = output.reconnects;
  for (const PgbenchProgress& sample : output.progress) run.progress.push_back({sample.time, sample.tps});
  judged.kind = output.rate_limited ? "rate-limited" : output.reconnects ? "reconnecting" : "";
  if (!output.script.empty()) judged.settings["script"] = output.script;
  if (!output.query_mode.empty()) judged.settings["query_mode"] = output.query_mode;
  if (output.scale) judged.settings["scale"] = fmt::format("{}", *output.scale);
  return judged;
}

// What people wrote between one run and the next.
struct Preamble {
  std::string heading;
  std::optional<int> clients;
};

bool could_be_heading(const std::string& title) {
  const std::string lower = to_lower(title);
  for (const char* noise : {"pgbench", "password", "$", "vacuum", "latenc", "number of", "\\set"}) {
    if (lower.find(noise) != std::string::npos) return false;
  }
  const bool statement_latency =
      !title.empty() && is_digit(title[0]) && title.find("  ") != std::string::npos;
  return title.size() <= 60 && std::any_of(title.begin(), title.end(), is_letter) && !statement_latency &&
         !title.starts_with("weight");
}

Preamble read_preamble(const std::vector<PastedLine>& lines, std::size_t from, const PgbenchOutput& output) {
  Preamble preamble;
  for (std::size_t at = std::max(from + 20, output.first_line) - 20; at <= output.first_line; ++at) {
    std::string_view text = lines[at].text;
    if (at == output.first_line) text = text.substr(0, text.size() < 400 ? text.find("tps") : 0);
    if (const std::optional<int> clients = find_labelled_clients(text)) {
      preamble.clients = clients;
    } else if (at < output.first_line && !trim(text).starts_with("- ") &&
               could_be_heading(bare_title(text))) {
      preamble.heading = bare_title(text);
    }
  }
  return preamble;
}

std::optional<double> stated_clients(const PgbenchOutput& output) {
  if (output.clients) return output.clients;
  if (output.expected && output.each_client > 0.0) return *output.expected / *output.each_client;
  return output.commanded_clients;
}

std::optional<double> guess_clients(PgbenchRun& judged, const PgbenchOutput& output,
                                    std::optional<int> labelled, int previous) {
  const auto guessed = [&](double clients, std::string_view how) {
    judged.doubts.push_back(
        fmt::format("no client count is stated: took {}, {}; --clients N sets another", clients, how));
    return clients;
  };

  const Metrics& latency = judged.run.details.latency_ms;
  const std::optional<double> mean = latency.contains("mean") ? latency.at("mean") : std::nullopt;
  const double working = clients_at_work(output, mean, *judged.run.tps).value_or(0);
  const auto is_contradicted = [&](int clients) {
    return working > 0 && std::abs(std::log(working / clients)) > 0.25;
  };
  if (labelled && !is_contradicted(*labelled)) return guessed(*labelled, "from the label before it");
  if (previous > 0 && !is_contradicted(previous)) return guessed(previous, "inherited from the run before");
  if (working > 0) return guessed(std::max(1.0, std::round(working)), "estimated as tps times latency");
  return std::nullopt;
}

}  // namespace

std::vector<PgbenchRun> read_pgbench_runs(const std::vector<PastedLine>& lines, const std::string& source,
                                          std::optional<int> assumed_clients) {
  const std::vector<PgbenchOutput> outputs = scan_pgbench(lines, source);
  const bool summaries =
      std::any_of(outputs.begin(), outputs.end(), [](auto& output) { return output.has_figure(); });
  std::vector<PgbenchRun> runs;
  std::map<std::pair<double, int>, int> quoting_of_figure;
  std::string heading;
  std::size_t next_line = 0;
  int previous_clients = 0;
  for (const PgbenchOutput& output : outputs) {
    const Preamble preamble = read_preamble(lines, std::exchange(next_line, output.last_line + 1), output);
    if (!preamble.heading.empty()) heading = preamble.heading;
    PgbenchRun& judged = runs.emplace_back(judge(output, summaries));
    judged.heading = heading;
    judged.line = lines[output.figure_line].number;
    std::optional<double> clients = stated_clients(output);
    if (!clients && assumed_clients) clients = *assumed_clients;
    if (!clients && judged.run.failure.empty())
      clients = guess_clients(judged, output, preamble.clients, previous_clients);
    if (clients >= 1.0 && clients <= kMaxResultClients)
      previous_clients = judged.clients = static_cast<int>(*clients);
    if (!judged.run.failure.empty()) continue;
    const int quoting = lines[output.figure_line].quoting;
    if (judged.clients == 0) {
      judged.run.failure = fmt::format("its client count is unknown ({}); give it with --clients N",
                                       lines[output.figure_line].cited());
    } else if (quoting_of_figure.try_emplace({*judged.run.tps, judged.clients}, quoting).first->second !=
               quoting) {
      runs.pop_back();  // A reply quotes a run that the text already had.
    }
  }
  return runs;
}

}  // namespace contend
