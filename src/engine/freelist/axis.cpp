#include "engine/freelist/axis.hpp"

#include "engine/common/axis.hpp"

namespace contend {
namespace {

const RegisterAxis kFreelistAxis(
    {.name = "freelist",
     .summary = "where a shared hash table keeps its unused entries",
     .oldest = {"single"},
     .companions = {{"single"}, {"per-partition"}},
     .bugs = {
         {"HASH-1", "partitioned", "review", "distributing entries to the lists drops the remainder"},
         {"HASH-2", "partitioned", "review", "an empty free list does not borrow"},
         {"HASH-3", "partitioned", "constructed", "a borrower does not lock the lender's list"},
         {"HASH-4", "partitioned", "constructed", "a borrowed entry is counted at the lender"},
         {"HASH-5", "client-cache", "constructed", "a bundle is returned to the depot without its lock"},
         {"FP-1", "partitioned", "constructed",
          "a weak locker reads the strong count before it locks its slots"},
         {"FP-2", "partitioned", "constructed", "a strong locker searches only the first group of slots"}}});

const Setting kGrowth("hash_growth", OnOff(), &EngineConfig::hash_growth,
                      "whether an empty free list takes spare shared memory before it borrows");
const Setting kLockPartitions("lock_partitions", PowerOfTwo{{1, 1024}}, &EngineConfig::lock_partitions,
                              "the number of lock manager partitions, a power of two");

}  // namespace

// By default PostgreSQL 17 leaves 2 MB of shared memory unused, which is 32,768 entries of 64 bytes.
const Setting<Integer> kHashSpareEntries("hash_spare_entries", {0, 131072}, 32768,
                                         "how many entries a hash table can grow beyond its size; after that "
                                         "its free lists borrow from each other");

}  // namespace contend
