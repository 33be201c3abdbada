#include "import/pgbench_scanner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <list>
#include <utility>

#include "import/numbers.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace contend {
namespace importer {
namespace {

// What HTML, Markdown and logs in JSON put in place of plain characters.
constexpr Replacement kMarkup[] = {
    {"&lt;", "<"}, {"&gt;", ">"}, {"<br>", " "}, {"<br/>", " "}, {"<br />", " "}, {"<b>", " "}, {"</b>", " "},
    {"\\n", " "},  {"\\r", " "},  {"\\t", " "},  {"\t", " "},    {"*", " "},      {"`", " "}};

class Scanner {
 public:
  // Joins the lines into one text, in which every run of spaces, line ends and markup is one space.
  Scanner(const std::vector<PastedLine>& lines, const std::string& source) : lines_(lines), source_(source) {
    for (const PastedLine& line : lines) {
      for (const char c : replace_all(line.text, kMarkup) + ' ') {
        if (c != ' ' || (!text_.empty() && text_.back() != ' ')) text_ += c;
      }
      line_starts_.push_back(text_.size());
    }
    lower_ = to_lower(text_);
  }

  std::vector<PgbenchOutput> scan() {
    find_openings();
    find_summaries();
    find_trouble();
    std::ranges::stable_sort(found_, {}, &decltype(found_)::value_type::first);
    for (const auto& [start, phrase] : found_) {
      const std::size_t tail = start + phrase->text.size();
      if (start < end_ || !(match_ = phrase->tail.find(std::string_view(text_).substr(tail, 200)))) continue;
      start_ = start;
      end_ = tail + match_.end;
      while (line_starts_[line_ + 1] <= start_) ++line_;
      // After the summary, each script's share is printed as a list, in the same words.
      if (!among_scripts_ || !before().ends_with("- ") || !phrase->is_also_per_script()) phrase->read();
    }
    end_run();
    return std::move(runs_);
  }

 private:
  struct Phrase {
    std::string_view text;
    Pattern tail;
    std::function<void()> read;
    bool is_also_per_script() const { return text.starts_with("number of") || text.starts_with("latency"); }
  };

  // Arranges for `read` to be called wherever the phrase is followed by `tail`. In a tail, a space is
  // optional and # is a number.
  void on(std::string_view text, std::string_view tail, const std::function<void()>& read) {
    static constexpr Replacement kShorthands[] = {{" ", " ?"}, {"#", R"((\d+(?:[.,]\d+)*))"}};
    phrases_.push_back({text, Pattern("^ ?" + replace_all(tail, kShorthands)), read});
    for (std::size_t at = 0; (at = lower_.find(text, at)) != lower_.npos; ++at)
      found_.emplace_back(at, &phrases_.back());
  }

  void find_openings() {
    on("pgbench", R"((?:\.exe)? \((?:postgresql\) )?(\d+[^\d\s,)][^\s,)]*))", [this] {
      run(run_.has_summary() || !run_.version.empty() || (!run_.trouble.empty() && !run_.lost_clients));
      run_.version = abbreviate(match_[1]);
      run_.announced = true;
    });
    on("pgbench", R"((?:\.exe\s)?(?<=\s)(?:[a-z]\S*\s)?(?=--?[a-z]))", [this] { read_command(); });
    on("starting vacuum", "",
       [this] { run(run_.has_summary() || !run_.progress.empty() || !run_.trouble.empty()); });
    on("progress:", R"(# s , # tps(?: , lat #? (?:ms stddev (?:[\d.,]*\d|nan))?)?(?: , # failed)?)", [this] {
      const PgbenchProgress sample{decimal(1).value_or(0), decimal(2).value_or(0), decimal(3)};
      const bool restarted = !run_.progress.empty() && sample.time <= run_.progress.back().time;
      run(run_.has_outcome() || restarted).progress.push_back(sample);
      if (count(4) > 0.0) note_trouble("transactions failed");
      run_.rate_limited |= after().starts_with(", lag");
    });
  }

