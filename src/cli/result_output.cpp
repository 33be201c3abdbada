#include "cli/result_output.hpp"

#include <cstdio>

#include "results/result_table.hpp"

namespace contend::cli {

Option format_option(std::string* format) {
  return {"--format", "F", "table (default), markdown, csv or json", format};
}

void print_result(const Result& result, Format format, bool details) {
  const std::string text = render_result(result, format, details);
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
  if (format != Format::csv) return;
  for (const std::string& caveat : caveats_of(result)) std::fprintf(stderr, "note: %s\n", caveat.c_str());
}

void print_warnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) std::fprintf(stderr, "warning: %s\n", warning.c_str());
}

}  // namespace contend::cli
