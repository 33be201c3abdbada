#include "engine/slru/status_log.hpp"

#include "engine/audit.hpp"

namespace contend::ON_MACHINE {
namespace {

constexpr std::byte kFourCommitted{0b01010101};

}  // namespace

StatusLog::StatusLog(Core& core, ParentLog& parents, XidRange past)
    : parents_(parents),
      cache_({core, SlruRequest::Log::status, "XactSLRU", core.config.status_slots},
             {"pg_xact", core.config.slru.xids_per_status_page, 2, kFourCommitted, Count::xact_hits,
              Count::xact_reads},
             past),
      group_(core.arena.make<Group>("ProcGlobal")),
      members_(core.arena.array<Member>("PGPROC.clogGroup", core.config.backends())),
      last_committed_(core) {}

bool StatusLog::has_committed(Backend& me, Xid xid) {
  if (xid == Xid::frozen || xid == last_committed_[me]) return true;
  const Scope scope("TransactionIdDidCommit");
  const Status status{cache_.read(me, xid)};
  if (status == Status::sub_committed) return has_committed(me, parents_.parent_of(me, xid));
  if (status == Status::committed) last_committed_[me] = xid;
  return status == Status::committed;
}

// Children on other pages cannot change atomically with the top XID. So they are first marked sub-committed,
// which sends readers to their parent.
void StatusLog::commit(Backend& me, Xid top, std::span<const Xid> children) {
  const Scope scope("TransactionIdSetTreeStatus");
  const std::uint32_t page = cache_.page_of(top);
  const auto split = std::ranges::find_if(children, [&](Xid child) { return cache_.page_of(child) != page; });
  const std::span beside(children.begin(), split);
  const std::span elsewhere(split, children.end());
  const LWLock lock = cache_.lock_of(page);

  set_by_page(me, elsewhere, Status::sub_committed);
  const bool may_join =
      me.core.config.group_status && elsewhere.empty() && beside.size() <= kMaxChildrenInGroup;
  if (!may_join || !lock.try_acquire(me, Mode::exclusive)) {
    if (may_join && commit_in_group(me, top, beside)) return;
    lock.acquire(me, Mode::exclusive);
  }
  commit_on_page(me, lock, top, beside);
  lock.release(me, Mode::exclusive);
  set_by_page(me, elsewhere, Status::committed);
}

void StatusLog::set_by_page(Backend& me, std::span<const Xid> xids, Status status) {
  for (auto xid = xids.begin(); xid != xids.end();) {
    const std::uint32_t page = cache_.page_of(*xid);
    const HeldLock held(me, cache_.lock_of(page), Mode::exclusive);
    const SlruCache::Slot slot = cache_.open_for_update(me, cache_.lock_of(page), page);
    for (; xid != xids.end() && cache_.page_of(*xid) == page; ++xid)
      cache_.set(slot, *xid, static_cast<std::uint32_t>(status));
  }
}

void StatusLog::commit_on_page(Backend& me, LWLock held, Xid top, std::span<const Xid> children) {
  constexpr auto kCommitted = static_cast<std::uint32_t>(Status::committed);
  const SlruCache::Slot slot = cache_.open_for_update(me, held, cache_.page_of(top));
  cache_.set(slot, top, kCommitted);
  for (const Xid child : children) cache_.set(slot, child, kCommitted);
}

// Returns false, with nothing done, if the group that is forming wants another page.
bool StatusLog::commit_in_group(Backend& me, Xid top, std::span<const Xid> children) {
  const Scope scope("TransactionGroupUpdateXidStatus");
  Member& own = members_[me.number];
  const std::uint32_t page = cache_.page_of(top);
  Tree tree{1 + children.size(), {top}};
  std::ranges::copy(children, tree.xids.begin() + 1);
  own.tree.set(tree);
  own.page.store(page, Order::relaxed);
  own.waiting.store(true, Order::relaxed);

  ProcNo ahead = group_.first.load(Order::relaxed);
  do {
    if (ahead != kNoProc && members_[ahead].page.load(Order::relaxed) != page) {
      own.waiting.store(false, Order::relaxed);
      if (!fault("SLRU-3")) own.next.store(kNoProc, Order::relaxed);
      return false;
    }
    own.next.store(ahead, Order::relaxed);
  } while (!group_.first.compare_exchange(ahead, me.number));

  if (ahead == kNoProc) {
    lead_group(me, cache_.lock_of(page));
  } else {
    const Awaiting awaiting(me, Wait::asleep, {"XactGroupUpdate", &group_});
    sleep_until_lowered(me, own.waiting);
  }
  return true;
}

// The head of the stack can change between a member's look at it and its CAS, so a group may mix pages.
void StatusLog::lead_group(Backend& me, LWLock held) {
  held.acquire(me, Mode::exclusive);
  const ProcNo first = group_.first.exchange(kNoProc);  // only now, so that the group is as large as can be
  for (ProcNo member = first; member != kNoProc; member = members_[member].next.load(Order::relaxed)) {
    const Tree tree = members_[member].tree.get();
    if (const LWLock needed = cache_.lock_of(cache_.page_of(tree.xids[0]));
        needed != held && !fault("SLRU-1")) {
      std::exchange(held, needed).release(me, Mode::exclusive);
      held.acquire(me, Mode::exclusive);
    }
    commit_on_page(me, held, tree.xids[0], std::span(tree.xids).subspan(1, tree.size - 1));
  }
  held.release(me, Mode::exclusive);

  for (ProcNo next = first; next != kNoProc;) {
    const ProcNo member = std::exchange(next, members_[next].next.load(Order::relaxed));
    members_[member].next.store(kNoProc, Order::relaxed);
    // From here on the member may join another group. Release keeps our use of its link ahead of that.
    members_[member].waiting.store(false, Order::release);
    if (member != me.number) machine::semaphore_post(member);
  }
}

void StatusLog::audit(const Core& core) const {
  cache_.audit(core);
  audit_that(group_.first.load(Order::relaxed) == kNoProc, "a group is left waiting to have its status set");
  for (std::size_t number = 0; number < members_.size(); ++number) {
    const Member& member = members_[number];
    audit_that(!member.waiting.load(Order::relaxed) && member.next.load(Order::relaxed) == kNoProc,
               "backend {} is left linked into a group of status updates", number);
  }
}

}  // namespace contend::ON_MACHINE
