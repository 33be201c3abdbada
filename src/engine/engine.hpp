// The whole engine, with one variant on each axis.
//
// docs/engine.md says where it is much simpler than PostgreSQL. These are the smaller differences:
//
//  - A checkpoint does not write the SLRU caches, and a page that is being written cannot be changed
//    meanwhile. Setting a hint bit does not wait for an asynchronous commit's flush, and does not dirty its
//    page.
//  - Pruning assumes that each XID before the run updated one random page. A table that is freshly loaded or
//    vacuumed, or that gets many updates in each transaction, misses the cache of `pg_xact` less often.
//  - A writer that asks whether a row's last writer is still running scans the whole proc array, as a
//    snapshot does.
//  - A row's slot holds its newest version and one older. A reader that needs a third takes a new snapshot.
//  - A page counts its old versions as spread evenly over its rows, and an update stays on its page even if
//    that is full.
//  - Tellers and branches are found by index. At a scale of 100, PostgreSQL scans the branches instead.
//  - The log has the format of 9.5 and later in every experiment, and is written to the byte, although a
//    write takes the time of whole pages.
//  - Spinlocks always test before they test-and-set, as from 9.4. Buffer I/O is awaited as from 14, without
//    an LWLock.
//  - A clock sweep that finds every buffer pinned backs off and goes on.
//  - The WAL writer syncs whatever it writes, as up to 9.5, and never hibernates. No backend exits while it
//    sleeps, so the fault for which `parallel-init` was finally reverted cannot occur.
//  - The free space map is one page that is never written. There is no COPY, so an inserter needs one page at
//    a time. Reading a file's length costs no system call, and a new page that is evicted while still empty
//    comes back as full.
//  - Each hash table has spare memory of its own, and the lock tables are sized for the workload, not by
//    `max_locks_per_transaction`.
//  - pg_stat_statements counts neither BEGIN nor COMMIT, nobody reads its view, and its file of query texts
//    is never compacted.
//  - Beside a long transaction, a reader tests only a row's two newest versions. That is close for a large
//    table, but a teller or a branch would really have thousands, so the `savepoints` workload leaves those
//    tables out.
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
