#include "commands/import/pgbench_scanner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "commands/import/phrase_stream.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace contend {
namespace {

class PgbenchScanner {
 public:
  PgbenchScanner(const std::vector<PastedLine>& lines, const std::string& source)
      : lines_(lines), source_(source), stream_(lines) {}

  std::vector<PgbenchOutput> scan() {
    std::array<std::vector<const Phrase*>, 256> by_initial;
    for (const Phrase& phrase : phrases())
      by_initial[static_cast<unsigned char>(phrase.text[0])].push_back(&phrase);
    while (!stream_.rest().empty()) {
      const std::string_view rest = stream_.rest();
      start_ = stream_.position++;
      for (const Phrase* phrase : by_initial[static_cast<unsigned char>(rest[0])]) {
        if (!rest.starts_with(phrase->text)) continue;
        stream_.position = start_ + phrase->text.size();
        phrase->field != nullptr ? read_count(phrase->field) : (this->*phrase->read)();
        break;
      }
    }
    end_run();
    return std::move(runs_);
  }

 private:
  using Field = std::optional<double> PgbenchOutput::*;
  using Self = PgbenchScanner;

  struct Phrase {
    std::string_view text;
    void (Self::*read)();
    Field field = nullptr;  // or else the count that follows
  };

  static const std::vector<Phrase>& phrases() {
    static const std::vector<Phrase> all{
        {"pgbench", &Self::read_invocation},
        {"starting vacuum", &Self::read_vacuum},
        {"progress:", &Self::read_progress},
        {"transaction type", &Self::read_script},
        {"scaling factor", nullptr, &PgbenchOutput::scale},
        {"query mode:", &Self::read_query_mode},
        {"number of clients", nullptr, &PgbenchOutput::clients},
        {"number of transactions per client", nullptr, &PgbenchOutput::each_client},
        {"duration", &Self::read_duration},
        {"number of transactions actually processed", &Self::read_processed},
        {"number of failed transactions", nullptr, &PgbenchOutput::failed},
        {"number of transactions skipped", nullptr, &PgbenchOutput::skipped},
        {"ms latency limit:", &Self::read_late},
        {"latency average", &Self::read_latency},
        {"latency stddev", &Self::read_latency_stddev},
        {"rate limit schedule lag", &Self::read_lag},
        {"tps", &Self::read_tps},
        {"sql script ", &Self::read_script_heading},
        {"script statistics", &Self::read_script_heading},
        {"run was aborted", &Self::read_abortion},
        {"aborted in ", &Self::read_lost_client},
        {"aborted while ", &Self::read_lost_client},
        {"aborted: ", &Self::read_lost_client},
        {"invalid socket", &Self::read_trouble},
        {"bad socket", &Self::read_trouble},
        {"terminating connection ", &Self::read_trouble},
        {"server closed the connection unexpectedly", &Self::read_trouble},
        {"too many clients already", &Self::read_trouble},
        {"remaining connection slots are reserved", &Self::read_trouble},
        {"connection to database ", &Self::read_refusal},
        {"connection to server ", &Self::read_refusal},
        {"could not connect to server", &Self::read_no_server},
        {"could not create connection for", &Self::read_early_exit},
    };
    return all;
  }

  std::size_t line() const { return stream_.line_of(start_); }

  // The run that the current phrase belongs to.
  PgbenchOutput& run(bool starts_another = false) {
    if (starts_another) end_run();
    if (!begun_) run_.first_line = run_.figure_line = line();
    begun_ = true;
    run_.last_line = line();
    return run_;
  }

  bool is_progress_of(const PgbenchOutput& earlier) const {
    const auto is_above = [&](const PgbenchProgress& sample) { return sample.tps * 1.02 >= earlier.tps; };
    const auto is_below = [&](const PgbenchProgress& sample) { return sample.tps * 0.98 <= earlier.tps; };
    return earlier.progress.empty() && std::ranges::any_of(run_.progress, is_above) &&
           std::ranges::any_of(run_.progress, is_below);
  }

  void end_run() {
    // Standard error may have been saved after standard output. Lost clients always come with a summary.
    const bool stray = !run_.has_summary() && !run_.announced && !runs_.empty() && runs_.back().has_summary();
    if (stray && (run_.lost_clients || (run_.trouble.empty() && is_progress_of(runs_.back())))) {
      if (runs_.back().trouble.empty()) runs_.back().trouble = run_.trouble;
      if (runs_.back().progress.empty()) runs_.back().progress = run_.progress;
    } else if (run_.has_summary() || !run_.trouble.empty() || !run_.progress.empty()) {
      runs_.push_back(std::move(run_));
    }
    run_ = {};
    begun_ = among_scripts_ = false;
  }

