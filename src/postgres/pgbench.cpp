#include "postgres/pgbench.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <iterator>

#include "host/host.hpp"
#include "import/pgbench_scanner.hpp"
#include "support/errors.hpp"
#include "support/sha256.hpp"
#include "support/user_file.hpp"

namespace contend::postgres {
namespace {

constexpr const char* kLogFolder = "transactions";
constexpr const char* kLogPrefix = "pgbench_log";  // the only one that 9.6 knows

void append(std::vector<std::string>& words, const std::vector<std::string>& more) {
  words.insert(words.end(), more.begin(), more.end());
}

// Quotes a program's error message, with the name of our copy replaced by that of the user's file.
std::string quote_error(std::string output, const std::string& copy, const std::string& path) {
  const std::string name = source_name(path);
  for (std::size_t at = 0; (at = output.find(copy, at)) != std::string::npos; at += name.size()) {
    output.replace(at, copy.size(), name);
  }
  return quote_output(output);
}

// psql resolves \ir from the folder of its file, so it should read the user's file and not a copy. It cannot
// if the file is a pipe or one of our descriptors, is not in UTF-8, or has been edited since we read it.
bool psql_can_read(const SqlFile& sql) {
  std::error_code error;
  if (sql.path == "-" || !std::filesystem::is_regular_file(sql.path, error)) return false;
  const std::string folder = std::filesystem::canonical(Path(".") / Path(sql.path).parent_path(), error);
  if (folder == "/dev" || folder.starts_with("/proc/")) return false;
  std::ifstream file(sql.path, std::ios::binary);
  std::string bytes(std::istreambuf_iterator<char>(file), {});
  std::erase(bytes, '\r');
  return bytes == sql.text || bytes == "\xEF\xBB\xBF" + sql.text;
}

// The first error message. If it quotes the server, only the server's part is returned.
std::string first_error(const std::vector<PastedLine>& lines) {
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
    // pgbench 15 garbles a prepared statement whose last variable is at the very end of the file.
    const std::string source =
        builtin
            ? script.builtin
            : workspace
                  .write(fmt::format("script-{}.sql", &script - workload.scripts.data()), script.text + '\n')
                  .string();
    append(script_arguments_, {builtin ? "-b" : "-f", fmt::format("{}@{}", source, script.weight)});
  }
  check_scripts(workload);
}

// pgbench parses its script before it connects, so the script is valid if it fails on a missing socket.
void Pgbench::check_scripts(const Workload& workload) const {
  for (std::size_t i = 0; i < workload.scripts.size(); ++i) {
    const Script& script = workload.scripts[i];
    if (script.kind != Script::Kind::user) continue;
    const std::string& copy = script_arguments_[2 * i + 1];
    std::vector<std::string> words{programs_.pgbench, "-n", "-f", copy};
    append(words, Address{workspace_.sockets(), 1}.workload_arguments());
    const std::string output = run_to_end(workspace_.as_self(words)).output;
    if (output.find(".s.PGSQL.1") != std::string::npos) continue;
    throw InputError(fmt::format("pgbench cannot read {}:{}", source_name(script.name),
                                 quote_error(output, copy.substr(0, copy.rfind('@')), script.name)));
  }
}

Pgbench Pgbench::with_weights(const std::vector<int>& weights) const {
  Pgbench changed = *this;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    std::string& script = changed.script_arguments_[2 * i + 1];
    script.replace(script.rfind('@') + 1, std::string::npos, std::to_string(weights[i]));
  }
  return changed;
}

std::vector<std::string> Pgbench::command(const ServerConfig& config, int clients, int threads,
                                          std::uint64_t seed, Duration limit) const {
  // pgbench 9.6 needs -M before the scripts. Without -P, a run that is cut short prints nothing.
  std::vector<std::string> words{programs_.pgbench, "-n", "-M", config.protocol, "-P", "1", "-l"};
  append(words, {"-c", std::to_string(clients), "-j", std::to_string(threads)});
  append(words,
         {"-T", fmt::format("{:.0f}", to_seconds(limit)), "-D", fmt::format("scale={}", config.scale)});
  if (config.rate > 0) append(words, {"-R", std::to_string(config.rate)});
  if (config.reconnect) words.emplace_back("-C");
  if (programs_.takes_seed) words.push_back(fmt::format("--random-seed={}", seed));
  append(words, script_arguments_);
  return words;
}

