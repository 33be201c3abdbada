#include <fmt/format.h>

#include "commands/command.hpp"
#include "commands/result_output.hpp"
#include "view/comparison.hpp"
#include "support/units.hpp"

namespace contend::cli {
namespace {

class CompareCommand final : public Command {
 public:
  std::vector<Option> options() override {
    return {{"FILE", "", "One result, or two: the baseline's, then the candidate's", &files_},
            {"--baseline", "COLUMN", "The column to divide by", &request_.baseline},
            {"--candidate", "COLUMN", "The column to judge", &request_.candidate},
            {"--fail-below", "RATIO",
             "Exit with 1 if a ratio is below this, such as 0.95, and significantly slower", &fail_below_},
            format_option(&format_)};
  }

  std::string notes() const override {
    return "With one file, each column is compared with its baseline.\n"
           "With two, each column of the second is compared with its namesake in the first.\n\n"
           "Example:\n"
           "  contend compare before.json after.json --fail-below 0.95";
  }

  ExitStatus run() override {
    if (files_.empty() || files_.size() > 2)
      throw InputError("give one or two files: contend compare FILE [FILE]");
    const Format format = parse_format(format_);
    if (fail_below_) request_.fail_below = parse_number("--fail-below", *fail_below_, 0.01, 10);
    const Comparison comparison = compare(read_named_results(files_), request_);
    print_warnings(comparison.warnings);
    print_text(render_comparison(comparison, format));
    if (const std::vector<std::string> regressions = comparison.regressions(); !regressions.empty()) {
      throw Finding(
          fmt::format("regression below {}:\n  {}", *request_.fail_below, fmt::join(regressions, "\n  ")));
    }
    return ExitStatus::done;
  }

 private:
  std::vector<std::string> files_;
  ComparisonRequest request_;
  std::optional<std::string> fail_below_;
  std::string format_ = "table";
};

const RegisterCommand<CompareCommand> kCompareCommand("compare",
                                                      "Ratios with confidence intervals; a regression gate");

}  // namespace
}  // namespace contend::cli