  // Each script's share is printed after the summary, in the same words, as a list.
  bool is_about_one_script() const { return among_scripts_ && stream_.before(start_).ends_with("- "); }

  void read_script_heading() {
    among_scripts_ = run_.has_outcome();
    if (among_scripts_) run();
  }

  bool take_colon() { return stream_.take(":") || stream_.take("="); }

  void read_invocation() {
    stream_.take(".exe");
    const std::string_view rest = stream_.rest_of_line();
    if (stream_.take("(postgresql)") || stream_.take("(")) return read_version();
    const std::size_t option = rest.find(" -");
    const bool after_database =
        option != std::string_view::npos && rest.find(' ') == option && is_letter(rest[0]);
    const std::string_view options = after_database ? rest.substr(option + 1) : rest;
    if (!stream_.rest().starts_with(' ') || options.size() < 2 || options[0] != '-') return;
    if (!is_letter(options[1]) && !(options.size() > 2 && options[1] == '-' && is_letter(options[2]))) return;
    // "-U pgbench -c 8" is still the command that began earlier in the line.
    if (run_.announced && !run_.has_summary() && run_.progress.empty() && run_.first_line == line()) return;
    run(true).announced = true;
    read_options(split(options, ' '));
  }

  void read_options(const std::vector<std::string>& words) {
    for (std::size_t i = 0; i < words.size(); ++i) {
      const std::string& word = words[i];
      const auto value = [&](std::size_t from) {
        if (from < word.size()) return read_number(word.substr(from)).with_point;
        return i + 1 < words.size() ? read_number(words[i + 1]).with_point : std::nullopt;
      };
      if (word.starts_with("--client"))
        run_.commanded_clients = value(std::min(word.find('='), word.size()) + 1);
      run_.reconnects = run_.reconnects || word == "--connect";
      run_.rate_limited = run_.rate_limited || word.starts_with("--rate");
      if (!word.starts_with('-') || word.starts_with("--")) continue;
      const std::size_t valued = std::min(word.find_first_not_of("CdlnNqrSv", 1), word.size());
      run_.reconnects = run_.reconnects || word.find('C') < valued;
      run_.rate_limited = run_.rate_limited || word[valued] == 'R';
      if (word[valued] == 'c') run_.commanded_clients = value(valued + 1);
    }
  }

  void read_version() {
    const std::string_view rest = stream_.rest_of_line();
    const std::string_view version = rest.substr(0, rest.find_first_of(" ,)"));
    if (version.empty() || !is_digit(version[0]) || std::all_of(version.begin(), version.end(), is_digit))
      return;
    run(run_.has_summary() || !run_.version.empty() || (!run_.trouble.empty() && !run_.lost_clients))
        .version = abbreviate(version);
    run_.announced = true;
  }

  void read_vacuum() { run(run_.has_summary() || !run_.progress.empty() || !run_.trouble.empty()); }

  void read_progress() {
    const std::optional<double> time = stream_.take_decimal();
    const bool timed = time && stream_.take("s") && stream_.take(",");
    const std::optional<double> tps = timed ? stream_.take_decimal() : std::nullopt;
    if (!tps || !stream_.take("tps")) return;
    PgbenchProgress sample{*time, *tps};
    if (stream_.take(", lat")) sample.latency_ms = stream_.take_decimal();
    if (stream_.take("ms stddev") && !stream_.take_decimal()) stream_.take("nan");
    const bool restarted = !run_.progress.empty() && *time <= run_.progress.back().time;
    run(run_.has_outcome() || restarted).progress.push_back(sample);
    if (stream_.take(",") && stream_.take_count() > 0.0 && stream_.take("failed"))
      note_trouble("transactions failed");
    if (stream_.take(", lag") || stream_.take("lag")) run_.rate_limited = true;
  }

  void read_script() {
    if (!stream_.take(":")) return;
    std::string_view name = stream_.rest_of_line();
    name = trim(name.substr(0, to_lower(name).find("scaling factor")));
    run(run_.has_summary()).script = name.empty() ? "-" : abbreviate(name);
  }

  void read_query_mode() {
    for (const char* mode : {"simple", "extended", "prepared"}) {
      if (stream_.take(mode)) run(run_.has_outcome()).query_mode = mode;
    }
  }

  void read_count(Field field) {
    const std::optional<double> count = take_colon() ? stream_.take_count() : std::nullopt;
    if (!count || is_about_one_script()) return;
    const bool follows_processed = field == &PgbenchOutput::failed || field == &PgbenchOutput::skipped;
    run(follows_processed ? run_.has_figure() : run_.has_outcome()).*field = count;
  }

