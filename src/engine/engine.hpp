// The whole engine, with one variant on each axis.
#pragma once

#include <string>

#include "engine/extend/extend.hpp"
#include "engine/extension.hpp"
#include "engine/locks/lock_manager.hpp"
#include "engine/retag/buffer_pool.hpp"
#include "engine/snapshot/visibility.hpp"
#include "engine/wal/wal.hpp"

namespace contend::ON_MACHINE {

// What a backend has told its client is committed.
struct Acknowledged {
  std::uint64_t commits = 0;
  std::uint64_t xid_checksum = 0;  // the sum of mix(xid)
  LogContents::Commit last{};
};

class Engine {
 public:
  // Clients and idle connections start connected.
  Engine(Machine& machine, const EngineConfig& config, const Schema& tables, const Needs& needs,
         const WarmPool& warm);

  void checkpoint(Backend& me);

  // At rest, with every client connected. Throws a Finding. Afterwards every change is on `disk`.
  void audit();

  Core core;
  const Schema& schema;
  Disk disk;
  ProcArray procs;
  Visibility visibility;
  Wal wal;
  BufferPool pool;
  LockManager locks;
  Extender extender;
  PerBackend<Acknowledged> acknowledged;
  std::vector<std::unique_ptr<Extension>> extensions;

 private:
  void audit_commits(const LogContents& log) const;
};

}  // namespace contend::ON_MACHINE
