#include "catalog/experiments.hpp"

#include "support/names.hpp"

namespace contend {
namespace {

Choices layout(const char* buffer_partitions, const char* lock_stride, const char* content_lock,
               const char* group_clear) {
  return {{"buffer_partitions", buffer_partitions},
          {"lock_stride", lock_stride},
          {"content_lock", content_lock},
          {"group_clear", group_clear}};
}

Choices loaded(const Choices& settings, const char* workload, const char* scale, const char* shared_buffers) {
  return changed(settings, {{"workload", workload}, {"scale", scale}, {"shared_buffers", shared_buffers}});
}

const Choices kUpTo94 = layout("16", "32", "separate", "off");
const Choices kAsOf95 = layout("128", "32", "separate", "off");
const Choices kFrom96 = layout("128", "128", "inside", "on");

const Choices kPg93{{"lwlock", "spinlocked"}, {"pin", "spinlocked"},  {"clock", "lwlock"},
                    {"retag", "two-lock"},    {"freelist", "single"}, {"wal", "single-lock"},
                    {"snapshot", "pgxact"}};
const Choices kPg94 = changed(kPg93, {{"wal", "slots:8"}});
const Choices kPg95 = changed(kPg94, {{"lwlock", "cas"}, {"clock", "atomic"}});
const Choices kPg96 = changed(kPg95, {{"pin", "cas"}, {"freelist", "partitioned"}});
const Choices kPg14 = changed(kPg96, {{"snapshot", "cached"}});
const Choices kPg16 = changed(kPg14, {{"retag", "victim-first"}});
const Choices kBest{
    {"lwlock", "biased"},         {"pin", "xadd"},        {"clock", "batched"},          {"retag", "recent"},
    {"freelist", "client-cache"}, {"wal", "early-pages"}, {"snapshot", "cached-recheck"}};

constexpr const char* kHiddenBySnapshots =
    "That year's snapshots may set the plateau and hide this axis; try --with snapshot=cached.";

}  // namespace

const std::vector<Experiment>& experiments() {
  static const std::vector<Experiment> list{
      {"retag",
       "one mapping partition lock or two while a buffer changes its page (2022)",
       {"two-lock", "one-lock"},
       kPg14,
       loaded(kFrom96, "select-only", "100", "128MB")},
      {"clock",
       "the clock hand under a spinlock, or atomic (2014)",
       {"spinlock", "atomic"},
       changed(kPg94, {{"lwlock", "xadd"}, {"clock", "spinlock"}}),
       loaded(kAsOf95, "select-only", "1000", "4GB")},
      {"freelist",
       "one free list for a hash table's entries, or many (2016)",
       {"single", "per-partition", "partitioned", "no-borrow"},
       kPg95,
       loaded(kFrom96, "partition-scan", "1", "128MB")},
      {"wal",
       "one WAL insertion lock, or slots that copy in parallel (2012)",
       {"single-lock", "slots:1", "slots:7"},
       kPg93,
       loaded(kUpTo94, "insert-1000", "1", "512MB")},
      {"snapshot",
       "what a snapshot scans, and whether it is reused (2020)",
       {"pgxact", "dense", "cached", "cached-lockfree"},
       kPg96,
       loaded(kFrom96, "select-only", "30", "512MB")},
      {"lwlock",
       "an LWLock under a spinlock, or taken by an atomic instruction (2014)",
       {"spinlocked", "xadd", "cas"},
       changed(kPg94, {{"clock", "spinlock"}}),
       loaded(kAsOf95, "select-only", "30", "512MB"),
       kHiddenBySnapshots},
      {"pin",
       "pinning a buffer under a spinlock, or by compare-and-swap (2016)",
       {"spinlocked", "cas"},
       changed(kPg96, {{"pin", "spinlocked"}}),
       loaded(kFrom96, "select-only", "30", "512MB"),
       kHiddenBySnapshots},
      {"release", "whole configurations: PostgreSQL's releases, and the best variants here",
       names_of(releases()), kPg16, loaded(kFrom96, "select-only", "100", "128MB")},
  };
  return list;
}

const std::vector<Release>& releases() {
  static const std::vector<Release> list{
      {"pg9.3", "PostgreSQL 9.3", kPg93, kUpTo94},
      {"pg9.4", "adds WAL insertion slots", kPg94, kUpTo94},
      {"pg9.5", "adds atomic LWLocks, the atomic clock hand and 128 buffer partitions", kPg95, kAsOf95},
      {"pg9.6", "adds atomic pins, 32 free lists, padded locks and group clearing", kPg96, kFrom96},
      {"pg14", "adds dense, cached snapshots", kPg14, kFrom96},
      {"pg16", "adds one partition lock at a time", kPg16, kFrom96},
      {"best", "the best safe variant of each axis", kBest, kFrom96},
  };
  return list;
}

}  // namespace contend
