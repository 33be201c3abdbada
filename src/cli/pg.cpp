#include "capture/capture.hpp"
#include "cli/result_output.hpp"
#include "cli/sweep_options.hpp"
#include "postgres/comparison.hpp"
#include "support/user_file.hpp"

namespace contend::cli {
namespace {

class PgCommand final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> all{
        {"--build", "NAME=DIR",
         "A build's prefix or bin folder (default: the installed one). May be repeated", &request_.builds},
        {"--control", "", "Also compare the first build with itself, to measure the noise",
         &request_.control},
        {"--script", "FILE[@WEIGHT]", "Run a pgbench script of your own. May be repeated", &request_.scripts},
        {"--setup", "FILE", "SQL to run once after loading, for example to create your script's tables",
         &request_.setup},
        {"--reset", "FILE", "SQL to run before every run, such as a TRUNCATE", &request_.reset},
        {"--capture", "FILE",
         "In place of a sweep, measure each script with one client and write a workload file for the engine",
         &capture_,
         excludes("--clients", "--control", "--counters", "--out", "--rate", "--report", "--resume",
                  "--shard")},
        {"--pgbench", "DIR", "The folder of pgbench and psql (default: that of the newest build)",
         &request_.pgbench},
        {"--user", "NAME", "The user that runs the servers when you are root (default nobody)",
         &request_.user}};
    for (Option& option : sweep_.options()) {
      // The catalog's workloads and settings are the engine's, not a server's.
      option.rules.listed_in.clear();
      all.push_back(std::move(option));
    }
    return all;
  }

  std::string notes() const override {
    return "The first build is the baseline. Every column gets a temporary server under $TMPDIR.\n"
           "--workload takes select-only (default), tpcb, simple-update, insert-10, insert-1000, "
           "partition-scan,\n"
           "a mix or a file. --set takes scale, idle, children, reconnect, protocol, threads,\n"
           "data_checksums and server settings. fsync and data_checksums are off unless you set them.\n"
           "--set BUILD:KEY=VALUE applies to one build. --set \"KEY='A,B'\" is one value that has a "
           "comma.\n\n"
           "Examples:\n"
           "  contend pg --setup schema.sql --script mine.sql --capture mine.json\n"
           "  contend pg --build master=/opt/master --build patched=/opt/patched --control --set scale=100\n"
           "  contend pg --build old=/opt/pg13 --build new=/opt/pg14 --clients 1 --set idle=0,1000,2000";
  }

  ExitStatus run() override {
    Plan plan = postgres::default_plan();
    sweep_.apply(plan, command_line);
    request_.workload = sweep_.workload;
    request_.assignments = sweep_.settings();
    request_.counters = sweep_.counters;
    if (capture_) return capture(std::move(plan));
    return sweep_.finish(postgres::compare_builds(request_, std::move(plan), sweep_.execution));
  }

 private:
  ExitStatus capture(Plan plan) const {
    constexpr int kRepeats = 5;
    require_writable(*capture_, sweep_.execution.force);
    plan.repeats = sweep_.repeats.value_or(kRepeats);
    print_text(postgres::capture_workload(request_, std::move(plan), *capture_, sweep_.format));
    return ExitStatus::done;
  }

  postgres::Request request_;
  std::optional<std::string> capture_;
  SweepOptions sweep_;
};

const RegisterCommand<PgCommand> kPgCommand("pg", "Run a sweep on real PostgreSQL builds, with pgbench");

}  // namespace
}  // namespace contend::cli
