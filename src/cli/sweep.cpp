#include "cli/code_kind.hpp"
#include "cli/sweep_options.hpp"

namespace contend::cli {
namespace {

class SweepCommand final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> all{
        {"EXPERIMENT", "",
         "An experiment that `contend list experiments` names, a C++ file of subjects, or pg",
         &code_.shared.experiment, listed_in("experiments")}};
    for (Option& option : sweep_.options()) all.push_back(std::move(option));
    for (Option& option : code_.options()) all.push_back(std::move(option));
    return all;
  }

  std::string notes() const override {
    return "Examples:\n"
           "  contend sweep retag --machine published\n"
           "  contend sweep wal --on pg19 --variants slots-atomic:8,slots-atomic:128\n"
           "  contend sweep snapshot --clients 1 --set idle=0,5000\n"
           "  contend sweep wal --machine server-32c --variants single-lock,slots:2,slots:8 --report out\n"
           "  contend sweep release --machine epyc-7r13-2s --workload tpcb --clients 96,384\n"
           "  contend sweep pg --build master=/opt/master --build patched=/opt/patched\n\n"
           "`contend sweep pg` is `contend pg`, whose help describes its workloads and settings.\n"
           "`contend list` names the variants, workloads, settings and machines. On a simulated machine,\n"
           "durations are virtual time, and by default each run lasts until its throughput is steady.";
  }

  ExitStatus run() override {
    return sweep_.run(code_.choose(given_options).sweep(sweep_.request()), command_line);
  }

 private:
  CodeChoice code_{Question::sweep};
  SweepOptions sweep_;
};

const RegisterCommand<SweepCommand> kSweepCommand(
    "sweep", "Measure variants at several client counts, on this host or a simulated machine");

}  // namespace
}  // namespace contend::cli