  void find_summaries() {
    on("transaction type", ":", [this] {
      const std::string_view rest = rest_of_line();
      const std::string_view name = trim(rest.substr(0, to_lower(rest).find("scaling factor")));
      run(run_.has_summary()).script = name.empty() ? "-" : abbreviate(name);
    });
    on("scaling factor", "[:=] #", [this] { heading().scale = count(1); });
    on("query mode:", "(?:simple|extended|prepared)",
       [this] { heading().query_mode = to_lower(trim(match_[0])); });
    on("number of clients", "[:=] #", [this] { heading().clients = count(1); });
    on("number of transactions per client", "[:=] #", [this] { heading().each_client = count(1); });
    on("duration", ": # s", [this] { heading().seconds = count(1); });
    on("number of transactions actually processed", "[:=] #(?: / #)?", [this] {
      heading().processed = count(1);
      if (run_.processed) run_.expected = count(2);
    });
    on("number of failed transactions", "[:=] #", [this] { outcome().failed = count(1); });
    on("number of transactions skipped", "[:=] #", [this] { outcome().skipped = count(1); });
    on("ms latency limit:", "# (/)?", [this] { run_.late_without_total = match_[2].empty(); });
    on("latency average", "([:=]) #?", [this] {
      outcome().latency_ms = decimal(2);
      run_.latency_after_colon = match_[1] == ":";
    });
    on("latency stddev", "[:=] #", [this] {
      if (!run_.has_tps()) run().latency_stddev_ms = decimal(1);
    });
    on("rate limit schedule lag", "", [this] { outcome().rate_limited = true; });
    on("tps", R"(= (?:#|-?nan|inf)( \( (including reconn|incl|excl|without))?)", [this] { read_tps(); });
    for (const char* text : {"sql script ", "script statistics"})
      on(text, "", [this] { among_scripts_ = run_.has_outcome() && run().has_outcome(); });
  }

  void find_trouble() {
    const auto lost = [this] {
      heading();
      note_trouble("it was aborted or lost a connection");
    };
    for (const char* text : {"invalid socket", "bad socket", "terminating connection ",
                             "server closed the connection unexpectedly", "too many clients already",
                             "remaining connection slots are reserved"})
      on(text, "", lost);
    on("connection to ", R"((?:database|server)\s)", [this, lost] {
      if (rest_of_line().starts_with("was lost") || to_lower(rest_of_line()).find(" failed") != text_.npos)
        lost();
    });
    on(" aborted", R"((?:in|while|:)\s)", [this, lost] {
      if (before().empty() || !is_digit(before().back())) return;  // It is not "client 3 aborted".
      lost();
      run_.lost_clients = true;
    });
    // If pgbench cannot connect at the start it prints no summary, so the next summary is another run's.
    on("could not ", "(create connection for)|^connect to server(: (?:no such file|connection refused))?",
       [this, lost] {
         lost();
         if (!match_[1].empty() || (!match_[2].empty() && run_.progress.empty())) end_run();
       });
    // This message follows the summary, unless standard output was buffered.
    on("run was aborted", "", [this] {
      run().lost_clients = true;
      note_trouble("it was aborted");
      if (run_.has_summary()) end_run();
    });
  }

  std::optional<double> count(std::size_t group) const { return read_number(match_[group]).as_count(); }
  std::optional<double> decimal(std::size_t group) const { return read_number(match_[group]).as_decimal(); }
  std::string_view before() const { return std::string_view(text_).substr(0, start_); }
  std::string_view after() const { return std::string_view(text_).substr(end_); }

  std::string_view rest_of_line() const {
    const auto next_line = std::ranges::upper_bound(line_starts_, end_);
    return trim(after().substr(0, next_line == line_starts_.end() ? 0 : std::min(*next_line - end_, 400UL)));
  }

