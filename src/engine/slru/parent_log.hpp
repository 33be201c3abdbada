// pg_subtrans: the parent of each subtransaction. A top-level transaction's entry stays empty.
#pragma once

#include "engine/slru/slru_cache.hpp"

namespace contend::ON_MACHINE {

class ParentLog {
 public:
  ParentLog(Core& core, XidRange past)
      : cache_({core, SlruRequest::Log::parents, "SubtransSLRU", core.config.parent_slots},
               {"pg_subtrans", core.config.slru.xids_per_parent_page, 32, std::byte{0}, Count::subtrans_hits,
                Count::subtrans_reads},
               past) {}

  // Under XidGenLock, before the XID is handed out.
  void extend(Backend& me, Xid xid) { cache_.extend(me, xid); }

  void set_parent(Backend& me, Xid child, Xid parent) {
    const Scope scope("SubTransSetParent");
    const std::uint32_t page = cache_.page_of(child);
    const HeldLock held(me, cache_.lock_of(page), Mode::exclusive);
    cache_.set(cache_.open_for_update(me, cache_.lock_of(page), page), child, number_of(parent));
  }

  Xid parent_of(Backend& me, Xid xid) { return Xid{cache_.read(me, xid)}; }

  // Stops early at an ancestor below `xmin`, which has ended.
  Xid topmost(Backend& me, Xid xid, Xid xmin) {
    const Scope scope("SubTransGetTopmostTransaction");
    while (!precedes(xid, xmin)) {
      const Xid parent = parent_of(me, xid);
      if (parent == Xid::none) break;
      xid = parent;
    }
    return xid;
  }

  void audit(const Core& core) const { cache_.audit(core); }

 private:
  SlruCache cache_;
};

}  // namespace contend::ON_MACHINE
