#include "commands/result_output.hpp"

#include <algorithm>
#include <cstdio>

#include "view/result_table.hpp"
#include "view/server_tables.hpp"
#include "support/text.hpp"
#include "support/user_file.hpp"

namespace contend::cli {

Option format_option(std::string* format) {
  return {"--format", "F", "table (default), markdown, csv or json", format};
}

void print_result(const Result& result, Format format, bool details) {
  print_text(render_result(result, format, details));
  if (format == Format::table || format == Format::markdown) {
    for (const TextTable& table : {cost_table(result), builds_table(result, details)}) {
      if (!table.rows.empty()) print_text('\n' + render(table, format));
    }
  }
  if (format != Format::csv) return;
  for (const std::string& caveat : caveats_of(result)) std::fprintf(stderr, "note: %s\n", caveat.c_str());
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
  return shell_line(kept);
}

std::vector<NamedResult> read_named_results(const std::vector<std::string>& files) {
  std::vector<NamedResult> results;
  for (const std::string& file : files) results.push_back({source_name(file), read_result(file)});
  return results;
}

void ResultOutput::add_options(std::vector<Option>& options) {
  options.push_back(format_option(&format_));
  options.push_back({"--out", "FILE", "Also write the JSON result there", &out_});
  options.push_back({"--force", "", "Replace an existing --out file", &force_});
}

void ResultOutput::check() const {
  parse_format(format_);
  if (out_) require_writable(*out_, force_);
}

void ResultOutput::deliver(const Result& result) const {
  if (out_) write_atomically(*out_, to_json_text(result));
  print_result(result, parse_format(format_));
}

void print_text(const std::string& text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

void print_warnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) std::fprintf(stderr, "warning: %s\n", warning.c_str());
}

}  // namespace contend::cli
