#include "capture/sampling.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "capture/wire.hpp"
#include "postgres/cpu_meter.hpp"
#include "support/interrupt.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"

namespace contend::postgres {
namespace {

using Clock = std::chrono::steady_clock;
using Command = SampledStatement::Command;

constexpr int kRelayPort = 5999;  // It only names a socket in the private folder.

// This statement is appended to the script, because nothing else shows where one run of the script ends.
constexpr std::string_view kEndMark = "SELECT 'contend: the script has ended'";

// The server plans a prepared statement anew for its first five executions.
constexpr std::size_t kSkippedTransactions = 8;
constexpr std::size_t kMinSamples = 5;
constexpr std::size_t kMaxSamples = 400;
constexpr Duration kTimeForSamples = 5s;
constexpr std::size_t kMaxStatements = 10000;

// Reads the relation locks that the session holds, and its statistics. These include earlier transactions
// until they are flushed, so pg_stat_force_next_flush() forces a flush when this transaction ends.
constexpr const char* kInspection =
    "SELECT json_build_array(pg_stat_force_next_flush()::text,"
    " (SELECT json_agg(json_build_array(relation::bigint, mode)) FROM pg_lock_status()"
    "  WHERE pid = pg_backend_pid() AND locktype = 'relation' AND relation >= 16384),"
    " (SELECT json_agg(json_build_array(oid::bigint, pg_stat_get_xact_blocks_fetched(oid),"
    "   pg_stat_get_xact_numscans(oid), pg_stat_get_xact_tuples_inserted(oid),"
    "   pg_stat_get_xact_tuples_updated(oid) + pg_stat_get_xact_tuples_deleted(oid),"
    "   pg_stat_get_xact_tuples_hot_updated(oid) + pg_stat_get_xact_tuples_deleted(oid))) FROM pg_class"
    "  WHERE oid >= 16384 AND pg_stat_get_xact_blocks_fetched(oid) + pg_stat_get_xact_numscans(oid) > 0))";

std::string error_text(const Message& error) {
  Fields fields(error);
  for (std::string field = fields.text(); !field.empty(); field = fields.text()) {
    if (field.front() == 'M') return field.substr(1);
  }
  return "an unknown error";
}

// Collects transactions, and decides how the next one is watched.
class Collector {
 public:
  bool is_inspecting() const { return stage_ >= Stage::resetting; }
  bool is_done() const { return stage_ == Stage::done; }

  void add(SampledTransaction transaction) {
    if (stage_ == Stage::timing)
      samples.timed.push_back(std::move(transaction));
    else if (stage_ == Stage::inspecting)
      samples.inspected.push_back(std::move(transaction));
    if (is_done() || !has_enough(++count_)) return;
    stage_ = static_cast<Stage>(static_cast<int>(stage_) + 1);
    count_ = 0;
    stage_start_ = Clock::now();
  }

  Samples samples;

 private:
  // The first inspected transaction still sees the statistics of those before it.
  enum class Stage { warming, timing, resetting, inspecting, done };

  bool has_enough(std::size_t count) const {
    if (stage_ == Stage::warming) return count == kSkippedTransactions;
    return stage_ == Stage::resetting || count == kMaxSamples ||
           (count >= kMinSamples && Clock::now() - stage_start_ > kTimeForSamples);
  }

  Stage stage_ = Stage::warming;
  std::size_t count_ = 0;
  Clock::time_point stage_start_ = Clock::now();
};

// Relays one of pgbench's connections to the server, and records its statements.
class Relay {
 public:
  Relay(int client, Server& server, Collector& collector)
      : client_(client), backend_(connect_to(server.address())), server_(server), collector_(collector) {}

  // Returns false if the client has gone.
  bool open() {
    const std::optional<Message> opening = client_.receive_opening();
    if (!opening) return false;
    backend_.send(*opening);
    for (const Message& message : await_reply()) {
      if (message.type == 'K') backend_pid_ = Fields(message).integer(4);
      client_.send(message);
    }
    client_.send({'Z', {status_}});
    return true;
  }

