#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/option_types.hpp"
#include "cli/result_output.hpp"
#include "runs/build_info.hpp"
#include "view/comparison.hpp"
#include "view/mail.hpp"

namespace contend::cli {
namespace {

class CompareCommand final : public Command {
 public:
  std::vector<Option> options() override {
    return {{"FILE", "", "One result, or two: the baseline's, then the candidate's", &files_},
            {"--baseline", "COLUMN", "The column to divide by", &request_.baseline},
            {"--candidate", "COLUMN", "The column to judge", &request_.candidate},
            {"--fail-below", "RATIO",
             "Exit with 1 if a column is significantly slower and its ratio is below this, such as 0.95",
             number_in(&request_.fail_below, 0.01, 10)},
            format_option(&format_)};
  }

  std::string notes() const override {
    return "With one file, each column is compared with its baseline.\n"
           "With two, each column of the second is compared with the column of that name in the first.\n\n"
           "Example:\n"
           "  contend compare before.json after.json --fail-below 0.95";
  }

  ExitStatus run() override {
    if (files_.empty() || files_.size() > 2)
      throw InputError("give one or two files: contend compare FILE [FILE]");
    const std::vector<NamedResult> results = read_named_results(files_);
    const Comparison comparison = compare(results, request_);
    print_warnings(comparison.warnings);
    const std::string first = mail_opening(results.front().result, build_info(), format_);
    const std::string last = mail_opening(results.back().result, build_info(), format_);
    print_text(first == last ? first : "The baseline:\n" + first + "The candidate:\n" + last);
    print_text(render_comparison(comparison, format_));
    if (const std::vector<std::string> regressions = comparison.regressions(); !regressions.empty()) {
      throw Finding(
          fmt::format("regression below {}:\n  {}", *request_.fail_below, fmt::join(regressions, "\n  ")));
    }
    return ExitStatus::done;
  }

 private:
  std::vector<std::string> files_;
  ComparisonRequest request_;
  Format format_ = Format::table;
};

const RegisterCommand<CompareCommand> kCompareCommand("compare",
                                                      "Say which column is faster, or fail on a regression");

}  // namespace
}  // namespace contend::cli
