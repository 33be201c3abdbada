#include "engine/engine.hpp"

#include <map>

#include "engine/audit.hpp"

namespace contend::ON_MACHINE {
namespace {

// An engine that will log nothing needs no room for a log.
EngineConfig fitted_to(EngineConfig config, const Needs& needs) {
  if (needs.writes) return config;
  config.wal.ring_pages = 1;
  config.wal.retained_bytes = config.wal.page_size;
  config.wal.directory.reset();
  return config;
}

}  // namespace

Engine::Engine(Machine& machine, const EngineConfig& config, const Schema& tables, const Needs& needs,
               const WarmPool& warm)
    : core(machine, fitted_to(config, needs)),
      schema(tables),
      disk(core.arena, schema.relations(), needs.writes ? schema.rows() : 0),
      procs(core, needs),
      visibility(core, procs, needs.writes || config.long_transaction > 0 ? schema.rows() : 0),
      wal(core, [this](Backend& me) { return procs.count_other_writers(me); }),
      pool(core, schema, disk, wal, warm),
      locks(core, schema.relations(), needs.locks_per_transaction),
      extender(core, schema, pool, locks),
      acknowledged(core) {
  for (ProcNo client = 0; client < config.clients; ++client) procs.connect(core.startup(), client);
  for (int idle = 0; idle < config.idle; ++idle) procs.connect(core.startup(), config.backends() + idle);
  for (const Axis& axis : axes()) {
    if (axis.is_extension) extensions.push_back(core.make_variant<Extension>(*this, axis.name));
  }
}

void Engine::checkpoint(Backend& me) {
  constexpr std::array<std::byte, 88> kCheckpointRecord{};
  wal.start_checkpoint(me);
  pool.checkpoint(me);
  wal.flush(me, wal.insert(me, RecordType::checkpoint, kCheckpointRecord));
}

void Engine::audit() {
  audit_backends(core);
  pool.audit();
  locks.audit();
  extender.audit();
  for (const auto& extension : extensions) extension->audit();
  const std::size_t connected = procs.audit();
  const std::size_t expected = core.config.clients + core.config.idle;
  audit_that(connected == expected, "the proc array has {} connections, not {}", connected, expected);
  audit_commits(wal.audit());
  if (core.total(Count::wal_records) > 0) pool.checkpoint(core.startup());
}

// With the whole log, every commit must be there. With its tail, each backend's last one if it falls inside.
void Engine::audit_commits(const LogContents& log) const {
  std::map<Lsn, Xid> logged;
  Acknowledged in_log;
  for (const LogContents::Commit& commit : log.commits) {
    logged.emplace_hint(logged.end(), commit.end, commit.xid);
    ++in_log.commits;
    in_log.xid_checksum += mix(number_of(commit.xid));
  }
  Acknowledged total;
  for (ProcNo number = 0; number < core.config.backends(); ++number) {
    const Acknowledged& own = acknowledged[core.backend(number)];
    total.commits += own.commits;
    total.xid_checksum += own.xid_checksum;
    if (own.last.end <= log.first) continue;
    const auto found = logged.find(own.last.end);
    audit_that(found != logged.end() && found->second == own.last.xid,
               "the acknowledged commit of XID {} is not in the log", number_of(own.last.xid));
  }
  const bool agree = log.whole ? in_log.commits == total.commits && in_log.xid_checksum == total.xid_checksum
                               : in_log.commits <= total.commits;
  audit_that(agree, "the log's {} commits are not the {} that were acknowledged", in_log.commits,
             total.commits);
}

}  // namespace contend::ON_MACHINE
