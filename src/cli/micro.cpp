#include "cli/command.hpp"

#include "host/other_work.hpp"
#include "micro/micro.hpp"
#include "support/printing.hpp"

namespace contend::cli {
namespace {

class MicroCommand final : public Command {
 public:
  std::vector<Option> options() override {
    return {
        {"--benchmark_list_tests", "", "List the benchmarks without running them"},
        {"--benchmark_filter", "=REGEX", "Run only the benchmarks whose names match"},
        {"--benchmark_min_time", "=SECONDS", "Run each benchmark for at least this long (default 0.1)"},
        {"--benchmark_repetitions", "=N", "Repeat each benchmark, and add the mean, median and deviation"},
        {"--benchmark_enable_random_interleaving", "", "Shuffle all repetitions, so that drift evens out"},
        {"--benchmark_report_aggregates_only", "", "Print only the statistics of the repetitions"},
        {"--benchmark_format", "=FORMAT", "The output format: console (default), json or csv"},
        {"--benchmark_out", "=FILE", "Also write the JSON to this file"},
        {"--force", "", "Replace that file if it already exists"},
        {"--benchmark_time_unit", "=UNIT", "The unit of the times: ns (default), us, ms or s"}};
  }

  std::string notes() const override {
    return "The options but --force are Google Benchmark's, and its other options work too.\n\n"
           "Examples:\n"
           "  contend micro --benchmark_filter='lwlock|rwlock'\n"
           "  contend micro --benchmark_filter='threads:1$' --benchmark_format=json";
  }

  bool has_own_parser() const override { return true; }

  ExitStatus run() override {
    const OtherWork others;
    run_micro_benchmarks({command_line.begin() + 2, command_line.end()});
    if (const auto remark = others.remark()) print_warnings({*remark});
    return ExitStatus::done;
  }
};

const RegisterCommand<MicroCommand> kMicroCommand(
    "micro", "Time each variant's operation alone, beside other libraries' locks");

}  // namespace
}  // namespace contend::cli
