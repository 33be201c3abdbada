#include "cli/postgres_kind.hpp"
#include "cli/sweep_options.hpp"

namespace contend::cli {
namespace {

class PgCommand final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> all = postgres_.options(Question::sweep);
    for (Option& option : sweep_.options()) {
      // The catalog's workloads and settings are the engine's, not a server's.
      option.rules.listed_in.clear();
      all.push_back(std::move(option));
    }
    return all;
  }

  std::string notes() const override {
    return "The first build is the baseline. Every column gets a temporary server under $TMPDIR.\n"
           "--patch and --define without --source use the distribution's source package. Builds and loaded\n"
           "data are kept in $XDG_CACHE_HOME/contend, up to $CONTEND_CACHE_LIMIT (default 10GB).\n"
           "--workload takes select-only (default), tpcb, simple-update, insert-10, insert-1000, "
           "partition-scan,\n"
           "a mix or a file. --set takes scale, idle, children, reconnect, protocol, threads,\n"
           "data_checksums and server settings. fsync and data_checksums are off unless you set them.\n"
           "--set BUILD:KEY=VALUE applies to one build. --set \"KEY='A,B'\" is one value that has a "
           "comma.\n"
           "With --machine, the real servers run in virtual time on a simulated machine, and --set also "
           "takes\n"
           "machine.PARAMETER and stall_timeout. Without it, the same columns run on this host.\n\n"
           "Examples:\n"
           "  contend pg --patch v3.patch --machine xeon-8354h-2s --set scale=100 --format mail\n"
           "  contend pg --setup schema.sql --script mine.sql --machine epyc-9654-1s\n"
           "  contend pg --source ~/postgres@master --define NUM_XLOGINSERT_LOCKS=8,64 --workload insert-10\n"
           "  contend pg --build master=/opt/master --build patched=/opt/patched --control --set scale=100\n"
           "  contend pg --build old=/opt/pg13 --build new=/opt/pg14 --clients 1 --set idle=0,1000,2000";
  }

  ExitStatus run() override { return sweep_.run(postgres_.sweep(sweep_.request()), command_line); }

 private:
  SharedOptions shared_;
  PostgresKind postgres_{shared_};
  SweepOptions sweep_;
};

const RegisterCommand<PgCommand> kPgCommand(
    "pg", "Sweep real PostgreSQL with pgbench, on this host or a simulated machine");

}  // namespace
}  // namespace contend::cli
