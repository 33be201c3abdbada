#include "engine/common/axis.hpp"
#include "engine/common/setting.hpp"
#include "engine/storage/page.hpp"

namespace contend {
namespace {

const RegisterAxis kSlruAxis(
    {.name = "slru",
     .summary = "how the caches of transaction status and of subtransactions' parents are sized and locked",
     .oldest = {"single"},
     .companions = {{"single"}, {"banked"}},
     .bugs = {{"SLRU-1", "banked", "constructed",
               "a group's leader keeps its own bank's lock for a member of another bank"},
              {"SLRU-2", "banked", "historical", "a new page is zeroed without its bank's lock"},
              {"SLRU-3", "single", "historical", "a backend that withdraws from a group leaves its link set"},
              {"SLRU-5", "single", "constructed", "the search is not repeated after a victim is written"},
              {"SUB-1", "single", "constructed", "a snapshot ignores that a backend has overflowed"},
              {"SUB-2", "single", "historical",
               "a transaction that is committed in the status log is taken to be no longer running"}}});

const Setting kGroupStatus(
    "group_status", OnOff(), &EngineConfig::group_status,
    "whether committers that find the status page's lock taken set their status as a group");

constexpr Size kCacheSize{128 << 10, 16 << 20, kPageSize};
const Setting kStatusSlots(
    "transaction_buffers", kCacheSize, &EngineConfig::status_slots,
    "the size of the cache of pg_xact, from 128kB to 16MB; by default the slru variant "
    "derives it from shared_buffers",
    Default::derived);
const Setting kParentSlots("subtransaction_buffers", kCacheSize, &EngineConfig::parent_slots,
                           "the size of the cache of pg_subtrans, from 128kB to 16MB; by default 256kB with "
                           "slru=single, and shared_buffers / 512 with slru=banked",
                           Default::derived);

}  // namespace
}  // namespace contend
