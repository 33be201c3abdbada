#include "postgres/pgbench.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "observe/host.hpp"
#include "results/pgbench_scanner.hpp"
#include "support/errors.hpp"

namespace contend::postgres {
namespace {

constexpr const char* kLogFolder = "transactions";

void append(std::vector<std::string>& words, const std::vector<std::string>& more) {
  words.insert(words.end(), more.begin(), more.end());
}

// The first line that gives a cause, from the server's own words on if it has any.
std::string first_complaint(const std::vector<PastedLine>& lines) {
  for (const PastedLine& line : lines) {
    for (const char* level : {"ERROR:", "FATAL:", "PANIC:"}) {
      if (const std::size_t at = line.text.find(level); at != std::string::npos) return line.text.substr(at);
    }
    for (const char* opening : {"pgbench: error:", "pgbench: fatal:", "client "}) {
      if (line.text.starts_with(opening)) return line.text;
    }
  }
  return "";
}

}  // namespace

Pgbench::Pgbench(const Workspace& workspace, ClientPrograms programs, const Workload& workload)
    : workspace_(workspace), programs_(std::move(programs)) {
  for (const Script& script : workload.scripts) {
    const bool builtin = !script.builtin.empty();
    const std::string source =
        builtin
            ? script.builtin
            : workspace.write(fmt::format("script-{}.sql", &script - workload.scripts.data()), script.text)
                  .string();
    append(script_arguments_, {builtin ? "-b" : "-f", fmt::format("{}@{}", source, script.weight)});
  }
  check_scripts(workload);
}

// pgbench parses before it connects, so a run that gets as far as missing its socket has a sound script.
void Pgbench::check_scripts(const Workload& workload) const {
  for (std::size_t i = 0; i < workload.scripts.size(); ++i) {
    const Script& script = workload.scripts[i];
    if (script.kind != Script::Kind::user) continue;
    const std::string& copy = script_arguments_[2 * i + 1];
    std::vector<std::string> words{programs_.pgbench, "-n", "-f", copy};
    append(words, Address{workspace_.sockets(), 1}.arguments());
    std::string output = run_to_end(workspace_.as_self(words)).output;
    if (output.find(".s.PGSQL.1") != std::string::npos) continue;
    const std::string path = copy.substr(0, copy.rfind('@'));
    if (const std::size_t at = output.find(path); at != std::string::npos)
      output.replace(at, path.size(), script.name);
    throw InputError(fmt::format("pgbench cannot read {}:{}", script.name, quote_output(output)));
  }
}

Launch Pgbench::launch(const Setup& setup, const Address& address, int clients, std::uint64_t seed,
                       Duration limit) const {
  const int threads = std::min(clients, setup.threads > 0 ? setup.threads : usable_cpus());
  // 9.6 wants -M before the scripts. Without -P a run that is cut short says nothing at all.
  std::vector<std::string> words{programs_.pgbench, "-n", "-M", setup.protocol, "-P", "1", "-l"};
  append(words, {"-c", std::to_string(clients), "-j", std::to_string(threads)});
  append(words, {"-T", fmt::format("{:.0f}", to_seconds(limit)), "-D", fmt::format("scale={}", setup.scale)});
  if (setup.reconnect) words.emplace_back("-C");
  if (major_version(programs_.version) >= 1100) words.push_back(fmt::format("--random-seed={}", seed));
  append(words, script_arguments_);
  append(words, address.arguments());
  Launch launch = workspace_.as_self(std::move(words));
  launch.output = workspace_.own("pgbench-output");
  launch.folder = workspace_.own(kLogFolder);
  std::filesystem::remove_all(launch.folder);
  std::filesystem::create_directory(launch.folder);
  return launch;
}

TransactionLog Pgbench::read_log(Window window) const {
  TransactionLog log(window);
  for (const auto& entry : std::filesystem::directory_iterator(workspace_.own(kLogFolder))) {
    if (!entry.path().filename().string().starts_with("pgbench_log.")) continue;
    std::ifstream file(entry.path());
    log.read(file);
  }
  return log;
}

void Pgbench::load_tables(const Setup& setup, const Address& address) const {
  std::vector<std::string> words{programs_.pgbench, "-i", "-q", "-s", std::to_string(setup.scale)};
  append(words, address.arguments());
  run_or_throw(workspace_.as_self(std::move(words)), fmt::format("loading '{}'", setup.column));
}

void Pgbench::run_sql(const std::string& option, const std::string& sql, const Address& address) const {
  const Path file = workspace_.write(option.substr(2) + ".sql", sql);
  std::vector<std::string> words{programs_.psql, "-X",        "-q", "-v", "ON_ERROR_STOP=1",
                                 "-o",           "/dev/null", "-f", file};
  append(words, address.arguments());
  Launch launch = workspace_.as_self(std::move(words));
  launch.folder = ".";  // where the user's \copy expects its files
  const Outcome outcome = run_to_end(launch);
  if (outcome.status != 0)
    throw InputError(fmt::format("{} failed:{}", option, quote_output(outcome.output)));
}

// The duration that pgbench prints is only the safety net, so a short run is no sign of trouble here.
Verdict judge_pgbench(const Outcome& outcome) {
  const std::vector<PastedLine> lines = pasted_lines(outcome.output, "pgbench");
  const std::vector<PgbenchOutput> runs = scan_pgbench(lines, "pgbench");
  const PgbenchOutput run = runs.size() == 1 ? runs.front() : PgbenchOutput();
  if (run.failed > 0.0)
    return {fmt::format("{} transactions failed by serialization or deadlock", *run.failed)};
  if (outcome.status == 0 && run.trouble.empty() && run.tps) return {"", run.tps, run.processed.value_or(0)};
  for (const std::string& cause : {first_complaint(lines), run.trouble}) {
    if (!cause.empty()) return {cause};
  }
  return {fmt::format("pgbench ended with status {}{}", outcome.status, run.tps ? "" : " and no summary")};
}

}  // namespace contend::postgres
