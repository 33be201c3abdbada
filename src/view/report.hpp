// What a report shows: its sentences, its tables and the series for its charts. The Python package in
// reports/ draws exactly this, and computes no ratio, verdict or table of its own.
#pragma once

#include "result/result.hpp"
#include "view/text_table.hpp"

namespace contend {

// A box of a flame graph. It lies above the box one level lower that spans its start.
struct FlameFrame {
  std::string name;
  std::string state;  // "running" for a scope; for a wait, how the client waited
  int depth;
  double start;
  double share;
};

// The findings and the charts' data of one profiled run. Each value is a share of all client time.
struct ProfileSeries {
  std::string variant;
  int clients;
  std::optional<double> tps;
  NamedList<double> states;
  NamedList<double> locks;  // the most expensive first
  std::vector<FlameFrame> frames;
  std::vector<std::string> findings;
  NamedList<double> wait_events;  // only for real PostgreSQL
};

struct ReportSection {
  std::string name;  // the start of its charts' file names, and its anchor
  std::string title;
  std::string conditions;                 // such as "simulated on xeon-8354h-2s · tpcb · scale=100"
  std::string summary;                    // the main finding, which opens the section
  std::string details;                    // the sentences that follow it
  std::vector<TextTable> opening_tables;  // They stand between the summary and the notes.
  std::vector<std::string> notes;
  std::vector<TextTable> tables;
  std::vector<TextTable> closing_tables;  // They follow the last chart.
  NamedList<std::string> facts;           // what is needed to repeat it, besides the command

  Result result;                    // gives the experiment, origin and command, and the points to draw
  std::optional<Result> published;  // drawn as markers over the curves of `result`
  std::vector<ProfileSeries> profiles;
};

// A section with only its name, title, conditions and facts filled in. `result` was read from `file`.
ReportSection outline_section(const std::string& file, Result result);

ReportSection result_section(const std::string& file, Result result);

// The source, method and hardware of a published table, as far as they are known.
NamedList<std::string> publication_facts(const Publication& publication);

// Returns a summary and its details: one sentence with each column's largest significant gain and loss, and
// then the highest throughput. Both leave out the runs that did not settle.
std::pair<std::string, std::string> summarize_in_words(const Result& result);

// For a result of `contend pg`: throughput, ratio and wait events side by side, at the most clients.
TextTable server_overview_table(const Result& result);

// The JSON that reports/view.py reads.
std::string report_json(const std::vector<ReportSection>& sections);

}  // namespace contend
