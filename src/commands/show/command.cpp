#include "commands/command.hpp"
#include "commands/result_output.hpp"

namespace contend::cli {
namespace {

class ShowCommand final : public Command {
 public:
  std::vector<Option> options() override {
    return {{"FILE", "", "A result, or - for standard input", &file_},
            format_option(&format_),
            {"--details", "", "Also print latency, counts per transaction, statistics and builds' flags",
             &details_}};
  }

  ExitStatus run() override {
    const Format format = parse_format(format_);
    print_result(read_result(file_), format, details_);
    return ExitStatus::done;
  }

 private:
  std::string file_;
  std::string format_ = "table";
  bool details_ = false;
};

const RegisterCommand<ShowCommand> kShowCommand("show", "Print a stored result as a table");

}  // namespace
}  // namespace contend::cli
