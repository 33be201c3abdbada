#include "commands/command.hpp"
#include "commands/sweep_options.hpp"
#include "commands/pg/comparison.hpp"

namespace contend::cli {
namespace {

class PgCommand final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> all{
        {"--build", "NAME=DIR",
         "An installation's prefix or bin (default: the installed one). May be repeated", &request_.builds},
        {"--control", "", "Also run the first build against itself, to show the floor of the noise",
         &request_.control},
        {"--script", "FILE[@WEIGHT]", "A pgbench script of your own. May be repeated", &request_.scripts},
        {"--setup", "FILE", "SQL to run once after loading, such as the tables of your script",
         &request_.setup},
        {"--reset", "FILE", "SQL to run before every run, such as a TRUNCATE", &request_.reset},
        {"--pgbench", "DIR", "Where pgbench and psql are (default: the newest build)", &request_.pgbench},
        {"--user", "NAME", "Under root, whom the servers run as (default nobody)", &request_.user}};
    for (Option& option : sweep_.options()) all.push_back(std::move(option));
    return all;
  }

  std::string notes() const override {
    return "The first build is the baseline. Every column gets a throw-away server under $TMPDIR.\n"
           "Workloads: select-only (default), tpcb, simple-update, insert-10, insert-1000, partition-scan,\n"
           "a mix or a file.\n"
           "Settings: scale, idle, children, reconnect, protocol, threads, and any of the server's.\n"
           "--set BUILD:KEY=VALUE is for one build alone. --set \"KEY='A,B'\" is one value with a comma.\n\n"
           "Examples:\n"
           "  contend pg --build master=/opt/master --build patched=/opt/patched --control --set scale=100\n"
           "  contend pg --build old=/opt/pg13 --build new=/opt/pg14 --clients 1 --set idle=0,1000,2000";
  }

  ExitStatus run() override {
    Plan plan = postgres::default_plan();
    sweep_.apply(plan, command_line);
    request_.workload = sweep_.workload;
    request_.assignments = sweep_.assignments;
    request_.counters = sweep_.counters;
    return sweep_.finish(postgres::compare_builds(request_, std::move(plan), sweep_.execution()));
  }

 private:
  postgres::Request request_;
  SweepOptions sweep_;
};

const RegisterCommand<PgCommand> kPgCommand("pg", "The same sweep on real PostgreSQL builds");

}  // namespace
}  // namespace contend::cli
