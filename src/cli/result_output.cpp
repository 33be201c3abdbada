#include "cli/result_output.hpp"

#include <algorithm>
#include <cstdio>

#include "cli/option_types.hpp"
#include "import/import.hpp"
#include "import/vocabulary.hpp"
#include "runs/build_info.hpp"
#include "support/text.hpp"
#include "support/user_file.hpp"
#include "view/mail.hpp"
#include "view/result_tables.hpp"
#include "view/wording.hpp"

namespace contend::cli {

std::string result_text(const Result& result, Format format, bool details) {
  if (format == Format::json) return to_json_text(result);
  if (format != Format::csv)
    return mail_opening(result, build_info(), format) +
           render(result_tables(with_labels(result), details), format) +
           closing_command(result.provenance.command, format);
  TextTable table = result_csv_table(result, details);
  // Without the column "origin", import would not take a lone column such as "latency_test" for throughput.
  const bool is_lone = result.columns.size() == 1 && to_lower(result.columns[0]) != "tps";
  if (is_lone && table.origin.empty() && !importer::is_plain_name(result.columns[0]))
    table.origin = result.origin;
  return render(table, format);
}

void print_result(const Result& result, Format format, bool details) {
  print_text(result_text(result, format, details));
  if (format == Format::csv) print_notes_aside(result);
}

void print_notes_aside(const Result& result) {
  if (const std::string release = describe_release(result, "note: "); !release.empty())
    std::fprintf(stderr, "%s\n", release.c_str());
  for (const std::string& note : notes_on(result)) std::fprintf(stderr, "note: %s\n", note.c_str());
}

std::string command_that_repeats(const std::vector<std::string>& words) {
  const std::vector<std::string> with_value{"--jobs",   "--out",    "--shard", "--report",
                                            "--format", "--folded", "--trace"};
  std::vector<std::string> kept;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string name = words[i].substr(0, words[i].find('='));
    if (std::find(with_value.begin(), with_value.end(), name) != with_value.end()) {
      if (name == words[i]) ++i;
    } else if (name != "--force" && name != "--resume" && name != "--details") {
      kept.push_back(words[i]);
    }
  }
  return public_shell_line(kept);
}

std::vector<NamedResult> read_named_results(const std::vector<std::string>& files) {
  std::vector<NamedResult> results;
  for (const std::string& file : files) results.push_back({source_name(file), read_or_import(file)});
  return results;
}

void ResultOutput::add_options(std::vector<Option>& options) {
  options.push_back(format_option(&format_));
  options.push_back({"--out", "FILE", "Also save the JSON result in this file", &out_});
  options.push_back(force_option(&force_));
}

void ResultOutput::check() const {
  if (out_) require_writable(*out_, force_);
}

void ResultOutput::deliver(const Result& result) const {
  if (out_) write_atomically(*out_, to_json_text(result));
  print_result(result, format_);
}

}  // namespace contend::cli