  bool pass_round_trip() {
    SampledStatement statement;
    std::vector<Message> request;
    while (request.empty() || (request.back().type != 'Q' && request.back().type != 'S')) {
      std::optional<Message> message = client_.receive();
      if (!message || message->type == 'X') return false;
      if (request.empty()) statement.pause_seconds = to_seconds(Clock::now() - answered_);
      read_request(request.emplace_back(std::move(*message)), statement);
    }
    // A request without a statement only prepares one, or is the semicolon that comes before the end mark.
    const bool ends_script = statement.sql.find(kEndMark) != std::string::npos;
    const bool is_watched = !ends_script && statement.sql.find_first_not_of("; \t\r\n") != std::string::npos;
    const std::vector<Message> reply = is_watched && collector_.is_inspecting()
                                           ? run_inspected(request, statement)
                                           : run(request, statement);
    if (is_watched) transaction_.push_back(std::move(statement));
    if (transaction_.size() > kMaxStatements)
      throw InputError(fmt::format("it makes more round trips than the limit of {}", kMaxStatements));
    if (ends_script) collector_.add(std::exchange(transaction_, {}));
    for (const Message& message : reply) client_.send(message);
    client_.send({'Z', {status_}});
    answered_ = Clock::now();
    return true;
  }

 private:
  bool in_block() const { return status_ != 'I'; }

  void read_request(const Message& message, SampledStatement& statement) {
    Fields fields(message);
    if (message.type == 'Q') statement.sql = fields.text();
    if (message.type == 'P') {
      const std::string name = fields.text();
      prepared_[name] = fields.text();
    }
    if (message.type != 'B') return;
    fields.text();  // the portal
    statement.sql += prepared_[fields.text()];
    fields.bytes(2 * static_cast<std::size_t>(fields.integer(2)));  // the parameters' formats
    for (std::int32_t left = fields.integer(2); left > 0; --left)
      statement.parameters.push_back(fields.bytes(static_cast<std::size_t>(std::max(0, fields.integer(4)))));
  }

  // Returns the server's messages up to ReadyForQuery, without notices.
  std::vector<Message> await_reply() {
    std::vector<Message> reply;
    for (;;) {
      std::optional<Message> message = backend_.receive();
      if (!message) throw HostError("the server closed the connection");
      if (message->type == 'E') throw InputError(fail_text(error_text(*message)));
      if (message->type == 'G') throw InputError("it has a COPY from the client, which pgbench cannot feed");
      if (message->type == 'Z') {
        status_ = Fields(*message).bytes(1).front();
        return reply;
      }
      if (message->type != 'N') reply.push_back(std::move(*message));
    }
  }

  std::string fail_text(const std::string& error) const {
    return wrapped_ ? error +
                          "; to see its locks, contend runs each statement inside a transaction block, so "
                          "leave out those that cannot run there"
                    : error;
  }

  // Returns the first field of the answer.
  std::string ask(const std::string& sql) {
    backend_.send({'Q', sql + '\0'});
    for (const Message& message : await_reply()) {
      if (message.type != 'D') continue;
      Fields fields(message);
      fields.integer(2);
      return fields.bytes(static_cast<std::size_t>(fields.integer(4)));
    }
    return "";
  }

  std::vector<Message> run(const std::vector<Message>& request, SampledStatement& statement) {
    const double before = cpu_seconds(backend_pid_).value_or(0);
    for (const Message& message : request) backend_.send(message);
    std::vector<Message> reply = await_reply();
    statement.cpu_seconds = cpu_seconds(backend_pid_).value_or(0) - before;
    tags_.clear();
    for (const Message& message : reply) {
      if (message.type == 'C') tags_.push_back(Fields(message).text());
    }
    for (const std::string& tag : tags_) read_tag(tag, statement);
    return reply;
  }

  void read_tag(const std::string& tag, SampledStatement& statement) const {
    if (tag.starts_with("SELECT ")) statement.rows_selected += std::stod(tag.substr(tag.find(' ')));
    if (tag == "BEGIN" || tag == "START TRANSACTION") statement.command = Command::begin;
    if (tag == "COMMIT") statement.command = Command::commit;
    if (tag == "SAVEPOINT") statement.command = Command::savepoint;
    if (tag == "RELEASE") statement.command = Command::release;
    if (tag == "ROLLBACK") statement.command = in_block() ? Command::release : Command::commit;
    statement.rolls_back |= tag == "ROLLBACK";
    if (statement.command == Command::other || tags_.size() == 1) return;
    throw InputError(
        fmt::format("one round trip has both {} and other statements, whose locks cannot be seen; send it by "
                    "itself, outside any pipeline and without \\;",
                    tag));
  }