  // These return the run that the current phrase belongs to. A phrase that comes out of order starts a run.
  PgbenchOutput& heading() { return run(run_.has_outcome()); }
  PgbenchOutput& outcome() { return run(run_.has_tps()); }
  PgbenchOutput& run(bool starts_another = false) {
    if (starts_another) end_run();
    if (!std::exchange(begun_, true)) run_.first_line = run_.tps_line = line_;
    run_.last_line = line_;
    return run_;
  }

  bool is_progress_of(const PgbenchOutput& earlier) const {
    if (!earlier.progress.empty() || run_.progress.empty()) return false;
    const auto [low, high] = std::ranges::minmax(run_.progress, {}, &PgbenchProgress::tps);
    return low.tps * 0.98 <= earlier.tps && high.tps * 1.02 >= earlier.tps;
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

  void read_command() {
    // Options without a value may be bundled before the one that is sought, as in -nSc16.
    static const Pattern kClients(R"((?-i)(?:^| )(?:--clients?[= ]|-[CdlnNqrSv]*c ?)(\d+)(?: |$))");
    static const Pattern kConnect(R"((?-i)(?:^| )(?:--connect\b|-[dlnNqrSv]*C))");
    static const Pattern kRate("(?-i)(?:^| )(?:--rate|-[CdlnNqrSv]*R)");
    // "-U pgbench -c 8" is still the command that began earlier in the line.
    if (run_.announced && !run_.has_summary() && run_.progress.empty() && run_.first_line == line_) return;
    run(true).announced = true;
    run_.commanded_clients = read_number(kClients.find(rest_of_line())[1]).value();
    run_.reconnects = kConnect.find(rest_of_line()).found;
    run_.rate_limited = kRate.find(rest_of_line()).found;
  }

  void read_tps() {
    const Number tps = read_number(match_[1]);
    // "tps = 5)" is one script's share of the throughput.
    if (after().starts_with(')') || (!tps && !match_[1].empty())) return;
    const std::string remark = to_lower(match_[3]);
    const bool ends_line = remark.empty() && rest_of_line().empty();
    // Without pgbench's remark, this may be a sentence that repeats a number.
    const bool awaited = !run_.has_tps() && (run_.has_summary() || run_.clients || run_.latency_ms);
    if (remark.empty() && !awaited && !(ends_line && start_ == line_starts_[line_])) return;
    if (tps.is_ambiguous() && tps.with_comma < tps.with_point) {
      throw InputError(
          fmt::format("{}, {}: the comma may mark thousands or decimals; write the number without it",
                      source_, lines_[line_].cited()));
    }
    const bool first_of_two = remark == "incl";
    run(first_of_two ? run_.has_tps() : run_.tps.has_value()).tps_line = line_;
    (first_of_two ? run_.tps_with_connecting : run_.tps) = tps.value().value_or(0);
    run_.reconnects |= remark.ends_with("reconn");
    if (ends_line && after().size() <= 1 && run_.clients)
      note_trouble("the output may be cut off in its tps");
  }

  void note_trouble(std::string_view what) {
    if (run_.trouble.empty()) run_.trouble = fmt::format("{} ({})", what, lines_[line_].cited());
  }

  const std::vector<PastedLine>& lines_;
  const std::string& source_;
  std::string text_, lower_;
  std::vector<std::size_t> line_starts_{0};
  std::list<Phrase> phrases_;
  std::vector<std::pair<std::size_t, const Phrase*>> found_;
  std::size_t start_ = 0, end_ = 0, line_ = 0;  // of the current phrase with its tail
  Match match_;                                 // of that tail
  std::vector<PgbenchOutput> runs_;
  PgbenchOutput run_;
  bool begun_ = false, among_scripts_ = false;
};

}  // namespace
}  // namespace importer

std::vector<PgbenchOutput> scan_pgbench(const std::vector<PastedLine>& lines, const std::string& source) {
  return importer::Scanner(lines, source).scan();
}

}  // namespace contend
