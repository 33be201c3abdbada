#include "cli/postgres_kind.hpp"

#include "cli/option_types.hpp"
#include "postgres/checked/check_server.hpp"
#include "postgres/profiled/server_target.hpp"
#include "postgres/simulated/virtual_sweep.hpp"

namespace contend::cli {

std::vector<Option> PostgresKind::options(Question question) {
  std::vector<Option> all{
      {"--source", "[NAME=]PATH",
       "Build a column from PostgreSQL's source: a folder, a tarball or REPOSITORY@REVISION. May be repeated",
       &request_.sources},
      {"--patch", "[NAME=]FILE",
       "One more column: the first source with this diff, series or saved mail. May be repeated",
       &request_.patches},
      {"--define", "NAME=A,B", "A column for each value of a #define in PostgreSQL's source. May be repeated",
       &request_.defines},
      {"--script", "FILE[@WEIGHT]", "Run a pgbench script of your own. May be repeated", &request_.scripts},
      {"--setup", "FILE", "SQL to run once after loading, for example to create your script's tables",
       &request_.setup},
      {"--reset", "FILE", "SQL to run before every run, such as a TRUNCATE", &request_.reset},
      {"--user", "NAME", "The user that runs the servers when you are root (default nobody)", &request_.user},
      jobs_option(&shared_.jobs)};
  if (question == Question::check) {
    all.insert(
        all.end() - 1,
        {{"--workload", "NAME",
          "A workload of `contend pg` (default: a mix of scripts that test their results)",
          &request_.workload},
         {"--set", "KEY=VALUE", "Change a setting of the server. May be repeated", &request_.assignments},
         {"--clients", "LIST", "The client counts that a schedule draws from (default 2 to 6)",
          in_range(&request_.clients, parse_counts, 1, postgres::kMaxCheckedClients)}});
    return all;
  }
  all.insert(all.begin(),
             {"--build", "NAME=DIR",
              "A PostgreSQL build's prefix or bin folder (default: the installed one). May be repeated",
              &request_.builds});
  all.insert(
      all.end() - 1,
      {{"--control", "", "Also compare the first build with itself, to measure the noise", &request_.control},
       {"--pgbench", "DIR", "The folder of pgbench and psql (default: that of the newest build)",
        &request_.pgbench},
       shared_.machine_option(),
       shared_.match_option(),
       shared_.affinity_option(),
       shared_.exact_option()});
  return all;
}

postgres::Request PostgresKind::request(const SweepRequest& given) const {
  postgres::Request whole = request_;
  whole.workload = given.workload;
  whole.assignments = given.assignments;
  whole.counters = given.counters;
  whole.machine = shared_.machine;
  whole.affinity = shared_.affinity;
  whole.match = shared_.match;
  whole.jobs = shared_.jobs;
  whole.exact = shared_.exact;
  return whole;
}

std::unique_ptr<Sweep> PostgresKind::sweep(const SweepRequest& given) {
  if (shared_.machine == "native") return postgres::sweep_of_builds(request(given));
  return postgres::sweep_in_virtual_time(request(given));
}

std::unique_ptr<profiler::Target> PostgresKind::profile(const SweepRequest& given) {
  return postgres::server_target(request(given));
}

CheckReport PostgresKind::check(CheckRequest& request) { return postgres::check_server(request_, request); }

}  // namespace contend::cli
