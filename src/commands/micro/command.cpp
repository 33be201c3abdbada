#include "commands/micro/micro.hpp"

#include <algorithm>

#include "commands/command.hpp"
#include "commands/result_output.hpp"

namespace contend::cli {
namespace {

class MicroCommand final : public Command {
 public:
  std::vector<Option> options() override { return {}; }
  std::vector<std::string>* raw_arguments() override { return &flags_; }

  ExitStatus run() override {
    const auto asks_for_help = [](const std::string& flag) { return flag == "--help" || flag == "-h"; };
    if (std::any_of(flags_.begin(), flags_.end(), asks_for_help)) {
      print_text(kHelp);
    } else {
      run_micro_benchmarks(flags_);
    }
    return ExitStatus::done;
  }

 private:
  static constexpr const char* kHelp = R"(Time each variant's own operation, and other libraries' locks
Usage: contend micro [OPTIONS]

Options:
  -h,--help                   Print this help message and exit
  --benchmark_list_tests      Name the cases and run none
  --benchmark_filter=REGEX    Run only the cases that match
  --benchmark_min_time=SECONDS
                              The least time for each case (default 0.1)
  --benchmark_repetitions=N   Repeat each case, and add the mean, median and deviation
  --benchmark_enable_random_interleaving
                              Shuffle the repetitions of all cases, against drift
  --benchmark_report_aggregates_only
                              Leave out the single repetitions
  --benchmark_format=F        console (default), json or csv
  --benchmark_out=FILE        Also write the JSON there, replacing the file
  --benchmark_time_unit=U     ns (default), us, ms or s

The options are Google Benchmark's, and its others work too.

Examples:
  contend micro --benchmark_filter='lwlock|rwlock'
  contend micro --benchmark_filter='threads:1$' --benchmark_format=json
)";

  std::vector<std::string> flags_;
};

const RegisterCommand<MicroCommand> kMicroCommand(
    "micro", "Time each variant's own operation, and other libraries' locks");

}  // namespace
}  // namespace contend::cli