  std::vector<Message> run_inspected(const std::vector<Message>& request, SampledStatement& statement) {
    wrapped_ = !in_block();
    if (wrapped_) {
      ask("BEGIN");
      held_.clear();
      totals_.clear();
    }
    const double wal_before = server_.wal_position();
    std::vector<Message> reply = run(request, statement);
    statement.wal_bytes = server_.wal_position() - wal_before;
    // SET TRANSACTION must come before any query, and so before ours.
    if (statement.command == Command::other && tags_ != std::vector<std::string>{"SET"}) inspect(statement);
    if (wrapped_ && statement.command != Command::begin) ask("COMMIT");
    wrapped_ = false;
    return reply;
  }

  void inspect(SampledStatement& statement) {
    const Json found = parse_json(ask(kInspection));
    for (const Json& lock : found.at(1)) statement.locks.emplace(lock.at(0), lock.at(1));
    std::ranges::set_difference(statement.locks, held_,
                                std::inserter(statement.new_locks, statement.new_locks.end()));
    held_ = statement.locks;
    for (const Json& row : found.at(2)) {
      const RelationCounts total{row.at(1), row.at(2), row.at(3), row.at(4), row.at(5)};
      RelationCounts added = total;
      added.add(std::exchange(totals_[row.at(0)], total), -1);
      if (added.accesses + added.scans > 0) statement.counts[row.at(0)] = added;
    }
  }

  Socket client_;
  Socket backend_;
  Server& server_;
  Collector& collector_;
  pid_t backend_pid_ = 0;
  char status_ = 'I';
  bool wrapped_ = false;  // whether the open transaction block is the relay's own
  Clock::time_point answered_ = Clock::now();
  std::map<std::string, std::string> prepared_;  // the SQL, by the statement's name
  std::vector<std::string> tags_;                // of the commands in the last request
  SampledTransaction transaction_;
  std::set<std::pair<Oid, std::string>> held_;
  std::map<Oid, RelationCounts> totals_;
};

std::string text_of(const Script& script, const Workspace& workspace, const ClientPrograms& programs) {
  if (script.builtin.empty()) return script.text;
  const ProcessResult shown =
      run_to_end(workspace.as_self({programs.pgbench, "--show-script=" + script.builtin}));
  if (shown.status != 0) throw HostError("--capture needs pgbench 13 or later:" + quote_output(shown.output));
  return shown.output;
}

}  // namespace

void RelationCounts::add(const RelationCounts& other, double factor) {
  accesses += factor * other.accesses;
  scans += factor * other.scans;
  inserted += factor * other.inserted;
  updated += factor * other.updated;
  kept_entries += factor * other.kept_entries;
}

Samples sample_script(const Script& script, const Testbed& testbed, const ClientPrograms& programs,
                      const ServerConfig& config, Server& server) {
  const std::string text = text_of(script, testbed.workspace, programs);
  const Workload marked{{{script.name, Script::Kind::user, "", fmt::format("{}\n;\n{};\n", text, kEndMark)}}};
  const Pgbench pgbench(testbed.workspace, programs, marked);
  const Address address{testbed.workspace.sockets(), kRelayPort};
  const Listener listener(address);
  // The slices have used other seeds, so the script does not insert the same random keys again.
  Process process(pgbench.launch(config, address, 1, testbed.plan.seed, 24h));
  Collector collector;
  collector.samples.sleeps = to_lower(text).find("\\sleep") != std::string::npos;
  try {
    while (!collector.is_done()) {
      throw_if_interrupted();
      if (!process.running())
        throw InputError(summarize_pgbench({*process.wait(0s), process.output()}).failure);
      const std::optional<int> client = listener.accept();
      if (!client) continue;
      Relay relay(*client, server, collector);
      for (bool connected = relay.open(); connected && !collector.is_done();)
        connected = relay.pass_round_trip();
    }
  } catch (const InputError& error) {
    throw InputError(fmt::format("cannot capture {}: {}", abbreviate(script.name), error.what()));
  }
  return std::move(collector.samples);
}

}  // namespace contend::postgres