Launch Pgbench::launch(const ServerConfig& config, const Address& address, int clients, std::uint64_t seed,
                       Duration limit) const {
  const int threads = std::min(clients, config.threads > 0 ? config.threads : usable_cpus());
  std::vector<std::string> words = command(config, clients, threads, seed, limit);
  const Path logs = workspace_.own(kLogFolder);
  std::filesystem::remove_all(logs);
  std::filesystem::create_directory(logs);
  // A script's \shell expects the user's folder, but before 10 the log can go only where pgbench runs.
  if (programs_.takes_log_prefix) words.push_back("--log-prefix=" + (logs / kLogPrefix).string());
  append(words, address.workload_arguments());
  Launch launch = workspace_.as_self(std::move(words));
  launch.folder = programs_.takes_log_prefix ? "." : logs;
  return launch;
}

TransactionLog Pgbench::read_log(Window window) const {
  TransactionLog log(window);
  for (const auto& entry : std::filesystem::directory_iterator(workspace_.own(kLogFolder))) {
    if (!entry.path().filename().string().starts_with(kLogPrefix)) continue;
    std::ifstream file(entry.path());
    log.read(file);
  }
  return log;
}

std::string Pgbench::checksum() const { return sha256_of_file(programs_.pgbench); }

void Pgbench::load_tables(const ServerConfig& config, const Address& address, bool vacuum) const {
  std::vector<std::string> words{programs_.pgbench, "-i", "-q", "-s", std::to_string(config.scale)};
  if (!vacuum) words.emplace_back("-n");
  append(words, address.exempt_arguments());
  run_or_throw(workspace_.as_self(std::move(words)), fmt::format("loading '{}'", config.column));
}

Path Pgbench::file_for_psql(const std::string& option, const SqlFile& sql) const {
  return psql_can_read(sql) ? Path(sql.path) : workspace_.write(option.substr(2) + ".sql", sql.text);
}

void Pgbench::run_sql(const std::string& option, const SqlFile& sql, const Address& address) const {
  const Path file = file_for_psql(option, sql);
  std::vector<std::string> words{programs_.psql, "-X",        "-q", "-v", "ON_ERROR_STOP=1",
                                 "-o",           "/dev/null", "-f", file};
  append(words, address.exempt_arguments());
  Launch launch = workspace_.as_self(std::move(words));
  launch.folder = ".";  // where the user's \copy and \i expect their files
  const ProcessResult result = run_to_end(launch);
  if (result.status == 0) return;
  throw InputError(fmt::format("{} failed:{}", option, quote_error(result.output, file, sql.path)));
}

std::string first_error_of_pgbench(const std::string& output) {
  return first_error(pasted_lines(output, "pgbench"));
}

// The duration that pgbench prints is only our upper limit, so a shorter run is not an error.
PgbenchSummary summarize_pgbench(const ProcessResult& result) {
  const std::vector<PastedLine> lines = pasted_lines(result.output, "pgbench");
  const std::vector<PgbenchOutput> runs = scan_pgbench(lines, "pgbench");
  const PgbenchOutput run = runs.size() == 1 ? runs.front() : PgbenchOutput();
  if (run.failed > 0.0)
    return {fmt::format("{} transactions failed with a serialization failure or a deadlock", *run.failed)};
  if (result.status == 0 && run.trouble.empty() && run.tps) return {"", run.tps, run.processed.value_or(0)};
  for (const std::string& cause : {first_error(lines), run.trouble}) {
    if (!cause.empty()) return {cause};
  }
  return {fmt::format("pgbench ended with status {}{}", result.status, run.tps ? "" : " and no summary")};
}

}  // namespace contend::postgres