  void read_duration() {
    const std::optional<double> seconds = stream_.take(":") ? stream_.take_count() : std::nullopt;
    if (seconds && stream_.take("s")) run(run_.has_outcome()).seconds = seconds;
  }

  void read_processed() {
    const std::optional<double> count = take_colon() ? stream_.take_count() : std::nullopt;
    if (!count || is_about_one_script()) return;
    run(run_.has_outcome()).processed = count;
    if (stream_.take("/")) run_.expected = stream_.take_count();
  }

  void read_late() {
    if (!is_about_one_script() && stream_.take_count()) run_.late_without_total = !stream_.take("/");
  }

  void read_latency() {
    const bool colon = stream_.take(":");
    if ((!colon && !stream_.take("=")) || is_about_one_script()) return;
    run(run_.has_figure()).latency_ms = stream_.take_decimal();
    run_.latency_after_colon = colon;
  }

  void read_latency_stddev() {
    if (take_colon() && !run_.has_figure()) run().latency_stddev_ms = stream_.take_decimal();
  }

  void read_lag() { run(run_.has_figure()).rate_limited = true; }

  void read_tps() {
    if (!stream_.take("=")) return;
    const PastedNumber number = stream_.take_number();
    const bool nonsense = stream_.take("nan") || stream_.take("-nan") || stream_.take("inf");
    if ((!number.is_number() && !nonsense) || stream_.rest().starts_with(')')) return;  // one script's share
    const bool ends_line = stream_.rest_of_line().empty();
    const bool bracket = stream_.take("(");
    const bool including = bracket && stream_.take("incl");
    const bool reconnects = including && stream_.take("uding") && stream_.take("reconn");
    const bool worded = including || (bracket && (stream_.take("excl") || stream_.take("without")));
    // Without pgbench's remark it may be a sentence that repeats a figure.
    const bool awaited = !run_.has_figure() && (run_.has_summary() || run_.clients || run_.latency_ms);
    const bool opens_line = stream_.before(start_).empty() || stream_.line_of(start_ - 1) != line();
    if (!worded && !awaited && !(ends_line && opens_line)) return;
    if (number.is_ambiguous() && *number.with_comma < *number.with_point) {
      throw InputError(
          fmt::format("{}, {}: the comma may mark thousands or decimals; write the figure without it",
                      source_, lines_[line()].cited()));
    }
    const bool first_of_two = including && !reconnects;
    run(first_of_two ? run_.has_figure() : run_.tps.has_value()).figure_line = line();
    (first_of_two ? run_.tps_with_connecting : run_.tps) = number.read_with(DecimalMark::point).value_or(0);
    run_.reconnects = run_.reconnects || reconnects;
    if (!worded && ends_line && stream_.rest().size() <= 1 && run_.has_summary() && run_.clients) {
      note_trouble("the output may be cut off in its figure");
    }
  }

  void note_trouble(std::string_view what) {
    if (run_.trouble.empty()) run_.trouble = fmt::format("{} ({})", what, lines_[line()].cited());
  }

  void read_trouble() {
    run(run_.has_outcome());
    note_trouble("it was aborted or lost a connection");
  }

  void read_lost_client() {
    const std::string_view before = stream_.before(start_);
    if (before.size() < 2 || !is_digit(before[before.size() - 2])) return;  // not "client 3 aborted"
    read_trouble();
    run_.lost_clients = true;
  }

  void read_refusal() {
    const std::string rest = to_lower(stream_.rest_of_line());
    if (rest.find(" failed") != std::string::npos || rest.starts_with("was lost")) read_trouble();
  }

  void read_no_server() {
    const bool absent = stream_.take(": no such file") || stream_.take(": connection refused");
    if (absent && run_.progress.empty()) return read_early_exit();
    read_trouble();
  }

  // After this pgbench prints no summary, so the next one is another run's.
  void read_early_exit() {
    read_trouble();
    end_run();
  }

  // It follows the summary, unless standard output was buffered.
  void read_abortion() {
    run().lost_clients = true;
    note_trouble("it was aborted");
    if (run_.has_summary()) end_run();
  }

  const std::vector<PastedLine>& lines_;
  const std::string& source_;
  PhraseStream stream_;
  std::size_t start_ = 0;  // of the current phrase
  std::vector<PgbenchOutput> runs_;
  PgbenchOutput run_;
  bool begun_ = false;
  bool among_scripts_ = false;
};

}  // namespace

std::vector<PgbenchOutput> scan_pgbench(const std::vector<PastedLine>& lines, const std::string& source) {
  return PgbenchScanner(lines, source).scan();
}

}  // namespace contend
