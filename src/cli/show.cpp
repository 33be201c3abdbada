#include "cli/option_types.hpp"
#include "cli/result_output.hpp"

namespace contend::cli {
namespace {

class ShowCommand final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> all{
        {"FILE", "", "A result, or - for standard input", &file_},
        format_option(&format_),
        {"--details", "", "Also print latency, counts per transaction, statistics and the builds' flags",
         &details_}};
    add_naming_options(all, &naming_);
    return all;
  }

  ExitStatus run() override {
    Result result = std::move(read_named_results({file_}).front().result);
    naming_.apply(result.provenance, result.columns);
    print_result(result, format_, details_);
    return ExitStatus::done;
  }

 private:
  std::string file_;
  Format format_ = Format::table;
  Naming naming_;
  bool details_ = false;
};

const RegisterCommand<ShowCommand> kShowCommand("show", "Print a stored result as a table");

}  // namespace
}  // namespace contend::cli
