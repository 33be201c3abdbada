#include "engine/common/axis.hpp"
#include "engine/common/setting.hpp"

namespace contend {
namespace {

const RegisterAxis kSnapshotAxis(
    {.name = "snapshot",
     .summary = "where backends publish their transactions, and how a snapshot is made",
     .oldest = {"pgxact"},
     .companions = {{"cached"}, {"pgxact"}},
     .bugs = {
         {"SNAP-1", "cached-lockfree", "historical",
          "a snapshot is reused without the lock, and its xmin published too late"},
         {"SNAP-2", "dense", "constructed", "xmin is published after ProcArrayLock is released"},
         {"SNAP-3", "dense", "constructed", "an XID is published after XidGenLock is released"},
         {"SNAP-4", "dense", "constructed", "a commit clears its XID without ProcArrayLock"},
         {"SNAP-5", "cached", "reconstructed", "a transaction ends without raising the completion count"},
         {"SNAP-6", "cached", "historical", "the completion count is raised under the shared lock"},
         {"SNAP-7", "dense", "constructed", "the dense arrays shift without XidGenLock"},
         {"SNAP-8", "cached-recheck", "constructed",
          "no fence follows the store of xmin, before the second look"}}});

const Setting kGroupClear("group_clear", OnOff(), &EngineConfig::group_clear,
                          "whether committers that find ProcArrayLock taken clear their XIDs as a group");

const Setting kLongTransaction("long_transaction", Integer{0, 1000000000}, &EngineConfig::long_transaction,
                               "one more connection holds an XID open; this many transactions have committed "
                               "since it began, each after updating a random row of every table (0: none)");
const Setting kLongSavepoints(
    "long_transaction_savepoints", Integer{0, kMaxSavepoints}, &EngineConfig::long_transaction_savepoints,
    "the subtransactions of the long transaction, up to 1,000; above 64 it has overflowed");

}  // namespace
}  // namespace contend
